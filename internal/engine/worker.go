package engine

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/cache"
	"github.com/dogged-crawler/dogged/internal/sys/budget"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// worker does the slow part of each attempt: the network, the browser and the user's code. It never
// writes to the store, and keeps no state of its own from one task to the next. Many goroutines use it at once.
type worker struct {
	WorkerConfig
	policy      *policy
	sender      sender
	cache       cacheReader
	budget      *budget.Budget
	calls       chan *handlerCall // to the goroutines that are idle between two calls of the handler
	obeysRobots bool
}

// newWorker returns the worker of a run that is asked to stop when running ends.
func newWorker(running context.Context, config *Config, policy *policy) *worker {
	w := &worker{
		WorkerConfig: config.WorkerConfig,
		policy:       policy,
		sender:       sender{config.Client, config.Log, config.Store, config.Pacer, config.Frontier.Limits, running},
		cache:        config.Store,
		budget:       budget.New(),
		calls:        make(chan *handlerCall),
		obeysRobots:  config.Frontier.Robots,
	}
	w.budget.RecyclesBodies = w.KeepsNoBody && w.Client != nil && len(w.Client.Middleware) == 0 // a replay has no client
	if w.Pages == nil {
		w.Pages = w
	} else {
		w.Pages = externalWorker{w.Pages}
	}
	return w
}

func (w *worker) do(ctx context.Context, t *Task) {
	id, use := t.id(), budget.Page
	if t.kind == renderTask {
		use = budget.RenderedPage
	}
	ctx, hold := w.budget.NewHold(ctx, use)
	defer hold.Release()
	if len(w.PresetCookies) > 0 && t.jar != nil && w.isOwnHost(t) {
		t.jar.Preset(t.url(), w.PresetCookies)
	}
	switch t.kind {
	case pageTask, renderTask:
		w.Pages.Visit(ctx, t)
	case downloadTask:
		w.download(ctx, t)
	case robotsTask:
		w.fetchRobots(ctx, t)
	case loginTask:
		w.logIn(ctx, t)
	case sessionCheckTask, guestCheckTask:
		w.checkSession(ctx, t)
	case failureTask:
		w.handleFailure(ctx, t)
	}
	if hold.IsLarge() { // the outcome stays in memory until it is committed, so its share of the budget is kept until then
		t.loop.awaitCommit(id)
	}
}

// isOwnHost is false for a download from a host whose pages are not crawled.
func (w *worker) isOwnHost(t *Task) bool {
	r := t.Request
	return !r.Download || w.policy.scope.Load().AllowsHost(t.url()) ||
		r.Referrer != "" && weburl.URL(r.Referrer).Host() == t.url().Host()
}

// Visit fetches a page and handles it.
func (w *worker) Visit(ctx context.Context, t *Task) {
	hasMiddleware := len(w.Client.Middleware) > 0 // middleware is the user's code too, and may crash the run
	if hasMiddleware {
		t.BeginHandling(ctx)
	}
	var result fetched
	var page HandledPage
	var sent http.Header
	if w.Cache {
		caching := &cachingFetch{worker: w, task: t}
		result, page.Cached = caching.fetch(ctx)
		sent = caching.sentHeader()
	} else {
		result = w.sender.sendQueued(ctx, t, w.pageCall(t))
	}
	result = w.resendWithFreshToken(ctx, t, result)
	t.reportDeletedCookies(result.Response)
	if result.Response == nil || !w.accepts(t.Request, result.Response) {
		t.loop.send(fetchFailed{ofTask: t.id(), fetched: result})
		return
	}
	t.Fetched()
	if !hasMiddleware {
		t.BeginHandling(ctx)
	}
	page.Response, page.Cookies = result.Response, result.Cookies
	w.handlePage(ctx, t, page, sent)
}

func (w *worker) pageCall(t *Task) fetch.Call {
	textOnly := w.TextOnly && t.Request.Label != crawl.SitemapLabel // a sitemap may be a gzip file
	anyStatus := len(w.Accepts[t.Request.Label]) > 0
	return fetch.Call{Request: t.Request, Jar: t.jar, NeedsBody: w.NeedsBody, TextOnly: textOnly, AnyStatus: anyStatus}
}

// accepts reports whether a response is a page for the handler. A rate limit or the end of a session never is.
func (w *worker) accepts(r *crawl.Request, response *crawl.Response) bool {
	if !slices.Contains(w.Accepts[r.Label], response.Status) {
		return response.Status/100 == 2
	}
	to, _, _ := redirectTarget(response)
	return signalOf(fetch.Result{Response: response}) != frontier.RateLimited &&
		!w.policy.isSessionExpired(r, response.Status, to)
}

// handlePage ends the task of a page that was served. It follows a refresh, or renders the page if need be and runs the
// handler. Sent has the headers of the request, for the cache.
func (w *worker) handlePage(ctx context.Context, t *Task, page HandledPage, sent http.Header) {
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
		page.Cached = cache.Pack(page.Response, sent)
		page.Err = w.Limits.checkRow(len(page.Cached.Packed))
	}
	if page.Err != nil {
		page.Cached = nil
	} else {
		page.Yield, page.Err = w.runHandler(ctx, r, page.Response)
	}
	t.Handled(ctx, page)
	if page.Err == nil { // an error may quote the body, or stand for a handler that is still running
		w.budget.Recycle(page.Response.Body)
	}
}

// recoverPanic, when deferred, turns a panic in the user's code into an error.
func recoverPanic(log *slog.Logger, r *crawl.Request, err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v", p)
		log.Error("the spider panicked", "url", r.Target().URL, "panic", p, "stack", string(debug.Stack()))
	}
}
