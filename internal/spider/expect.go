package spider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/options"
)

// Expectations say when a finished window is good enough. The root package's Expectations documents the fields.
type Expectations struct {
	MaxFailed float64                     `json:"max_failed"`
	Items     map[string]ItemExpectations `json:"items"`
}

// ItemExpectations are the expectations for one type of item.
type ItemExpectations struct {
	Min     int                `json:"min"`
	MaxDrop float64            `json:"max_drop"`
	MinFill map[string]float64 `json:"min_fill"`
	Total   bool               `json:"total"`
}

// Check returns an error if a share is not between 0 and 1. [options.Zero], which stands for an explicit 0, is allowed.
func (e Expectations) Check() error {
	shares := []float64{e.MaxFailed}
	for _, item := range e.Items {
		shares = append(slices.AppendSeq(shares, maps.Values(item.MinFill)), item.MaxDrop)
	}
	if slices.ContainsFunc(shares, func(s float64) bool { return s != options.Zero && (s < 0 || s > 1) }) {
		return errors.New("an expected share is from 0 to 1, such as 0.05 for 5%")
	}
	return nil
}

// Percent formats a share as a percentage with at most one decimal, such as 12.3%. It adds decimals where rounding would
// wrongly give 0% or 100%, so 0.9999 becomes 99.99%.
func Percent(share float64) string {
	for scale := 1000.0; ; scale *= 10 {
		if n := math.Round(share * scale); n != 0 && n != scale || share == 0 || share == 1 {
			return strconv.FormatFloat(n/(scale/100), 'f', -1, 64) + "%"
		}
	}
}

// shareTolerance absorbs floating-point error, so that a share that is exactly at its limit passes.
const shareTolerance = 1e-12

// Shortfalls returns a message for each expectation that a finished window misses.
func (e Expectations) Shortfalls(s *crawl.Status, c *crawl.Coverage) (messages []string) {
	if s.SeedsDone == 0 {
		return []string{"no start URL was fetched"}
	}
	onlySitemaps := !slices.ContainsFunc(c.Labels, func(l crawl.Tally) bool {
		return l.Name != crawl.SitemapLabel && l.Done+l.Failed+l.Dropped > 0
	})
	if onlySitemaps && s.Requests.OutOfScope > 0 {
		messages = append(messages,
			"all that the sitemaps list is out of scope; see which hosts those are with the status command, and add them to scope.hosts")
	}
	failed, maxFailed := s.Requests.Failed-s.Gone, max(cmp.Or(e.MaxFailed, 0.1), 0)
	if float64(failed)/float64(s.Requests.Accepted) > maxFailed+shareTolerance {
		messages = append(messages,
			fmt.Sprintf("%d of %d requests failed, which is over %s", failed, s.Requests.Accepted, Percent(maxFailed)))
	}
	types := map[string]crawl.TypeCoverage{}
	for name := range e.Items {
		types[name] = crawl.TypeCoverage{Type: name}
	}
	for _, t := range c.Types {
		types[t.Type] = t
	}
	for _, name := range slices.Sorted(maps.Keys(types)) {
		messages = append(messages, e.Items[name].Shortfalls(types[name], c.Before)...)
	}
	return messages
}

// Shortfalls returns a message for each expectation that the items of a type miss.
func (e ItemExpectations) Shortfalls(t crawl.TypeCoverage, previousWindow string) (messages []string) {
	add := func(format string, args ...any) {
		messages = append(messages, t.Type+": "+fmt.Sprintf(format, args...))
	}
	if t.Items < int64(e.Min) {
		add("%d items, and min is %d", t.Items, e.Min)
	}
	if e.Total && t.Total != nil && t.Items < *t.Total {
		add("%d items, and the site's total is %d", t.Items, *t.Total)
	} else if t.Total == nil && e.Total {
		add("no page gave the site's total")
	}
	drop := 1 - float64(t.Items)/float64(t.ItemsBefore)
	if e.MaxDrop != 0 && t.ItemsBefore > 0 && drop > max(e.MaxDrop, 0)+shareTolerance {
		add("%d items is %s fewer than the %d of window %s, and max_drop is %s",
			t.Items, Percent(drop), t.ItemsBefore, previousWindow, Percent(max(e.MaxDrop, 0)))
	}
	for _, name := range slices.Sorted(maps.Keys(e.MinFill)) {
		var fill float64
		if i := slices.IndexFunc(t.Fields, func(f crawl.FieldCoverage) bool { return f.Field == name }); i >= 0 {
			fill = t.Fields[i].Fill
		}
		if fill < e.MinFill[name]-shareTolerance {
			add("%s of the items have a %s, and min_fill is %s", Percent(fill), name, Percent(e.MinFill[name]))
		}
	}
	return messages
}
