package run

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Replay runs a spider over the cached pages of its crawl's window, with no network.
func Replay(ctx context.Context, s *spider.Spider, given options.Options, hooks Hooks) (*Report, error) {
	p, err := newPlan(s, given)
	if err != nil {
		return nil, &crawl.UsageError{Err: err}
	}
	r := &runner{plan: p, spider: s, hooks: hooks, replaying: true}
	if err := r.findCachedWindow(given.Name == "" && len(given.Args) == 0); err != nil {
		return nil, err
	}
	r.seeds, r.lists = nil, nil // a replay adds no seeds: its arguments may differ from the crawl's
	var replayed engine.Replayed
	report, err := r.runAndRejoin(ctx, func(ctx context.Context) error {
		seeds := crawl.Filter{Match: func(r *crawl.Request) bool { return r.Depth == 0 }}
		err := r.openCrawl.EachRequest(seeds, func(seed *crawl.Request) error {
			if u := weburl.URL(seed.URL); seed.Referrer == "" && !r.scope.SameHostLinks && !r.scope.Allows(u) {
				r.scope = r.scope.With(u)
			}
			return nil
		})
		if err != nil {
			return err
		}
		pages := crawl.Filter{States: []crawl.State{crawl.Done, crawl.Failed}, Match: func(r *crawl.Request) bool {
			return !r.Download && (r.State == crawl.Done || r.Category == crawl.Parse)
		}}
		replayed, err = engine.Replay(ctx, r.engineConfig(nil), func(visit func(*crawl.Request) error) error {
			return r.openCrawl.EachRequest(pages, visit)
		})
		return err
	})
	if err == nil {
		report.Replayed = replayed
		if ctx.Err() != nil {
			report.Ending = Cancelled
		}
	}
	return report, err
}

// findCachedWindow selects the crawl and window to replay, and checks that the window has cached pages. Without this
// check, a mistyped name would create a new crawl or window. If the user named no crawl and the store has only one, that
// crawl is used.
func (r *runner) findCachedWindow(unnamed bool) error {
	location, err := store.Locate(r.Store)
	if err != nil {
		return err
	}
	names, err := location.Names()
	if err != nil {
		return err
	}
	if unnamed && len(names) == 1 {
		r.Name = names[0]
	}
	if !slices.Contains(names, r.Name) {
		return crawl.Usagef("there is no crawl %q in %s; give one with --name: %s", r.Name, location, suggest.Hint(r.Name, names))
	}
	c, err := location.Open(r.Name)
	if err != nil {
		return err
	}
	status, err := c.Status(time.Now())
	if err = cmp.Or(err, c.Close()); err == nil && status.Requests.Cached == 0 {
		err = crawl.Usagef("window %s of crawl %q has no cached page; crawl it with --cache", status.Window, r.Name)
	}
	r.Window = status.Window
	return err
}
