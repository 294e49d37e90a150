package sqldb

import (
	"cmp"
	"strconv"
	"strings"
	"sync"
)

// Constants are names that queries use for numbers, as in "state = :pending". They are written into the
// query's text and not bound as parameters, because a planner must see the number to use a partial index.
type Constants struct {
	replacer *strings.Replacer
	expanded sync.Map // by query; the queries are constants of the program, so it stays small
}

// NewConstants takes each name with its colon.
func NewConstants(numbers map[string]int) *Constants {
	var pairs []string
	for name, n := range numbers {
		pairs = append(pairs, name, strconv.Itoa(n))
	}
	return &Constants{replacer: strings.NewReplacer(pairs...)}
}

func (c *Constants) expand(query string) string {
	text, ok := c.expanded.Load(query)
	if !ok {
		text, _ = c.expanded.LoadOrStore(query, c.replacer.Replace(query))
	}
	return text.(string)
}

// StateMask has a bit set for each of the states. If there are none, it selects all of the first n states.
func StateMask[S ~int](states []S, n int) (mask int) {
	for _, state := range states {
		mask |= 1 << state
	}
	return cmp.Or(mask, 1<<n-1)
}

// InStates is the SQL condition that a row's state is in the [StateMask] that a parameter holds.
func InStates(parameter string) string {
	return "(1 << CAST(state AS integer)) & " + parameter + " <> 0"
}
