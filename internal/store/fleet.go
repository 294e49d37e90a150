package store

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// A host belongs to one worker, which alone claims its requests, so that its
// limits hold across the fleet. It passes to another only when that worker has
// nothing in flight there, or is over.

const (
	// checkPeersEvery is how often a worker looks for dead or idle fellows, and evenEvery how often it evens out the hosts.
	checkPeersEvery = 50 * time.Millisecond
	rebalanceEvery  = time.Second
	// enoughHosts is a number of hosts with work past which a worker needs no more.
	enoughHosts = 2000
	// maxMovedHosts is how many hosts one transaction moves.
	maxMovedHosts = 500
)

// readFleet reads the hosts that are on the move, and takes in this run's news.
func (m *commit) readFleet() {
	m.SQL(selectHost + "WHERE heir > 0 AND " + inCrawl("heir")).Later(func(r *sqldb.Row) { m.moving = append(m.moving, m.keep(r)) })
	m.SQL(selectHost + "WHERE run = ? AND news_place > 0 LIMIT ?").Int64(m.run).Int(maxMovedHosts).Later(func(r *sqldb.Row) {
		h := m.keep(r)
		m.arrivals[h], h.newHead, h.dirty = h.newHead, crawl.QueueEntry{}, true
	})
}

// applyPeerChanges passes on what other workers have changed that this one keeps in memory.
func (m *commit) applyPeerChanges() {
	if m.scopeChanges != m.seen.scopeChanges {
		m.receipt.ScopeAdded = m.widened()
	}
	if m.cookies != m.seen.cookies {
		m.receipt.Cookies = m.cookiesAfter(m.seen.cookies)
	}
}

// share does this worker's part in spreading the hosts over the fleet.
func (m *commit) share() {
	me := m.worker(m.run)
	if m.batch.Final {
		me.state, me.hosts = closing, 0
	}
	for _, h := range m.moving {
		if m.ours(h) && !m.inFlightAt(h) {
			m.hand(h, m.worker(h.successor))
		}
	}
	if m.batch.Idle || m.batch.Final || m.now.Sub(m.seen.balanced).Abs() >= checkPeersEvery {
		m.seen.balanced = m.now
		m.takeOver(m.lapsedOthers())
		m.balance(me)
	}
	m.receipt.Workers = len(m.workers)
}

func (t *tx) inFlightAt(h *host) bool {
	return t.SQL("SELECT id FROM requests WHERE state = :in_flight AND run = ? AND host = ? LIMIT 1").
		Int64(t.run).Int64(h.id).Number() != 0
}

// assign gives a host that has no worker to the one with the fewest. If there is none, the next to begin takes it.
func (t *tx) assign(h *host) {
	if w := t.leastLoaded(nil); w != nil {
		t.hand(h, w)
	}
}

// hand makes w the host's worker, unless it is over or about to be.
func (t *tx) hand(h *host, w *worker) {
	h.run, h.successor, h.newHead, h.dirty = t.BaseID, 0, crawl.QueueEntry{}, true
	delete(t.arrivals, h)
	switch {
	case w == nil || w.state == closing:
		t.assign(h)
	case h.head.Position == 0:
		h.run = w.run
	default:
		h.run = w.run
		w.hosts++
		t.tell(h, h.head)
	}
}

// leastLoaded prefers this run among equals, since it need not be told.
func (t *tx) leastLoaded(coming map[int64]int64) (least *worker) {
	load := func(w *worker) int64 { return w.hosts + coming[w.run] }
	for _, w := range t.workers {
		if w.state != closing && (least == nil || load(w) < load(least) || load(w) == load(least) && w.run == t.run) {
			least = w
		}
	}
	return least
}

const selectWaiting = selectHost + "WHERE run BETWEEN ?1 AND ?2 AND rank IS NOT NULL ORDER BY run, rank, turn, id LIMIT ?3"

// balance finds workers for the hosts that have none, and starts to pass on this one's surplus.
func (m *commit) balance(me *worker) {
	m.saveHosts()
	if me.state != closing {
		m.SQL("SELECT count(*) FROM (SELECT 1 FROM hosts WHERE run = ? AND rank IS NOT NULL LIMIT ?) AS waiting").
			Int64(m.run).Int(enoughHosts).Later(func(r *sqldb.Row) { me.hosts = r.Int64() })
	}
	for _, h := range m.orphans() {
		m.assign(h)
	}
	coming := map[int64]int64{}
	for _, h := range m.moving {
		if h.successor != 0 {
			coming[h.successor]++
			coming[h.run]--
		}
	}
	evening := m.now.Sub(m.seen.evened).Abs() >= rebalanceEvery
	if evening {
		m.seen.evened = m.now
	}
	surplus := func() *worker {
		least := m.leastLoaded(coming)
		if least == nil {
			return nil
		}
		// A host stands still while it moves. So it goes at once only from a worker that has
		// more than it can do to one that has less, and otherwise now and then, to even out a large difference.
		mine, theirs := me.hosts+coming[me.run], least.hosts+coming[least.run]
		if m.batch.AtCapacity && mine > theirs+1 && least.inFlight < me.inFlight || evening && mine > 3*theirs/2+1 {
			return least
		}
		return nil
	}
	if surplus() == nil {
		return
	}
	var waiting []*host
	m.SQL(selectWaiting).Int64(m.run).Int64(m.run).Int(maxMovedHosts).Each(func(r *sqldb.Row) { waiting = append(waiting, m.keep(r)) })
	for _, h := range waiting {
		if heir := surplus(); heir != nil && m.ours(h) && h.successor == 0 {
			h.successor, h.newHead, h.dirty = heir.run, crawl.QueueEntry{}, true
			coming[heir.run]++
			coming[me.run]--
			m.receipt.HandedOver = append(m.receipt.HandedOver, h.Name)
		}
	}
}

// orphans returns some hosts that have work and no worker: those whose runs lie in the gaps between the workers'.
func (t *tx) orphans() (hosts []*host) {
	from := t.BaseID
	gap := func(to int64) {
		if from <= to {
			t.SQL(selectWaiting).Int64(from).Int64(to).Int(maxMovedHosts).Later(func(r *sqldb.Row) { hosts = append(hosts, t.keep(r)) })
		}
	}
	for _, w := range t.workers {
		if w.state != closing {
			gap(w.run - 1)
			from = w.run + 1
		}
	}
	gap(t.BaseID + driver.IDsPerCrawl - 1)
	t.Wait()
	return hosts
}

// judgeQuiet says whether the run may end. While requests are left, that takes
// every worker to be idle, and whoever gives one a request ends its idleness in the same transaction.
func (m *commit) judgeQuiet() {
	me, r := m.worker(m.run), &m.receipt
	if me.state == closing {
		return
	}
	me.state = working
	if m.batch.Idle && len(r.Arrivals) == 0 && !r.QueueChanged && len(r.HandedOver) == 0 {
		me.state = idle
	}
	left := m.before.Requests.Left() + m.counts[crawl.Pending.String()] + m.counts[crawl.InFlight.String()]
	r.AllIdle = me.state == idle && (left == 0 || !m.anyWorking())
}
