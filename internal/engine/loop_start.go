package engine

import (
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch/robots"
)

// takeClaim makes an attempt of a request that a commit has claimed. R is nil if the claim was refused.
func (l *loop) takeClaim(slot *frontier.Slot, r *crawl.Request, now time.Time) {
	if r == nil {
		l.frontier.Cancel(slot, now)
		l.attempts.held--
		return
	}
	if l.frontier.Loading() && mayLeadToSeed(r) {
		l.frontier.HoldUntilLoaded(slot, now)
		l.submit(released(r))
		return
	}
	a, u := &attempt{request: r, slot: slot, claimedAt: now}, targetURL(r)
	allowed := true
	var err error
	if a.jar, err = l.sites.jar(u); err == nil && l.config.Frontier.Robots && l.policy.Overrides.ObeysRobots(r) {
		var rules *robots.Rules
		rules, a.needsRobots, err = l.sites.robotsRules(u.Origin(), now)
		a.originNeverAnswered, allowed = rules == nil, a.needsRobots || rules.Allows(u.PathAndQuery())
	}
	switch {
	case err != nil:
		l.fail(err)
	case !allowed:
		l.frontier.Cancel(slot, now)
		l.submit(dropped(r, "robots.txt disallows it"))
	case l.config.IsolateAfter > 0 && r.Crashes >= l.config.IsolateAfter:
		a.isolated = true
		l.attempts.suspects = append(l.attempts.suspects, a)
	default:
		l.attempts.claimed = append(l.attempts.claimed, a)
	}
}

// startClaimed starts the claimed requests whose hosts are free.
func (l *loop) startClaimed() {
	l.attempts.admitSuspect()
	now := time.Now()
	l.attempts.claimed = slices.DeleteFunc(l.attempts.claimed, func(a *attempt) bool { return l.start(a, now) })
}

// start hands an attempt to a worker, or its request back to the queue. It returns false if the attempt has to wait.
func (l *loop) start(a *attempt, now time.Time) bool {
	r, session := a.request, l.session
	if outcome := session.outcomeUnsent(r); outcome != nil {
		l.frontier.Cancel(a.slot, now)
		l.release(a, outcome)
		return true
	}
	if session.exclusive == nil && session.needsToBeAlone(r) {
		session.exclusive = a
	}
	renders := l.policy.renders(r)
	allBusy, alone := len(l.attempts.started) >= l.config.Concurrency, session.exclusive == a
	begun := frontier.Requeue
	switch {
	case l.stopping || session.exclusive != nil && !alone || allBusy && !alone && now.Sub(a.claimedAt) > reserveSpan:
		l.frontier.Cancel(a.slot, now)
	case allBusy || renders && l.attempts.rendering >= l.config.Renderer.Tabs() || alone && l.attempts.anyPageInFlight():
		return false
	default:
		begun = l.frontier.Begin(a.slot, now)
	}
	switch begun {
	case frontier.HostBusy:
		return false
	case frontier.Requeue:
		l.release(a, released(r))
		return true
	}
	l.dispatch(a, renders)
	return true
}

// dispatch gives a worker the task of an attempt whose slot has begun.
func (l *loop) dispatch(a *attempt, renders bool) {
	r, session := a.request, l.session
	a.session, a.url = session.stamp(a), targetURL(r)
	task := &Task{
		Request: r, jar: a.jar, delay: a.slot.Delay(), baseDelay: a.slot.BaseDelay(), probeHost: a.slot.NeedsProbe(),
		isolated: a.isolated, loginAt: session.retryAt, loginAgain: !session.lastLogin.IsZero(),
	}
	switch {
	case session.needsLogin():
		a.kind = loginTask
		if control := session.control; control != nil {
			task.canaries, task.checks = session.canaries.copies(), control.checks
		}
	case a.needsRobots:
		a.kind = robotsTask
	case r.Download:
		a.kind = downloadTask
	case renders:
		a.kind = renderTask
	}
	task.kind = a.kind
	l.attempts.start(a)
	l.startTask(task)
}

func (l *loop) startTask(t *Task) {
	t.loop, t.policy = l.mailbox, l.policy
	l.pool.start(t)
}

// release submits the outcome of an attempt. If the attempt had the run to itself, nothing else is picked until the outcome
// is committed. So a request that was redirected, or whose slot was spent on a login, is the next to be sent.
func (l *loop) release(a *attempt, o *crawl.Outcome) {
	l.next.endsExclusive = l.next.endsExclusive || l.session.exclusive == a
	l.submit(o)
}
