package engine

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// drain takes in what the workers have sent so far.
func (l *loop) drain() {
	l.receiveQueued()
	select {
	case q := <-l.queries:
		l.answer(q)
	default:
	}
}

func (l *loop) receiveQueued() {
	for range len(l.events) {
		l.receive(<-l.events)
	}
}

func (l *loop) receive(e event) {
	a := l.attempts.started[e.taskID()]
	switch e := e.(type) {
	case handlingBegins:
		l.next.addHandling(e)
	case commitAwaited:
		l.next.waiters = append(l.next.waiters, e.committed)
		l.next.within(linger)
	case hostReleased:
		l.judge.report(a, frontier.Report{Signal: e.signal})
	case handled:
		l.fail(e.storeErr)
		l.stopFor(e.fatal)
		l.taskEnded(a, e.outcome)
	case fetchFailed:
		l.stopFor(fatalError(e.Result))
		outcome := l.judge.fetchFailed(a, e)
		if state := a.request.State; a.kind == downloadTask && (state == crawl.Failed || state == crawl.Dropped) {
			l.config.Files.Discard(a.request)
		}
		l.taskEnded(a, outcome)
	case cookiesDeleted: // the request is still the worker's, so only the attempt's own copy of its URL may be read
		a.deletedCookies = e.names
		a.deletedSessionCookie = l.policy.Login.Covers(a.url) && l.session.logouts.endsSession(e.names)
	case sessionChecked:
		a.outcome.Cookies = append(a.outcome.Cookies, e.cookies...)
		l.review(a, e.sessionCheck)
	case robotsFetched:
		l.stopFor(fatalError(e.Result))
		l.endOrHandleFailure(a, l.judge.robotsFetched(a, e.Result))
	case failureHandled:
		l.failureHandled(a, e)
	case loginEnded:
		outcome, fatal := l.session.loginEnded(a.request, e)
		l.stopFor(fatal)
		l.end(a, outcome)
	}
}

// fatalError returns the error of a fetch that failed through our own set-up or disk, or else nil.
func fatalError(result fetch.Result) error {
	if result.Err == nil {
		return nil
	}
	return result.Err.Fatal
}

// taskEnded ends an attempt, unless its outcome has to wait for a check of the session.
func (l *loop) taskEnded(a *attempt, o *crawl.Outcome) {
	a.outcome, a.nothingFetched = o, l.pagesUsed == 0
	if kind, needed := l.session.checkFor(a); needed {
		l.startTask(&Task{Request: a.request, kind: kind, canaries: l.session.canaries.copies()})
		return
	}
	l.review(a, sessionCheck{})
}

func (l *loop) review(a *attempt, check sessionCheck) {
	outcome, fatal := l.session.review(a, check)
	l.stopFor(fatal)
	l.endOrHandleFailure(a, outcome)
}

func (l *loop) end(a *attempt, o *crawl.Outcome) {
	l.attempts.end(a, time.Now())
	l.release(a, o)
}

func (l *loop) answer(q query) {
	switch q := q.(type) {
	case beginUnqueued:
		grant := l.unqueued.begin(q.url, q.withCookies)
		l.fail(grant.err)
		q.reply <- grant
	case finishUnqueued:
		q.reply <- l.unqueued.finish(q.slotID, q.report)
	case robotsAllow:
		rules, _, err := l.sites.robotsRules(q.url.Origin(), time.Now())
		l.fail(err)
		q.reply <- rules == nil || rules.Allows(q.url.PathAndQuery())
	}
}

// unqueuedSlots holds the frontier's slots for requests that are in no queue. A worker knows its slot only by a number.
type unqueuedSlots struct {
	frontier *frontier.Frontier
	sites    *sites
	slots    map[int]*frontier.Slot
	lastID   int
}

func (u *unqueuedSlots) begin(url weburl.URL, withCookies bool) (grant unqueuedGrant) {
	if withCookies {
		if grant.jar, grant.err = u.sites.jar(url); grant.err != nil {
			return grant
		}
	}
	var slot *frontier.Slot
	if slot, grant.wait, grant.err = u.frontier.BeginUnqueued(url.Host(), time.Now()); slot != nil {
		u.lastID++
		u.slots[u.lastID], grant.slotID = slot, u.lastID
	}
	return grant
}

func (u *unqueuedSlots) finish(id int, report frontier.Report) frontier.Verdict {
	defer delete(u.slots, id)
	return u.frontier.Finish(u.slots[id], report, time.Now())
}
