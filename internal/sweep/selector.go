package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/suggest"
	"github.com/dogged-crawler/dogged/internal/units"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// test says whether a request meets a condition. Ages count from now.
type test func(r *crawl.Request, now time.Time) bool

// Condition is one way to select requests. One table serves flags and rules files.
type Condition struct {
	// Name is the flag's. A rules file writes it with underscores.
	Name, Usage string
	// List says that commas part its values.
	List    bool
	compile func(value string) (test, error)
}

// Conditions lists them in the order that help shows them.
var Conditions = []Condition{
	{"state", "only in this `STATE`: " + strings.Join(crawl.StateNames, ", "), true, func(name string) (test, error) {
		return func(r *crawl.Request, _ time.Time) bool { return r.State.String() == name }, oneOf(name, crawl.StateNames)
	}},
	{"label", "only with this `LABEL`", false, func(label string) (test, error) {
		return func(r *crawl.Request, _ time.Time) bool { return r.Label == label }, nil
	}},
	{"host", "only on hosts that match this `GLOB`", true, func(text string) (test, error) {
		glob, err := weburl.ParseHostGlob(text)
		return eitherURL(func(u weburl.URL) bool { return glob.Match(u.Host()) }), err
	}},
	{"url", "only URLs that match this `GLOB`, such as '*/calendar/*'", false, func(glob string) (test, error) {
		return eitherURL(func(u weburl.URL) bool { return weburl.MatchURL(glob, u) }), weburl.CheckURLGlob(glob)
	}},
	{"category", "only failures of this `CATEGORY`: " + strings.Join(categoryNames(), ", "), true, func(name string) (test, error) {
		return func(r *crawl.Request, _ time.Time) bool { return string(r.Category) == name }, oneOf(name, categoryNames())
	}},
	{"older-than", "only if its state has not changed for the time `D`, such as 2h or 7d", false, func(text string) (test, error) {
		age, err := units.ParseDuration(text)
		return func(r *crawl.Request, now time.Time) bool { return now.Sub(r.Updated) >= age }, err
	}},
	{"data", "only if a field of its data matches, as `FIELD=GLOB`", false, func(text string) (test, error) {
		field, glob, ok := strings.Cut(text, "=")
		if !ok || field == "" {
			return nil, errors.New("write FIELD=GLOB, such as region=north*")
		}
		return func(r *crawl.Request, _ time.Time) bool {
			value := gjson.GetBytes(r.Data, field)
			return value.Exists() && weburl.Match(glob, value.String())
		}, nil
	}},
	{"sweep", "only if sweep number `N` dropped or retried it", true, func(text string) (test, error) {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil || id < 1 {
			return nil, errors.New("want a sweep's number, as `status` lists them")
		}
		return func(r *crawl.Request, _ time.Time) bool { return r.Sweep == id }, nil
	}},
}

func oneOf(name string, known []string) error {
	if !slices.Contains(known, name) {
		return fmt.Errorf("%q is unknown; %s", name, suggest.Hint(name, known))
	}
	return nil
}

func categoryNames() (names []string) {
	for _, category := range crawl.Categories {
		names = append(names, string(category))
	}
	return names
}

// eitherURL tests a request by the URL that was asked for and by where it was redirected to.
func eitherURL(match func(weburl.URL) bool) test {
	return func(r *crawl.Request, _ time.Time) bool {
		return match(weburl.URL(r.URL)) || r.Hop != nil && match(weburl.URL(r.Hop.URL))
	}
}

// Selector selects the requests that meet each of its conditions, by any of that
// condition's values. The zero value selects them all.
type Selector struct{ clauses []clause }

type clause struct {
	name   string
	values []string
	tests  []test
}

// Add gives a condition one more value.
func (s *Selector) Add(c Condition, text string) error {
	values := []string{text}
	if c.List {
		values = strings.Split(strings.ReplaceAll(text, " ", ""), ",")
	}
	name := c.Name
	if field, _, _ := strings.Cut(text, "="); name == "data" { // each field is a condition of its own
		name += " " + field
	}
	i, found := slices.BinarySearchFunc(s.clauses, name, func(c clause, name string) int { return strings.Compare(c.name, name) })
	if !found {
		s.clauses = slices.Insert(s.clauses, i, clause{name: name})
	}
	for _, value := range values {
		test, err := c.compile(value)
		if err != nil {
			return err
		}
		s.clauses[i].values, s.clauses[i].tests = append(s.clauses[i].values, value), append(s.clauses[i].tests, test)
	}
	return nil
}

// Values returns those that a condition was given.
func (s *Selector) Values(name string) []string {
	for _, c := range s.clauses {
		if c.name == name {
			return c.values
		}
	}
	return nil
}

// States returns the states that it names.
func (s *Selector) States() (states []crawl.State) {
	for _, name := range s.Values("state") {
		states = append(states, crawl.State(slices.Index(crawl.StateNames, name)))
	}
	return states
}

// Match reports whether it selects r.
func (s *Selector) Match(r *crawl.Request, now time.Time) bool {
	for _, c := range s.clauses {
		if !slices.ContainsFunc(c.tests, func(t test) bool { return t(r, now) }) {
			return false
		}
	}
	return true
}

// flags writes it as flags, in one order however it was given.
func (s *Selector) flags() (words []string) {
	for _, c := range s.clauses {
		name, _, _ := strings.Cut(c.name, " ")
		for _, value := range slices.Sorted(slices.Values(c.values)) {
			words = append(words, "--"+name, strconv.Quote(value))
		}
	}
	return words
}
