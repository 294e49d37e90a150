package runner

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/seed"
	"github.com/dogged-crawler/dogged/internal/suggest"
	"github.com/dogged-crawler/dogged/internal/weburl"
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

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM._-]*$`)

// CheckName says what keeps a name from being a spider's or a crawl's, which is also a file's.
func CheckName(name string) error {
	if !validName.MatchString(name) || len(name) > 200 {
		return fmt.Errorf("%.60q cannot be a name; use up to 200 letters, digits, dots, dashes and underscores, starting with a letter or digit", name)
	}
	return nil
}

// CheckLabel allows what a date or a time needs. A label goes into the names of files.
func CheckLabel(window string) error {
	if window != "" && CheckName(strings.NewReplacer(":", "-", "+", "-").Replace(window)) != nil {
		return fmt.Errorf("%.60q cannot be a window's label; use letters, digits and . - _ : +, as in 2030-01-31", window)
	}
	return nil
}

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:4])
}

// crawlName is the default name of the crawl with these arguments.
func (s *Spider) crawlName(given map[string]string, seeds []*crawl.Request) string {
	if s.bare {
		u := weburl.URL(seeds[0].URL)
		name := strings.Trim(regexp.MustCompile(`[^a-z0-9.]+`).ReplaceAllString(u.Name(), "-"), ".-")
		return fmt.Sprintf("%.100s-%s", cmp.Or(name, "site"), shortHash(string(u)))
	}
	if len(given) == 0 {
		return s.Name
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		parts = append(parts, name, given[name])
	}
	return s.Name + "-" + shortHash(parts...)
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
