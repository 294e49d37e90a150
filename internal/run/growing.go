package run

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store"
)

// growthWatcher is the engine's store. It passes on each URL pattern that keeps growing the queue, once in a run.
type growthWatcher struct {
	*store.Crawl
	warn   func(pattern string)
	warned map[string]bool
}

func (w *growthWatcher) Commit(b *crawl.Batch) (*crawl.CommitResult, error) {
	result, err := w.Crawl.Commit(b)
	if err != nil {
		return nil, err
	}
	for _, pattern := range result.Growing {
		if !w.warned[pattern] {
			w.warned[pattern] = true
			w.warn(pattern)
		}
	}
	return result, nil
}

func (r *runner) warnOfGrowth(pattern string) {
	if r.hooks.OnGrowth != nil {
		r.hooks.OnGrowth(r.Name, pattern)
		return
	}
	r.Log.Warn("a URL pattern keeps growing the queue, and may be a trap; `dogged status` gives the sweep that drops it",
		"crawl", r.Name, "pattern", pattern)
}
