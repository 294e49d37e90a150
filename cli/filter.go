package cli

import (
	"slices"

	"github.com/spf13/pflag"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/suggest"
	"github.com/dogged-crawler/dogged/internal/sweep"
)

func addFilterFlags(set *pflag.FlagSet, selector *sweep.Selector) {
	set.SortFlags = false
	for _, c := range sweep.Conditions {
		set.Func(c.Name, c.Usage, func(value string) error { return selector.Add(c, value) })
	}
}

// checkLabels refuses a label that the window has never had, which is most likely misspelt.
func (c opened) checkLabels(selector *sweep.Selector) error {
	tallies, err := c.Labels()
	var known []string
	for _, t := range tallies {
		known = append(known, t.Name)
	}
	for _, label := range selector.Values("label") {
		if err == nil && !slices.Contains(known, label) {
			err = crawl.Usagef("no request has the label %q; %s", label, suggest.Hint(label, known))
		}
	}
	return err
}
