package cli

import (
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sweep"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

func addFilterFlags(set *pflag.FlagSet, selector *sweep.Selector) {
	set.SortFlags = false
	for _, c := range sweep.Conditions {
		set.Func(c.Name, c.Usage, func(value string) error { return selector.Add(c, value) })
	}
}

// checkNames returns an error if the selector names a label that no request in the window has had, or a sweep that does not
// exist. Either is most likely a typo.
func (c openedCrawl) checkNames(selector *sweep.Selector) error {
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
	if numbers := selector.Values("sweep"); err == nil && len(numbers) > 0 {
		return c.checkSweeps(numbers)
	}
	return err
}

func (c openedCrawl) checkSweeps(numbers []string) error {
	coverage, err := c.Coverage()
	last := int64(0)
	for _, s := range coverage.Sweeps {
		last = max(last, s.ID)
	}
	for _, number := range numbers {
		if n, _ := strconv.ParseInt(number, 10, 64); err == nil && n > last {
			err = crawl.Usagef("there is no sweep %d; status lists those that there are", n)
		}
	}
	return err
}
