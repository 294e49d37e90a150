package engine

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// commit makes one transaction of everything that is ready, and reports whether the whole fleet is idle.
func (e *engine) commit() (quiet bool) {
	if e.err != nil {
		return false
	}
	batch, picked, marked := e.batch, e.picked, e.marked
	e.batch, e.picked, e.marked = crawl.Batch{}, nil, nil
	batch.Now, batch.MaxPages, batch.Idle = time.Now(), e.MaxPages, batch.Idle && e.held == 0
	batch.AtCapacity = e.held-len(batch.Outcomes) >= e.Concurrency
	fresh := e.Lease == 0 || batch.Now.Sub(e.committed) < e.Lease/2
	e.committed, e.wasIdle, e.commitBy = batch.Now, batch.Idle, batch.Now.Add(poll)
	batch.Hosts = e.frontier.ChangedHosts(batch.Now)
	receipt, err := e.write(&batch, fresh && len(e.waiting) > 0)
	if err != nil {
		e.fail(err)
		return false
	}
	now := time.Now()
	e.held -= len(batch.Outcomes)
	e.alone = e.alone && e.held > len(e.suspects)
	e.settled, e.nextDue = receipt.PagesUsed, receipt.NextDue
	if len(e.batch.Outcomes)+len(e.batch.Handling) == 0 { // or they came during the commit, and have set their own time
		e.commitBy = now.Add(poll)
	}
	if !e.nextDue.IsZero() {
		e.commitWithin(max(time.Until(e.nextDue), linger))
	}
	e.applyPeerChanges(receipt)
	e.frontier.AddArrivals(receipt.Arrivals, now)
	if receipt.QueueChanged {
		e.frontier.Reset(now)
	}
	for _, done := range marked {
		close(done)
	}
	for _, slot := range picked {
		switch j := (&attempt{request: receipt.Claimed[slot.ID], slot: slot, claimed: now}); {
		case j.request == nil:
			e.frontier.Cancel(slot, now)
			e.held--
		case !e.prepare(j):
		case e.IsolateAfter > 0 && j.request.Crashes >= e.IsolateAfter:
			j.suspect = true
			e.suspects = append(e.suspects, j)
		default:
			e.waiting = append(e.waiting, j)
		}
	}
	return receipt.AllIdle
}

// write commits a batch. If it is to overlap, requests that are already claimed go on
// starting meanwhile, for as long as a commit takes when all is well.
func (e *engine) write(batch *crawl.Batch, overlap bool) (receipt *crawl.CommitResult, err error) {
	const longestOverlap = 50 * time.Millisecond
	if !overlap {
		return e.Store.Commit(batch)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		receipt, err = e.Store.Commit(batch)
	}()
	for {
		select {
		case <-done:
			return receipt, err
		case post := <-e.posts:
			post()
			for range len(e.posts) { // one of them may be a pause
				(<-e.posts)()
			}
			if time.Since(batch.Now) < longestOverlap {
				e.startWaiting()
			}
		}
	}
}

// applyPeerChanges takes in what other workers have brought about.
func (e *engine) applyPeerChanges(receipt *crawl.CommitResult) {
	if receipt.Workers > 1 {
		e.commitWithin(time.Duration(receipt.Workers) * fleetPoll)
	}
	e.frontier.HandOver(receipt.HandedOver)
	e.sites.applyPeerCookies(receipt.Cookies)
	e.session.applyPeerLogins(receipt.Cookies)
	for _, u := range receipt.ScopeAdded {
		e.widen(weburl.URL(u))
	}
}
