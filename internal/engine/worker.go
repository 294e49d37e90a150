package engine

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"

	"golang.org/x/sync/semaphore"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/cache"
)

// parseBudget is how many bytes of pages are handled at once. A DOM takes some twenty times as much, so large pages take turns.
const parseBudget = 32 << 20

// worker does the slow part of each attempt: the network, the browser and the user's code. It never
// writes to the store, and keeps no state of its own from one task to the next. Many goroutines use it at once.
type worker struct {
	WorkerConfig
	policy      *policy
	sender      sender
	cache       cacheReader
	parsing     *semaphore.Weighted
	obeysRobots bool
}

func newWorker(config *Config, policy *policy) *worker {
	w := &worker{
		WorkerConfig: config.WorkerConfig, policy: policy, cache: config.Store,
		sender:  sender{config.Client, config.Log, config.Store},
		parsing: semaphore.NewWeighted(parseBudget), obeysRobots: config.Frontier.Robots,
	}
	if w.Pages == nil {
		w.Pages = w
	} else {
		w.Pages = outsideWorker{w.Pages}
	}
	return w
}

func (w *worker) do(ctx context.Context, t *Task) {
	switch t.kind {
	case pageTask, renderTask:
		w.Pages.Visit(ctx, t)
	case downloadTask:
		w.download(ctx, t)
	case robotsTask:
		w.fetchRobots(ctx, t)
	case loginTask:
		w.logIn(ctx, t)
	case sessionCheckTask:
		checked := sessionChecked{ofTask: t.id()}
		checked.state = w.checkSession(ctx, t, &checked.cookies)
		t.loop.send(checked)
	}
}

// Visit fetches a page and handles it.
func (w *worker) Visit(ctx context.Context, t *Task) {
	hasMiddleware := len(w.Client.Middleware) > 0 // which is the user's code too
	if hasMiddleware {
		t.BeginHandling(ctx)
	}
	result, unchanged := w.fetchPage(ctx, t)
	t.reportDeletedCookies(result.Response)
	if result.Response == nil || result.Response.Status/100 != 2 {
		t.loop.send(fetchFailed{ofTask: t.id(), fetched: result})
		return
	}
	t.Fetched()
	if !hasMiddleware {
		t.BeginHandling(ctx)
	}
	w.read(ctx, t, HandledPage{Response: result.Response, Cookies: result.Cookies, Cached: unchanged})
}

// fetchPage asks for a page that is in the cache only if it has changed. If it has
// not, the result holds the cached page, and the cache's entry is returned too.
func (w *worker) fetchPage(ctx context.Context, t *Task) (_ fetched, unchanged *crawl.CachedResponse) {
	r := t.Request
	call := fetch.Call{Request: r, Jar: t.jar, NeedsBody: w.NeedsBody}
	call.TextOnly = w.TextOnly && r.Label != crawl.SitemapLabel // a sitemap may be a gzip file
	var entry *crawl.CachedResponse
	var stored *crawl.Response
	if target := r.Target(); w.Cache && target.Method == http.MethodGet {
		var err error
		if entry, err = w.cache.Cached(r.Key); err != nil {
			return fetched{Result: fetch.Result{Err: &fetch.Error{Fatal: err}}}, nil
		}
		if entry != nil && entry.URL == target.URL {
			if stored, err = cache.Unpack(entry); err == nil { // a damaged entry is simply fetched again
				call.Header = cache.ConditionalHeaders(stored.Header)
			}
		}
	}
	result := w.sender.sendQueued(ctx, t, call)
	if fresh := result.Response; fresh != nil && fresh.Status == http.StatusNotModified && len(call.Header) > 0 {
		stored.Request, stored.Private, entry.Unchanged = r, fresh.Private, true
		result.Response = stored
		return result, entry
	}
	return result, nil
}

// read ends the task of a page that was served: it follows a refresh, or renders the page if need be and runs the handler.
func (w *worker) read(ctx context.Context, t *Task, page HandledPage) {
	// After this many hops a refresh is ignored, because some pages keep refreshing to variants of themselves.
	const maxRefreshes = 5
	r := t.Request
	var instead handled
	if t.kind != renderTask {
		if target, ok := extract.Refresh(page.Response); ok && (r.Hop == nil || r.Hop.Count < maxRefreshes) {
			instead.outcome = w.policy.redirect(r, page.Response, target, "", true)
		}
	} else if extract.IsHTML(page.Response.Header, page.Response.Body) {
		instead.outcome, instead.fatal = w.render(ctx, t, &page)
	}
	if instead.outcome != nil {
		instead.ofTask, instead.outcome.Cookies = t.id(), page.Cookies
		t.loop.send(instead)
		return
	}
	if w.Cache && page.Cached == nil { // before the handler, which is free to change the response
		page.Cached = cache.Pack(page.Response)
	}
	page.Yield, page.Err = w.runHandler(ctx, r, page.Response)
	t.Handled(ctx, page)
}

func (w *worker) runHandler(ctx context.Context, r *crawl.Request, response *crawl.Response) (yield crawl.Yield, err error) {
	// If another request has this page, the store would discard the yield. But the page may now show that we are logged out.
	if r.Hop != nil && r.Hop.Duplicate && w.policy.Login == nil {
		return yield, nil
	}
	weight := min(int64(len(response.Body)), parseBudget)
	if err := w.parsing.Acquire(ctx, weight); err != nil {
		return yield, err
	}
	defer w.parsing.Release(weight)
	defer recoverPanic(w.policy.Log, r, &err)
	return w.Handler(ctx, response)
}

// recoverPanic, when deferred, turns a panic in the user's code into an error.
func recoverPanic(log *slog.Logger, r *crawl.Request, err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v", p)
		log.Error("the spider panicked", "url", r.Target().URL, "panic", p, "stack", string(debug.Stack()))
	}
}
