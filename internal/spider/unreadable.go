package spider

import (
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
)

// withUnreadable returns yield with a count of the parts of its page that could not be read, and a warning for the first few.
func withUnreadable(yield crawl.Yield, parts []extract.Unreadable) crawl.Yield {
	const maxWarnings = 10
	var counts []crawl.StateChange
	for _, part := range parts {
		if i := slices.IndexFunc(counts, func(c crawl.StateChange) bool { return c.Name == part.Counter }); i >= 0 {
			counts[i].Add++
		} else {
			counts = append(counts, crawl.StateChange{Name: part.Counter, Add: 1})
		}
		if len(yield.Warnings) < maxWarnings {
			yield.Warnings = append(slices.Clip(yield.Warnings), part.Err.Error())
		}
	}
	yield.StateChanges = append(slices.Clip(yield.StateChanges), counts...)
	return yield
}
