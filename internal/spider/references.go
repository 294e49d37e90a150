package spider

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// CheckReferences refuses a ${name} in text that is not one of the spider's arguments, and any ${env:NAME},
// because the text will be stored.
func CheckReferences(text string, args []string) error { return checkReferences(text, args, false) }

// CheckSecretReferences is [CheckReferences] for a text that is never stored, and so may have ${env:NAME} in it.
func CheckSecretReferences(text string, args []string) error {
	return checkReferences(text, args, true)
}

func checkReferences(text string, args []string, secretsOK bool) error {
	for _, name := range template.Names(text) {
		switch _, isSecret := template.SecretVariable(name); {
		case isSecret && !secretsOK:
			return fmt.Errorf("${%s} would be stored here; use it in the headers of options, the proxy or the login, or use an argument", name)
		case !isSecret && !slices.Contains(args, name):
			return fmt.Errorf("${%s} is not one of the spider's args; %s", name, suggest.Hint(name, args))
		}
	}
	return nil
}

// expander replaces references with their values, and keeps the first error. A value is not expanded again.
type expander struct {
	args      map[string]string
	secretsOK bool
	err       error
}

func (e *expander) text(text string) string {
	e.err = cmp.Or(e.err, checkReferences(text, slices.Collect(maps.Keys(e.args)), e.secretsOK))
	return template.Replace(text, func(name string) string {
		name, isSecret := template.SecretVariable(name)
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

func (e *expander) list(texts []string) (all []string) {
	for _, text := range texts {
		all = append(all, e.text(text))
	}
	return all
}

func (e *expander) values(texts map[string]string) map[string]string {
	all := map[string]string{}
	for name, text := range texts {
		all[name] = e.text(text)
	}
	return all
}

// ExpandSecrets replaces the references in the options that may hold secrets: headers, proxies and auth.
// It also returns the names of the headers that have taken a value from the environment.
func ExpandSecrets(o options.Options, args map[string]string) (_ options.Options, secretHeaders []string, _ error) {
	for name, value := range o.Headers {
		if template.HasSecret(value) {
			secretHeaders = append(secretHeaders, name)
		}
	}
	e := expander{args: args, secretsOK: true}
	o.Headers, o.Proxy, o.Hosts = e.values(o.Headers), e.text(o.Proxy), maps.Clone(o.Hosts)
	for glob, host := range o.Hosts {
		host.Headers, host.Auth = e.values(host.Headers), e.text(host.Auth)
		o.Hosts[glob] = host
	}
	return o, secretHeaders, e.err
}
