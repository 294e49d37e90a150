package engine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/dogged-crawler/dogged/internal/cache"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/frontier"
	"github.com/dogged-crawler/dogged/internal/robots"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// postsPerJob is what a plain request posts, so that none of those waits: a
// mark, the end of its fetch, and its outcome.
const postsPerJob = 3

// job is one turn of one request.
type job struct {
	request *crawl.Request
	slot    *frontier.Slot
	claimed time.Time
	suspect bool

	jar          *fetch.Jar
	needsRobots  bool
	stranger     bool          // its origin has never answered
	delay        time.Duration // owed to the host before any further request
	doubtful     bool
	renders      bool
	session      time.Time // the login that it is sent under
	firstOfIt    bool      // no page had come under that login when it was sent
	awaitedLogin bool
}

func (j *job) url() weburl.URL { return weburl.URL(j.request.Target().URL) }

// prepare gathers what a claimed request needs, and reports whether it is still to be sent.
func (e *engine) prepare(j *job) bool {
	now := time.Now()
	var err error
	if j.jar, err = e.sites.jar(j.url()); err == nil && e.Frontier.Robots && !e.Check.exempts(j.request) {
		var rules *robots.Rules
		rules, j.needsRobots, err = e.sites.rules(j.url().Origin(), now)
		if j.stranger = rules == nil; !j.needsRobots && !rules.Allows(j.url().PathAndQuery()) {
			e.frontier.Cancel(j.slot, now)
			e.submit(dropped(j.request, "robots.txt disallows it"))
			return false
		}
	}
	e.fail(err)
	return err == nil
}

// start hands a job to a worker or back to the queue, or returns false if it has to wait.
func (e *engine) start(j *job, now time.Time) bool {
	answer := frontier.GiveBack
	j.renders = e.Renderer != nil && !j.request.Download && e.Renderer.Renders(j.request.Label)
	switch full := e.active >= e.Concurrency || j.renders && e.rendering >= e.Renderer.Tabs(); {
	case e.stopping || e.session.pending || e.active >= e.Concurrency && now.Sub(j.claimed) > reserveSpan:
		e.frontier.Cancel(j.slot, now)
	case full:
		return false
	default:
		answer = e.frontier.Begin(j.slot, now)
	}
	if answer == frontier.Go {
		e.active++
	}
	j.delay, j.doubtful = j.slot.Delay(), j.slot.Doubtful()
	j.session, j.firstOfIt, j.awaitedLogin = e.session.since, e.session.pages == 0, j.request.Reason == awaitsLogin
	switch {
	case answer == frontier.GiveBack:
		e.submit(released(j.request))
	case answer == frontier.NotYet:
		return false
	case e.Login != nil && j.session.IsZero():
		e.session.pending = true
		notBefore := e.session.retryAt
		e.workers.Go(func() { e.visitLogin(j, notBefore) })
	case j.needsRobots:
		e.workers.Go(func() { e.visitRobots(j) })
	case j.request.Download:
		e.workers.Go(func() { e.visitFile(j) })
	case j.renders:
		e.rendering++
		e.workers.Go(func() {
			e.visit(j)
			e.post(func() { e.rendering-- })
		})
	default:
		e.workers.Go(func() { e.visit(j) })
	}
	return true
}

// end is submit for a job that was started.
func (e *engine) end(o *crawl.Outcome) {
	e.active--
	e.reserve.count(time.Now())
	e.submit(o)
}

// submit puts an outcome in the next transaction.
func (e *engine) submit(o *crawl.Outcome) {
	e.batch.Outcomes = append(e.batch.Outcomes, o)
	if len(e.waiting) > 0 && o.Request.State == crawl.Done {
		e.commitWithin(longLinger)
	} else {
		e.commitWithin(linger)
	}
}

// visit fetches a page and handles it. It runs in a worker.
func (e *engine) visit(j *job) {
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
	e.post(func() { e.frontier.Finish(j.slot, frontier.Report{Answer: frontier.Served}, time.Now()) })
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
func (e *engine) read(j *job, response *crawl.Response, cached *crawl.Cached) (*crawl.Outcome, error) {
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
	if outcome.Cookies = cookies; !outcome.Restart && !outcome.TurnedAway {
		outcome.Cached = cached
	}
	return outcome, err
}

// mark returns once the store knows that a suspect's handling has begun.
func (e *engine) mark(j *job) {
	if !j.suspect {
		return
	}
	done := make(chan struct{})
	e.post(func() {
		e.batch.Marks, e.marked = append(e.batch.Marks, j.request.ID), append(e.marked, done)
		e.commitWithin(0)
	})
	select {
	case <-done:
	case <-e.work.Done():
	}
}

// fetched is the result of a job's call, with what it shows about the host.
type fetched struct {
	fetch.Result
	answer frontier.Answer
}

func answerOf(result fetch.Result) frontier.Answer {
	switch {
	case result.Err != nil:
		return [...]frontier.Answer{
			fetch.Unsent: frontier.Nothing, fetch.Connecting: frontier.Unreachable,
			fetch.Waiting: frontier.Silent, fetch.Reading: frontier.Served,
		}[result.Err.Stage]
	case isRefusal(result.Response):
		return frontier.Refused
	case result.Response.Status >= http.StatusBadGateway && result.Response.Status <= http.StatusGatewayTimeout:
		return frontier.Silent
	}
	return frontier.Served
}

// fetch makes a call. If a host has gone silent, it also asks for robots.txt,
// to tell bad pages from an outage.
func (e *engine) fetch(j *job, call fetch.Call) fetched {
	result := e.call(call)
	f := fetched{result, answerOf(result)}
	if f.answer == frontier.Silent && j.doubtful && e.pace(j) {
		if f.answer = frontier.Unreachable; answerOf(e.call(fetch.Call{Request: robotsRequest(j), Prefix: 1})) == frontier.Served {
			f.answer = frontier.Served
		}
	}
	return f
}

// pace waits out the host's delay, and reports whether the run still wants the job.
func (e *engine) pace(j *job) bool { return sleep(e.work, j.delay) }

func (e *engine) call(call fetch.Call) fetch.Result { return e.callWithin(e.work, call) }

func (e *engine) callWithin(ctx context.Context, call fetch.Call) (result fetch.Result) {
	if err := e.protect(call.Request, func() error { result = e.Client.Do(ctx, call); return nil }); err != nil {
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
		if r.State == crawl.Pending && r.Hop != nil && r.Method == http.MethodGet { // the redirects may be what led to a block page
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
