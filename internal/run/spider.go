package run

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// Spider is what a bare URL, a spider file and Go code all become.
type Spider struct {
	Name, Version string
	// Args are the arguments with their defaults. Required ones have none.
	Args     map[string]string
	Required []string
	Seeds    []seed.Source // these and the scope may refer to arguments
	Login    *Login
	// Render has the labels whose pages are rendered, each with what to wait for, or nil.
	Render       map[string]*extract.Selector
	Scope        Scope
	IgnoreParams []string
	Options      Options
	Expect       Expectations
	// Labels are those that it has handlers for.
	Labels []string
	// Definition changes when the spider does, as far as that can be seen.
	Definition string
	// Types are its items, if it declares them.
	Types      []crawl.ItemType
	Middleware []fetch.Middleware
	// Handler returns the handler for one run.
	Handler func(Env) engine.Handler

	bare   bool
	wanted func(*crawl.Request, http.Header) bool
}

// Scope is a scope as the user wrote it.
type Scope struct {
	Hosts, Paths, Exclude []string
}

// Env is what a run offers to its handler.
type Env struct {
	Args            map[string]string
	State           func(name string) ([]byte, error)
	MaxURL, MaxData int
}

// arguments checks what was given, and adds the defaults.
func (s *Spider) arguments(given map[string]string) (map[string]string, error) {
	known := slices.Concat(slices.Collect(maps.Keys(s.Args)), s.Required)
	for name := range given {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("spider %s has no argument %q; %s", s.Name, name, suggest.Hint(name, known))
		}
	}
	for _, name := range s.Required {
		if _, ok := given[name]; !ok {
			return nil, fmt.Errorf("spider %s needs an argument; pass -a %s=VALUE", s.Name, name)
		}
	}
	return merge(s.Args, given), nil
}
