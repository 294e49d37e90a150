package sweep

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Selector selects requests by conditions. For example, --label a --label b --host h selects the requests on host h that
// have either label: a request must meet every condition, and may match any of a condition's values. The zero value
// selects every request.
type Selector struct{ clauses []clause }

// clause is one condition of a selector, with a predicate for each of its values.
type clause struct {
	name       string
	values     []string
	predicates []predicate
}

// Add adds a value to a condition, or several values if the condition takes a list.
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
		matches, err := c.compile(value)
		if err != nil {
			return err
		}
		s.clauses[i].values = append(s.clauses[i].values, value)
		s.clauses[i].predicates = append(s.clauses[i].predicates, matches)
	}
	return nil
}

// Values returns the values that were added to the condition with this name.
func (s *Selector) Values(name string) []string {
	for _, c := range s.clauses {
		if c.name == name {
			return c.values
		}
	}
	return nil
}

// States returns the values of the selector's state condition.
func (s *Selector) States() (states []crawl.State) {
	for _, name := range s.Values("state") {
		states = append(states, crawl.State(slices.Index(crawl.StateNames, name)))
	}
	return states
}

// Match reports whether the selector selects r. The request's age is measured at the time now.
func (s *Selector) Match(r *crawl.Request, now time.Time) bool {
	for _, c := range s.clauses {
		if !slices.ContainsFunc(c.predicates, func(t predicate) bool { return t(r, now) }) {
			return false
		}
	}
	return true
}

// flags returns the selector as command-line flags. They are sorted, so the order in which the user gave them does not matter.
func (s *Selector) flags() (words []string) {
	for _, c := range s.clauses {
		name, _, _ := strings.Cut(c.name, " ")
		for _, value := range slices.Sorted(slices.Values(c.values)) {
			words = append(words, "--"+name, strconv.Quote(value))
		}
	}
	return words
}
