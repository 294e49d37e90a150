// Package spider holds the compiled spider, which a bare URL, a spider file and Go code all become,
// and the [Builder] with which the handlers of all three make their links and items.
package spider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/extract/content"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/browser"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Spider is all that a run needs to know of what to crawl.
type Spider struct {
	Name, Version string
	// Args are the arguments that have defaults, and Required names those that have none.
	Args     map[string]string
	Required []string
	// Seeds and Scope may refer to arguments.
	Seeds []seed.Source
	Scope Scope
	Login *Login
	// Render has the labels whose pages are rendered.
	Render map[string]*browser.Page
	// Accepts has, by label, the statuses other than 2xx that count as a page.
	Accepts map[string][]int
	// HandlesFailure has the labels whose handlers are also given a request that has failed for good.
	HandlesFailure map[string]bool
	// Cookies and LocalStorage are preset for every host in scope. Their values may refer to arguments and secrets.
	Cookies, LocalStorage map[string]string
	// Sinks are the user's own feeds.
	Sinks        []feed.Spec
	IgnoreParams []string
	Options      options.Options
	Expect       Expectations
	// Labels are those that the spider has handlers for.
	Labels []string
	// Definition is a text that changes when the spider does, as far as a change can be seen.
	Definition string
	// Types are the spider's types of item, if it declares them.
	Types      []crawl.ItemType
	Middleware []fetch.Middleware
	// Handler returns the handler for one run.
	Handler func(Env) crawl.Handler
	// NeedsBody, if set, says from a response's header whether the handler has any use for the body.
	NeedsBody func(*crawl.Request, http.Header) bool
	// TextOnly says that the handler has no use for more than the first bytes of an image, an archive or the like.
	TextOnly bool
	// KeepsNoBody says that the handler is not a user's code, and that what it yields is copied from the body.
	KeepsNoBody bool

	// isBareURL marks the spider of a bare URL, and content is the format of its pages' content, if any. See [ForURL].
	isBareURL bool
	content   content.Format
}

// Scope is a scope as the user wrote it.
type Scope struct {
	Hosts, Paths, Exclude []string
}

// Env is what a run offers to its handler.
type Env struct {
	Args map[string]string
	// State returns the committed JSON of a name in the spider's state, or nil.
	State           func(name string) ([]byte, error)
	MaxURL, MaxData int
	// MaxNodes and Yield limit a page, where they are not zero.
	MaxNodes int
	Yield    crawl.YieldLimits
	// Render is [Spider.Render].
	Render                       map[string]*browser.Page
	ObeyNofollow, ObeyRobotsMeta bool
}

// NewEnv returns an environment in which no state is set, as for a page that is tried outside a crawl.
func NewEnv(o options.Options, args map[string]string) Env {
	return Env{
		Args: args, State: func(string) ([]byte, error) { return nil, nil },
		MaxURL: o.MaxURL, MaxData: o.MaxData, MaxNodes: o.MaxNodes,
		Yield:        crawl.YieldLimits{Links: o.MaxLinks, Bytes: o.MaxYield},
		ObeyNofollow: o.ObeyNofollow, ObeyRobotsMeta: o.ObeyRobotsMeta,
	}
}

// Bind returns the spider as a run with the given options sees it, and the value of each argument. The given
// options override the spider's own, and the references to arguments in its scope, outputs and folder of files are replaced.
func (s Spider) Bind(given options.Options) (_ *Spider, args map[string]string, _ error) {
	s.Options = given.Merge(s.Options).WithDefaults()
	o := &s.Options
	if err := s.checkArgs(o.Args); err != nil {
		return nil, nil, err
	}
	e := expander{args: options.MergeMaps(o.Args, s.Args)}
	s.Scope = Scope{e.list(s.Scope.Hosts), e.list(s.Scope.Paths), e.list(s.Scope.Exclude)}
	o.Files, o.Output = e.text(o.Files), e.list(o.Output)
	return &s, e.args, e.err
}

func (s *Spider) checkArgs(given map[string]string) error {
	known := slices.Concat(slices.Collect(maps.Keys(s.Args)), s.Required)
	for name := range given {
		if !slices.Contains(known, name) {
			return fmt.Errorf("spider %s has no argument %q; %s", s.Name, name, suggest.Hint(name, known))
		}
	}
	for _, name := range s.Required {
		if _, ok := given[name]; !ok {
			return fmt.Errorf("spider %s needs an argument; pass -a %s=VALUE", s.Name, name)
		}
	}
	return nil
}

// ParseScope returns the scope of a spider that has been bound. The start URLs have yet to be added to it.
func (s *Spider) ParseScope() (weburl.Scope, error) {
	scope := weburl.Scope{Paths: s.Scope.Paths, Exclude: s.Scope.Exclude, Folders: s.isBareURL}
	for _, text := range s.Scope.Hosts {
		glob, err := weburl.ParseHostGlob(text)
		if err != nil {
			return scope, fmt.Errorf("scope host %q: %w", text, err)
		}
		scope.Hosts = append(scope.Hosts, glob)
	}
	var err error
	for _, path := range scope.Paths {
		err = cmp.Or(err, weburl.CheckPrefix(path))
	}
	for _, glob := range scope.Exclude {
		err = cmp.Or(err, weburl.CheckURLGlob(glob))
	}
	return scope, err
}

// CheckWaitFor refuses a selector that a browser cannot wait for.
func CheckWaitFor(selector *extract.Selector) error {
	if selector != nil && selector.IsJSON() {
		return errors.New("a browser waits for an element; give CSS or XPath")
	}
	return nil
}

// Presets returns the cookies, as Set-Cookie lines, and the local storage, with their references replaced.
func (s *Spider) Presets(args map[string]string) (cookies []string, storage map[string]string, _ error) {
	e := expander{args: args, secretsOK: true}
	for name, value := range e.values(s.Cookies) {
		endsCookie := func(r rune) bool { return r < ' ' || r == ';' }
		if name == "" || strings.ContainsAny(name, "= ") || strings.ContainsFunc(name+value, endsCookie) {
			return nil, nil, fmt.Errorf("the cookie %q has a character that no cookie can have, such as ; in its value", name)
		}
		cookies = append(cookies, name+"="+value+"; Path=/")
	}
	storage = e.values(s.LocalStorage)
	return cookies, storage, e.err
}

// CheckAccepted refuses a status that a spider cannot take for a page.
func CheckAccepted(status int) error {
	switch {
	case status == http.StatusTooManyRequests || status == http.StatusProxyAuthRequired || status == http.StatusNotModified:
		return fmt.Errorf("%d is not about the page, and cannot be accepted", status)
	case status < 200 || status > 599:
		return errors.New("want a status such as 404")
	}
	return nil
}
