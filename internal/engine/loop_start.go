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
	a, u := &attempt{request: r, slot: slot, claimedAt: now}, targetURL(r)
	allowed := true
	var err error
	if a.jar, err = l.sites.jar(u); err == nil && l.config.Frontier.Robots && l.policy.Overrides.ObeysRobots(r) {
		var rules *robots.Rules
		rules, a.needsRobots, err = l.sites.rules(u.Origin(), now)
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
	r, renderer := a.request, l.config.Renderer
	renders := renderer != nil && !r.Download && renderer.Renders(r.Label)
	allBusy := len(l.attempts.started) >= l.config.Concurrency
	begun := frontier.Requeue
	switch {
	case l.stopping || l.session.loggingIn || allBusy && now.Sub(a.claimedAt) > reserveSpan:
		l.frontier.Cancel(a.slot, now)
	case allBusy || renders && l.attempts.rendering >= renderer.Tabs():
		return false
	default:
		begun = l.frontier.Begin(a.slot, now)
	}
	switch begun {
	case frontier.HostBusy:
		return false
	case frontier.Requeue:
		l.submit(released(r))
		return true
	}

	a.session = l.session.stamp(r)
	switch {
	case l.session.needsLogin():
		a.kind, l.session.loggingIn = loginTask, true
	case a.needsRobots:
		a.kind = robotsTask
	case r.Download:
		a.kind = downloadTask
	case renders:
		a.kind = renderTask
	}
	l.attempts.start(a)
	l.pool.start(&Task{
		Request: r, kind: a.kind, jar: a.jar, delay: a.slot.Delay(), probeHost: a.slot.NeedsProbe(),
		isolated: a.isolated, loginAt: l.session.retryAt, loop: l.mailbox, policy: l.policy,
	})
	return true
}
