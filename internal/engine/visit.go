package engine

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch/cache"
)

// visit fetches a page and handles it. It runs in a worker.
func (e *engine) visit(j *attempt) {
	// The user's code may be what kills the process, so the mark goes before any of it.
	early := len(e.Client.Middleware) > 0
	if early {
		e.mark(j)
	}
	result, cached := e.fetchPage(j)
	response := result.Response
	if response == nil || response.Status/100 != 2 {
		e.post(func() { e.end(e.judgeSession(j, e.judge(j, result))) })
		return
	}
	e.post(func() { e.finish(j, frontier.Report{Signal: frontier.Served}) })
	if !early {
		e.mark(j)
	}
	outcome, err := e.read(j, response, cached)
	outcome.Cookies = append(result.Cookies, outcome.Cookies...)
	e.post(func() {
		e.fail(err)
		e.end(e.judgeSession(j, outcome))
	})
}

// read makes the outcome of a 2xx answer. Its error is the store's.
func (e *engine) read(j *attempt, response *crawl.Response, cached *crawl.Cached) (*crawl.Outcome, error) {
	r := j.request
	// A page that keeps refreshing to its own variants is there to be read.
	const mostRefreshes = 5
	if target, ok := extract.Refresh(response); ok && !j.renders && (r.Hop == nil || r.Hop.Count < mostRefreshes) {
		return e.redirect(r, response, target, "", true), nil
	}
	var cookies []crawl.Cookie
	if j.renders && extract.IsHTML(response.Header, response.Body) {
		var instead *crawl.Outcome
		if response, cookies, instead = e.render(j, response); instead != nil {
			instead.Cookies = cookies
			return instead, nil
		}
		cached = nil
	}
	if e.Cache && cached == nil { // before the handler, which is free to change what it is given
		cached = cache.Pack(response)
	}
	outcome, err := e.handle(r, response)
	outcome.Cookies = cookies
	if !outcome.ResetRedirects && !outcome.LoggedOut {
		outcome.Cached = cached
	}
	return outcome, err
}

// mark returns once the store knows that a suspect's handling has begun.
func (e *engine) mark(j *attempt) {
	if !j.suspect {
		return
	}
	done := make(chan struct{})
	e.post(func() {
		e.batch.Handling = append(e.batch.Handling, j.request.ID)
		e.marked = append(e.marked, done)
		e.commitWithin(0)
	})
	select {
	case <-done:
	case <-e.work.Done():
	}
}

// handle runs the handler. Its error is the store's; the handler's own is in the outcome.
func (e *engine) handle(r *crawl.Request, response *crawl.Response) (*crawl.Outcome, error) {
	var yield crawl.Yield
	var err error
	if r.Hop == nil || !r.Hop.Duplicate {
		err = e.protect(r, func() (err error) {
			weight := min(int64(len(response.Body)), parseBudget)
			if err := e.parsing.Acquire(e.work, weight); err != nil {
				return err
			}
			defer e.parsing.Release(weight)
			yield, err = e.Handler(e.work, response)
			return err
		})
	}
	if stored, ok := errors.AsType[*crawl.StoreError](err); ok {
		return released(r), stored
	}
	if err != nil && e.work.Err() != nil {
		return released(r), nil
	}
	r.Status = response.Status
	switch {
	case errors.Is(err, crawl.ErrDrop):
		return dropped(r, err.Error()), nil
	case errors.Is(err, crawl.ErrLoggedOut) && e.Login != nil:
		return turnedAway(r), nil
	case errors.As(err, new(crawl.LimitError)):
		return e.failed(r, crawl.Limit, err.Error(), false), nil
	case err != nil:
		outcome := e.failed(r, crawl.Parse, err.Error(), errors.Is(err, crawl.ErrRetry))
		if r.State == crawl.Pending && r.Hop != nil && r.Method == http.MethodGet {
			// The redirects may be what led to a block page.
			restart(outcome)
		}
		return outcome, nil
	}
	r.State, r.Category, r.Reason = crawl.Done, "", ""
	r.Attempts++
	outcome := &crawl.Outcome{Request: r, Yield: yield}
	e.admit(outcome, response)
	return outcome, nil
}

// protect turns a panic in the user's code into an error.
func (e *engine) protect(r *crawl.Request, f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
			e.Log.Error("the spider panicked", "url", r.Target().URL, "panic", p, "stack", string(debug.Stack()))
		}
	}()
	return f()
}
