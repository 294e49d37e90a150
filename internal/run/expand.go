package run

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// CheckReferences says what is wrong with the ${…} in text, given the spider's
// arguments. A secret may stand only where it is never stored.
func CheckReferences(text string, args []string, secrets bool) error {
	for _, name := range template.Names(text) {
		switch _, isSecret := template.Secret(name); {
		case isSecret && !secrets:
			return fmt.Errorf("${%s} would be stored here; use it in the headers of options, the proxy or the login, or use an argument", name)
		case !isSecret && !slices.Contains(args, name):
			return fmt.Errorf("${%s} is not one of the spider's args; %s", name, suggest.Hint(name, args))
		}
	}
	return nil
}

// expander replaces references, and keeps the first error. What it puts in is not expanded again.
type expander struct {
	args map[string]string
	err  error
}

func (e *expander) text(text string, secrets bool) string {
	e.err = cmp.Or(e.err, CheckReferences(text, slices.Collect(maps.Keys(e.args)), secrets))
	return template.Replace(text, func(name string) string {
		name, isSecret := template.Secret(name)
		if !isSecret {
			return e.args[name]
		}
		value, ok := os.LookupEnv(name)
		if !ok {
			e.err = cmp.Or(e.err, fmt.Errorf("the environment variable %s is needed; set it", name))
		}
		return value
	})
}

func (e *expander) list(texts []string) []string {
	var all []string
	for _, text := range texts {
		all = append(all, e.text(text, false))
	}
	return all
}

func (e *expander) headers(headers map[string]string) map[string]string {
	all := map[string]string{}
	for name, value := range headers {
		all[name] = e.text(value, true)
	}
	return all
}

// expand returns s under the given options with its references replaced, but for those that may be to secrets.
func (s Spider) expand(given Options, args map[string]string) (*Spider, error) {
	s.Options = given.Merge(s.Options)
	e, o := expander{args: args}, &s.Options
	s.Scope = Scope{e.list(s.Scope.Hosts), e.list(s.Scope.Paths), e.list(s.Scope.Exclude)}
	o.Files, o.Output = e.text(o.Files, false), e.list(o.Output)
	return &s, e.err
}

// access replaces the references in the options that may hold secrets, and returns the names of the headers that do.
func (e *expander) access(o *Options) (secrets []string) {
	for name, value := range o.Headers {
		if template.HasSecret(value) {
			secrets = append(secrets, name)
		}
	}
	o.Headers, o.Proxy, o.Hosts = e.headers(o.Headers), e.text(o.Proxy, true), maps.Clone(o.Hosts)
	for glob, host := range o.Hosts {
		host.Headers, host.Auth = e.headers(host.Headers), e.text(host.Auth, true)
		o.Hosts[glob] = host
	}
	return secrets
}
