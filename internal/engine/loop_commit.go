package engine

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// nextCommit is the transaction that the loop is putting together.
type nextCommit struct {
	batch crawl.Batch
	// slots are those of the batch's claims, and waiters are closed when it is on disk.
	slots   []*frontier.Slot
	waiters []chan struct{}
	// endsExclusive says that the batch has the outcome of the session's exclusive attempt.
	endsExclusive bool
	// deadline is when it is to be committed at the latest.
	deadline time.Time

	// These describe the transaction before this one.
	lastBegan   time.Time
	lastWasIdle bool
}

// within brings the deadline forward, if need be, to d from now.
func (n *nextCommit) within(d time.Duration) {
	if by := time.Now().Add(d); by.Before(n.deadline) {
		n.deadline = by
	}
}

func (n *nextCommit) addClaim(slot *frontier.Slot) {
	n.slots = append(n.slots, slot)
	n.batch.Claims = append(n.batch.Claims, slot.ID)
	n.within(linger)
}

func (n *nextCommit) addHandling(e handlingBegins) {
	n.batch.Handling = append(n.batch.Handling, e.taskID())
	n.waiters = append(n.waiters, e.committed)
	n.within(0)
}

// submit puts an outcome in the next transaction.
func (l *loop) submit(o *crawl.Outcome) {
	l.next.batch.Outcomes = append(l.next.batch.Outcomes, o)
	if len(l.attempts.claimed) > 0 && o.Request.State == crawl.Done {
		l.next.within(longLinger)
	} else {
		l.next.within(linger)
	}
}

// commit makes one transaction of everything that is ready, and reports whether the whole fleet is idle.
func (l *loop) commit() (allIdle bool) {
	if l.storeErr != nil {
		return false
	}
	this, batch := l.next, l.next.batch
	batch.Now, batch.MaxPages, batch.Idle = time.Now(), l.config.MaxPages, batch.Idle && l.attempts.held == 0
	batch.AtCapacity = l.attempts.held-len(batch.Outcomes) >= l.config.Concurrency
	batch.Hosts = l.frontier.ChangedHosts(batch.Now)
	l.next = nextCommit{deadline: batch.Now.Add(pollInterval), lastBegan: batch.Now, lastWasIdle: batch.Idle}

	claimsAreSafe := l.config.Lease == 0 || batch.Now.Sub(this.lastBegan) < l.config.Lease/2
	result, err := l.write(&batch, claimsAreSafe && len(l.attempts.claimed) > 0)
	if err != nil {
		l.fail(err)
		return false
	}

	now := time.Now()
	l.attempts.committed(len(batch.Outcomes))
	if batch.Seeds != nil {
		l.seeds.committed(batch.Now, now)
	}
	if this.endsExclusive {
		l.session.exclusive = nil
	}
	l.pagesUsed, l.nextDue = result.PagesUsed, result.NextDue
	if len(l.next.batch.Outcomes)+len(l.next.waiters) == 0 { // any that came during the commit have set a deadline
		l.next.deadline = now.Add(pollInterval)
	}
	if !l.nextDue.IsZero() {
		l.next.within(max(time.Until(l.nextDue), linger))
	}
	l.applyPeerChanges(result)
	l.frontier.AddArrivals(result.Arrivals, now)
	if result.QueueChanged {
		l.frontier.Unpause(result.Unpaused, now)
		if l.config.Pacer != nil {
			l.config.Pacer.Unpause(result.Unpaused)
		}
		l.frontier.Reset(now)
		l.sites.robots.Purge() // after an unpause, robots.txt must be read from the store again
	}
	l.frontier.SetSeedLimit(result.SeedLimit, now)
	for _, waiter := range this.waiters {
		close(waiter)
	}
	for _, slot := range this.slots {
		l.takeClaim(slot, result.Claimed[slot.ID], now)
	}
	return result.AllIdle
}

// write commits a batch. With overlap, requests that are already claimed go on starting meanwhile, so that a sync
// holds up no fetch. They do so only for as long as a commit takes when all is well.
func (l *loop) write(batch *crawl.Batch, overlap bool) (result *crawl.CommitResult, err error) {
	const maxOverlap = 50 * time.Millisecond
	if !overlap {
		return l.config.Store.Commit(batch)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = l.config.Store.Commit(batch)
	}()
	for {
		select {
		case <-done:
			return result, err
		case e := <-l.events:
			l.receive(e)
			l.receiveQueued() // any of them may pause a host, so they all come before the next start
			if time.Since(batch.Now) < maxOverlap {
				l.startClaimed()
			}
		}
	}
}

// applyPeerChanges takes in what the other workers of a fleet have changed.
func (l *loop) applyPeerChanges(result *crawl.CommitResult) {
	if result.Workers > 1 {
		l.next.within(time.Duration(result.Workers) * fleetPollInterval)
	}
	l.frontier.HandOver(result.HandedOver)
	l.sites.applyPeerCookies(result.Cookies)
	l.session.applyStored(result.Cookies)
	for _, u := range result.ScopeAdded {
		l.policy.addToScope(weburl.URL(u))
	}
}
