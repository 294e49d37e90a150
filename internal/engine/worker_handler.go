package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/budget"
)

// HandlerLimits bound the time that a handler takes, and what it yields. A limit of zero is no limit.
type HandlerLimits struct {
	// WarnAfter is how long a handler may run before a warning names its page.
	WarnAfter time.Duration
	// Timeout is how long it may run before its page fails.
	Timeout time.Duration
	Yield   crawl.YieldLimits
	// MaxRow is the size of the largest item, link, value or cached page that the store can take.
	MaxRow int
}

// handlerGrace is how long a handler has to return once its context has ended.
const handlerGrace = time.Second

// handlerCall is one run of the handler. It has a goroutine of its own, so that the worker can give up on it. The call
// has its own copy of the request, and nobody reads its results unless done is closed in time.
type handlerCall struct {
	ctx      context.Context
	request  crawl.Request
	response crawl.Response

	done  chan struct{}
	yield crawl.Yield
	err   error
}

// runHandler returns what the handler makes of a page, if that is within the limits.
func (w *worker) runHandler(ctx context.Context, r *crawl.Request, response *crawl.Response) (crawl.Yield, error) {
	// If another request has this page, the store would discard the yield. But the page may now show that we are logged out.
	if r.Hop != nil && r.Hop.Duplicate && w.policy.Login == nil {
		return crawl.Yield{}, nil
	}
	hold := budget.From(ctx)
	// A gzipped file, as a sitemap often is, can yield far more than its size suggests.
	if bytes.HasPrefix(response.Body, []byte("\x1f\x8b")) {
		if err := hold.TakeLargeYield(ctx); err != nil {
			return crawl.Yield{}, err
		}
	}
	call := &handlerCall{ctx: ctx, request: *r, response: *response, done: make(chan struct{})}
	call.response.Request = &call.request
	if r.Hop != nil {
		call.request.Hop = new(*r.Hop)
	}
	if err := w.supervise(ctx, call); err != nil {
		return crawl.Yield{}, err
	}
	total, largest := call.yield.Size()
	if err := cmp.Or(call.err, w.Limits.Yield.Check(len(call.yield.Links), total), w.Limits.checkRow(largest)); err != nil {
		return crawl.Yield{}, err
	}
	if total > budget.LargeYield {
		return call.yield, hold.TakeLargeYield(ctx)
	}
	return call.yield, nil
}

func (l HandlerLimits) checkRow(size int) error {
	if l.MaxRow > 0 && size > l.MaxRow {
		return crawl.Limitf("one item, link, value or cached page takes %d bytes, and a SQLite store holds at most %d; "+
			"select less, or use a PostgreSQL store", size, l.MaxRow)
	}
	return nil
}

// supervise makes a call, and returns nil if the handler has returned in time.
func (w *worker) supervise(ctx context.Context, call *handlerCall) error {
	const never = time.Duration(1 << 62)
	warnAt, failAt, url := cmp.Or(w.Limits.WarnAfter, never), cmp.Or(w.Limits.Timeout, never), call.request.Target().URL
	cancel := func(error) {}
	if w.Limits.Timeout > 0 {
		call.ctx, cancel = context.WithCancelCause(ctx)
		defer cancel(nil)
	}
	hold := budget.From(ctx)
	began, timer := time.Now().Add(-hold.Waited()), time.NewTimer(min(warnAt, failAt))
	defer timer.Stop()
	select {
	case w.calls <- call:
	default:
		go w.serveCalls(ctx, call)
	}
	for {
		select {
		case <-call.done:
			return nil
		case <-ctx.Done():
			if w.awaitReturn(call, url) {
				return nil
			}
			return ctx.Err()
		case <-timer.C:
		}
		ran := time.Since(began) - hold.Waited()
		if ran >= failAt {
			cancel(context.DeadlineExceeded)
			w.awaitReturn(call, url)
			return crawl.Limitf("its handler ran for longer than %v (--handler-timeout)", failAt)
		}
		if ran >= warnAt {
			w.policy.Log.Warn("a handler is taking long; --handler-timeout sets a limit", "url", url, "after", warnAt)
			warnAt = never
		}
		timer.Reset(max(min(warnAt, failAt)-ran, 10*time.Millisecond))
	}
}

// awaitReturn gives a handler whose context has ended a moment to return, and reports whether it did.
func (w *worker) awaitReturn(call *handlerCall, url string) bool {
	select {
	case <-call.done:
		return true
	case <-time.After(handlerGrace):
		const warning = "a handler ignores the end of its context; it is left running, and its results are discarded"
		w.policy.Log.Warn(warning, "url", url)
		return false
	}
}

// serveCalls makes a call, and then others until ctx ends. A new goroutine for each would have to grow its stack anew.
func (w *worker) serveCalls(ctx context.Context, call *handlerCall) {
	for {
		w.makeCall(call)
		select {
		case call = <-w.calls:
		case <-ctx.Done():
			return
		}
	}
}

var errGoexit = errors.New("the handler ended its goroutine")

func (w *worker) makeCall(call *handlerCall) {
	defer close(call.done)
	defer recoverPanic(w.policy.Log, &call.request, &call.err)
	call.err = errGoexit
	call.yield, call.err = w.Handler(call.ctx, &call.response)
}
