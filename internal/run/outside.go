package run

import (
	"context"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/store"
)

// OutsideCrawler is another program that does a run's fetching and handling, in place of the engine.
type OutsideCrawler interface {
	// Prepare is called when the run has begun. It returns the feeds to write.
	Prepare(*store.Crawl, *crawl.RunStart) ([]feed.Spec, error)
	// Crawl works on the queue until the other program ends.
	Crawl(context.Context) error
	// Ending says why the other program has ended. Unless hasMore, it would give no more requests in another run.
	Ending() (_ Ending, hasMore bool)
}

// Outside is [Run] for an outside crawler. The crawl is named after the spider and the arguments in the options.
func Outside(
	ctx context.Context, spiderName string, given options.Options, hooks Hooks, crawler OutsideCrawler,
) (*Report, error) {
	s := &spider.Spider{Name: spiderName, Version: "1", Args: given.Args}
	p, err := newPlan(s, given)
	if err != nil {
		return nil, &crawl.UsageError{Err: err}
	}
	r := &runner{plan: p, spider: s, hooks: hooks, outside: crawler}
	return r.runAndRejoin(ctx, crawler.Crawl)
}
