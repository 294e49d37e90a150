package engine

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/frontier"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// postsPerJob is the most that a worker posts, so that none ever blocks: a
// mark, the end of its fetch, and its outcome.
const postsPerJob = 3

// job is one turn of one request.
type job struct {
	request *crawl.Request
	slot    *frontier.Slot
	suspect bool

	jar      *fetch.Jar
	delay    time.Duration // owed to the host before any further request
	doubtful bool
}

func (j *job) url() weburl.URL { return weburl.URL(j.request.Target().URL) }

// start hands a claimed request to a worker, unless it can be settled here.
func (e *engine) start(j *job) {
	now := time.Now()
	work := e.visit
	if e.Frontier.Robots && !e.stopping {
		rules, err := e.sites.rules(j.url().Origin(), now)
		e.fail(err)
		switch {
		case rules == nil:
			work = e.visitRobots
		case !rules.Allows(j.url().PathAndQuery()):
			e.frontier.Cancel(j.slot, now)
			e.submit(dropped(j.request, "robots.txt disallows it"))
			return
		}
	}
	jar, err := e.sites.jar(j.url())
	if e.fail(err); e.stopping || e.err != nil {
		e.frontier.Cancel(j.slot, now)
		e.submit(released(j.request))
		return
	}
	if !e.frontier.Begin(j.slot, now) {
		e.submit(released(j.request))
		return
	}
	j.jar, j.delay, j.doubtful = jar, j.slot.Delay(), j.slot.Doubtful()
	e.workers.Go(func() { work(j) })
}

// submit puts an outcome in the next transaction.
func (e *engine) submit(o *crawl.Outcome) { e.batch.Outcomes = append(e.batch.Outcomes, o) }

// visit fetches a page and handles it. It runs in a worker.
func (e *engine) visit(j *job) {
	// The user's code may be what kills the process, so the mark goes before any of it.
	early := len(e.Client.Middleware) > 0
	if early {
		e.mark(j)
	}
	result := e.fetch(j, fetch.Call{Request: j.request, Jar: j.jar, Wanted: e.Wanted})
	response := result.Response
	if response == nil || response.Status/100 != 2 {
		e.posts <- func() { e.submit(e.judge(j, result)) }
		return
	}
	e.posts <- func() { e.frontier.Finish(j.slot, frontier.Report{Answer: frontier.Served}, time.Now()) }
	if !early {
		e.mark(j)
	}
	var outcome *crawl.Outcome
	var err error
	if target, ok := extract.Refresh(response); ok {
		outcome = e.redirect(j.request, response, target, true)
	} else {
		outcome, err = e.handle(j.request, response)
	}
	outcome.Cookies = result.Cookies
	e.posts <- func() {
		e.fail(err)
		e.submit(outcome)
	}
}

// mark returns once the store knows that a suspect's handling has begun.
func (e *engine) mark(j *job) {
	if !j.suspect {
		return
	}
	done := make(chan struct{})
	e.posts <- func() { e.batch.Marks, e.marked = append(e.batch.Marks, j.request.ID), append(e.marked, done) }
	select {
	case <-done:
	case <-e.work.Done():
	}
}

// fetch makes a call. If a host has gone silent, it also asks for robots.txt,
// to tell a bad page from an outage.
func (e *engine) fetch(j *job, call fetch.Call) fetch.Result {
	result := e.call(call)
	if result.Err != nil && result.Err.Stage == fetch.Waiting && j.doubtful && e.pace(j) {
		witness := e.call(fetch.Call{Request: robotsRequest(j), Prefix: 1})
		if witness.Err != nil && witness.Err.Stage != fetch.Reading {
			result.Err.Stage = fetch.Connecting
		} else {
			result.Err.Stage = fetch.Reading
		}
	}
	return result
}

// pace waits out the host's delay, and reports whether the run still wants the job.
func (e *engine) pace(j *job) bool {
	select {
	case <-time.After(j.delay):
		return true
	case <-e.work.Done():
		return false
	}
}

func (e *engine) call(call fetch.Call) (result fetch.Result) {
	if err := e.protect(call.Request, func() error { result = e.Client.Do(e.work, call); return nil }); err != nil {
		result.Err = &fetch.Error{Category: crawl.Parse, Reason: err.Error()}
	}
	return result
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

// handle runs the handler. Its error is the store's; the handler's own is in the outcome.
func (e *engine) handle(r *crawl.Request, response *crawl.Response) (*crawl.Outcome, error) {
	var yield crawl.Yield
	var err error
	if r.Hop == nil || !r.Hop.Owned {
		err = e.protect(r, func() (err error) {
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
	case err != nil:
		return e.failed(r, crawl.Parse, err.Error(), errors.Is(err, crawl.ErrRetry)), nil
	}
	r.State, r.Category, r.Reason = crawl.Done, "", ""
	r.Attempts++
	outcome := &crawl.Outcome{Request: r, Yield: yield}
	e.admit(outcome, response)
	return outcome, nil
}
