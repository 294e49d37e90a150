// Package suggest writes "did you mean" hints for misspelt names.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Hint suggests the choice that is closest to name by edit distance or, if none is close, lists all the choices.
func Hint(name string, choices []string) string {
	if len(choices) == 0 {
		return "there are none"
	}
	choices = slices.Sorted(slices.Values(choices))
	best, bestDistance := "", max(2, len(name)/3)+1
	for _, choice := range choices {
		// The second test is for short names: "id" is only two edits from "as", but has nothing in common with it.
		if d := levenshtein.ComputeDistance(strings.ToLower(name), choice); d < bestDistance && d < min(len(name), len(choice)) {
			best, bestDistance = choice, d
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of: " + strings.Join(choices, ", ")
}

// Check returns an error with a hint if name is not one of the choices.
func Check(name string, choices []string) error {
	if !slices.Contains(choices, name) {
		return fmt.Errorf("%q is unknown; %s", name, Hint(name, choices))
	}
	return nil
}
