// Package suggest words the way out of a misspelt name.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Hint offers the choice nearest to name or, if none is near, lists them all.
func Hint(name string, choices []string) string {
	if len(choices) == 0 {
		return "there are none"
	}
	choices = slices.Sorted(slices.Values(choices))
	best, bestDistance := "", max(2, len(name)/3)+1
	for _, choice := range choices {
		// A choice that shares nothing with a short name is not near it.
		if d := levenshtein.ComputeDistance(strings.ToLower(name), choice); d < bestDistance && d < min(len(name), len(choice)) {
			best, bestDistance = choice, d
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of: " + strings.Join(choices, ", ")
}

// Check refuses a name that is none of the choices.
func Check(name string, choices []string) error {
	if !slices.Contains(choices, name) {
		return fmt.Errorf("%q is unknown; %s", name, Hint(name, choices))
	}
	return nil
}
