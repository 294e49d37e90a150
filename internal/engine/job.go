package engine

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/robots"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// postsPerJob is what a plain request posts, so that none of those waits: a
// mark, the end of its fetch, and its outcome.
const postsPerJob = 3

// attempt is one turn of one request.
type attempt struct {
	request *crawl.Request
	slot    *frontier.Slot
	claimed time.Time
	suspect bool

	jar                 *fetch.Jar
	needsRobots         bool
	originNeverAnswered bool          // its origin has never answered
	delay               time.Duration // owed to the host before any further request
	probeHost           bool
	renders             bool
	session             time.Time // the login that it is sent under
	firstAfterLogin     bool      // no page had come under that login when it was sent
	awaitedLogin        bool
}

func (j *attempt) url() weburl.URL { return weburl.URL(j.request.Target().URL) }

// prepare gathers what a claimed request needs, and reports whether it is still to be sent.
func (e *engine) prepare(j *attempt) bool {
	now := time.Now()
	var err error
	if j.jar, err = e.sites.jar(j.url()); err == nil && e.Frontier.Robots && !e.Check.exempts(j.request) {
		var rules *robots.Rules
		rules, j.needsRobots, err = e.sites.rules(j.url().Origin(), now)
		j.originNeverAnswered = rules == nil
		if !j.needsRobots && !rules.Allows(j.url().PathAndQuery()) {
			e.frontier.Cancel(j.slot, now)
			e.submit(dropped(j.request, "robots.txt disallows it"))
			return false
		}
	}
	e.fail(err)
	return err == nil
}

// start hands a job to a worker or back to the queue, or returns false if it has to wait.
func (e *engine) start(j *attempt, now time.Time) bool {
	answer := frontier.Requeue
	j.renders = e.Renderer != nil && !j.request.Download && e.Renderer.Renders(j.request.Label)
	switch full := e.active >= e.Concurrency || j.renders && e.rendering >= e.Renderer.Tabs(); {
	case e.stopping || e.session.pending || e.active >= e.Concurrency && now.Sub(j.claimed) > reserveSpan:
		e.frontier.Cancel(j.slot, now)
	case full:
		return false
	default:
		answer = e.frontier.Begin(j.slot, now)
	}
	if answer == frontier.SendNow {
		e.active++
	}
	j.delay, j.probeHost = j.slot.Delay(), j.slot.NeedsProbe()
	j.session, j.firstAfterLogin, j.awaitedLogin = e.session.since, e.session.pages == 0, j.request.Reason == awaitsLogin
	switch {
	case answer == frontier.Requeue:
		e.submit(released(j.request))
	case answer == frontier.HostBusy:
		return false
	case e.Login != nil && j.session.IsZero():
		e.session.pending = true
		notBefore := e.session.retryAt
		e.workers.run(func() { e.visitLogin(j, notBefore) })
	case j.needsRobots:
		e.workers.run(func() { e.visitRobots(j) })
	case j.request.Download:
		e.workers.run(func() { e.visitFile(j) })
	case j.renders:
		e.rendering++
		e.workers.run(func() {
			e.visit(j)
			e.post(func() { e.rendering-- })
		})
	default:
		e.workers.run(func() { e.visit(j) })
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
