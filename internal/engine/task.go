package engine

import (
	"context"
	"errors"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// PageWorker fetches pages and runs a spider's code on them. The engine's own does so with its Client and Handler.
// Another may pass the work to another process, since a request and a yield are plain data.
type PageWorker interface {
	// Visit works on one task, and is called for many at once. Before it returns, it must call either
	// [Task.FetchFailed], or [Task.Handled], or else the run stops. Any later report is ignored.
	// It should call [Task.Fetched] as soon as it has the page, and give up when ctx ends.
	Visit(ctx context.Context, t *Task)
}

// externalWorker wraps a PageWorker that is not the engine's own, and ends any task that it has left without a result.
type externalWorker struct{ PageWorker }

func (w externalWorker) Visit(ctx context.Context, t *Task) {
	w.PageWorker.Visit(ctx, t)
	t.FetchFailed(fetch.Result{Err: &fetch.Error{Fatal: errNoReport}})
}

var errNoReport = errors.New("the page worker returned without a result")

// Task is one attempt at a request, as a worker sees it. Its methods report to the loop.
type Task struct {
	// Request belongs to the worker until the task's last report.
	Request *crawl.Request

	kind taskKind
	jar  *fetch.Jar
	// delay is the gap that the host is owed before any further request. baseDelay leaves out any slowdown after a rate limit.
	delay, baseDelay time.Duration
	// probeHost says that the host has been failing, so another request with no answer calls for a check of whether it is down.
	probeHost bool
	// isolated says that the request may have killed earlier runs, and is now the only one in flight.
	isolated bool
	// loginAt holds a login back after an earlier try has failed.
	loginAt time.Time
	// loginAgain says that the crawl has logged in before.
	loginAgain bool
	// canaries are the pages on which a login or a check is to try the session.
	canaries []*crawl.Request
	// checks is how many times in a row a login is to check its new session.
	checks int

	loop   mailbox
	policy *policy
	// fetched and ended record the reports of a PageWorker, so that none is missing or made twice.
	fetched, ended bool
}

// taskKind is what a task is to do. A request that needs a login or a robots.txt first spends
// its slot on that, and goes back to its position in the queue.
type taskKind int

const (
	pageTask taskKind = iota
	renderTask
	downloadTask
	robotsTask
	loginTask
	// These two follow another task of the same attempt. One fetches canaries, the other the attempt's own page as a guest.
	sessionCheckTask
	guestCheckTask
	// failureTask follows the attempt with which a request has failed for good.
	failureTask
)

func (t *Task) id() ofTask      { return ofTask(t.Request.ID) }
func (t *Task) url() weburl.URL { return targetURL(t.Request) }

func targetURL(r *crawl.Request) weburl.URL { return weburl.URL(r.Target().URL) }

// BeginHandling goes before any of the user's code. For a request that is suspected of killing runs, it returns
// once the store knows that the handling has begun. If the run then dies, the next one knows which request to blame.
func (t *Task) BeginHandling(ctx context.Context) {
	if !t.isolated {
		return
	}
	committed := make(chan struct{})
	t.loop.send(handlingBegins{t.id(), committed})
	select {
	case <-committed:
	case <-ctx.Done():
	}
}

// Fetched reports that the host has served the page, and is free for its next request.
func (t *Task) Fetched() {
	if !t.fetched && !t.ended {
		t.fetched = true
		t.loop.send(hostReleased{t.id(), frontier.Served})
	}
}

// FetchFailed ends the task with an error, or with a response other than 2xx. The engine
// decides whether that means a redirect, a retry, a pause of the host or a failure.
func (t *Task) FetchFailed(result fetch.Result) {
	if !t.ended {
		t.ended = true
		t.loop.send(fetchFailed{ofTask: t.id(), fetched: fetched{result, signalOf(result)}})
	}
}

// HandledPage is a page with what its handler made of it.
type HandledPage struct {
	// Response needs only its URL, Status and Private.
	Response *crawl.Response
	Yield    crawl.Yield
	// Err is the handler's error.
	Err error
	// Cookies, and Cached if it is set, are committed with the page.
	Cookies []crawl.Cookie
	Cached  *crawl.CachedResponse
}

// Handled ends the task with the handler's result. Ctx is the one that Visit was given.
func (t *Task) Handled(ctx context.Context, page HandledPage) {
	if t.ended {
		return
	}
	t.Fetched()
	t.ended = true
	outcome, storeErr := t.policy.outcomeOf(ctx, t.Request, page)
	t.loop.send(handled{ofTask: t.id(), outcome: outcome, storeErr: storeErr})
}
