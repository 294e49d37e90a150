package store

import (
	"maps"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Commit stores each outcome whole or not at all, and takes the claims, in one
// synced transaction. It skips an outcome whose claim this run does not hold, so
// a page cannot be written twice. If others have taken over from this run, it
// stores nothing and returns [crawl.ErrLeaseLost].
func (c *runner) Commit(b *crawl.Batch) (*crawl.CommitResult, error) {
	var m *commit
	mode := driver.Write
	if b.Seeds != nil {
		mode = driver.BulkWrite
	}
	err := c.change(mode, b.Now, func(t *tx) {
		m = &commit{tx: t, batch: b, memory: c.memory, rows: map[int64]*requestRow{}, claimable: map[int64]*crawl.Request{}}
		m.memory.hasTotal = maps.Clone(m.memory.hasTotal) // the transaction may yet be rolled back
		m.prefetch()
	}, func(*tx) { m.apply() })
	if err != nil {
		return nil, err
	}
	c.memory = m.memory
	return &m.result, nil
}

// runMemory is what a run remembers from one commit to the next.
type runMemory struct {
	changeCounters
	win   int64 // the window cannot change while the run lives
	began time.Time
	balanceTimes
	hasTotal   map[string]bool // the types of item for which this run has stored a total
	growth     *weburl.Growth
	wasDrained bool
}

// WasDrained reports whether nothing was left when this run was last told that it may end.
func (c *runner) WasDrained() bool { return c.memory.wasDrained }

// commit is the transaction of one batch.
type commit struct {
	*tx
	batch  *crawl.Batch
	memory runMemory
	result crawl.CommitResult

	// These are prefetched.
	before    crawl.Status // has only the counts
	rows      map[int64]*requestRow
	claimable map[int64]*crawl.Request
	due       []dueRequest
	balancer  *balancer // nil unless the store is shared
}

func (m *commit) prefetch() {
	b, win := m.batch, m.memory.win
	hosts := mapSlice(b.Hosts, func(h crawl.Host) string { return h.Name })
	var links []*crawl.Request
	for _, o := range b.Outcomes {
		hosts = append(hosts, o.Request.Host)
		if links = append(links, o.Links...); o.Successor != nil {
			links = append(links, o.Successor)
		}
		m.requests.prefetchKeys(win, o.Visited)
		if hop := o.Request.Hop; hop != nil {
			m.requests.prefetchKeys(win, []crawl.Key{hop.Key})
		}
	}
	m.hosts.prefetch(hosts)
	m.requests.prefetchLinks(win, links)
	m.items.prefetchOutcomes(win, b.Outcomes)
	m.responses.prefetch(b.Outcomes)
	m.state.prefetchCounters(b.Outcomes)
	readCountsLater(m.Conn, &m.before, win)
	m.requests.prefetchDue(win, &m.due)
	if len(b.Outcomes) > 0 {
		m.SQL("SELECT id, rank, place, run, win, handled, state, category, status FROM requests WHERE id = ANY(?1)").
			Int64s(mapSlice(b.Outcomes, func(o *crawl.Outcome) int64 { return o.Request.ID })).Later(func(r *sqldb.Row) {
			row := &requestRow{
				scanQueueEntry(r), r.Int64(), r.Int64(), r.Bool(), crawl.State(r.Int()), crawl.Category(r.Text()), r.Int(),
			}
			m.rows[row.ID] = row
		})
	}
	if len(b.Claims) > 0 {
		m.SQL(selectRequest + "WHERE r.id = ANY(?1) AND r.win + 0 = ?2").Int64s(b.Claims).Int64(win).Later(func(row *sqldb.Row) {
			if r := scanRequest(row); r.State == crawl.Pending && r.NotBefore.IsZero() {
				m.claimable[r.ID] = r
			}
		})
	}
	if m.shared() {
		m.balancer = &balancer{tx: m.tx, batch: b, times: &m.memory.balanceTimes}
		m.balancer.prefetch()
	}
}

func (m *commit) apply() {
	b, result, me := m.batch, &m.result, m.workers.get(m.run)
	m.readPeerChanges()
	for _, host := range b.Hosts {
		m.hosts.update(host)
	}
	for _, o := range b.Outcomes {
		m.applyOutcome(o)
	}
	if len(b.Starts) > 0 {
		m.requests.insertSeeds(b.Starts)
	}
	m.Fail(m.state.apply(b.State, false))
	if b.Seeds != nil {
		m.addSeeds(b.Seeds)
	}
	result.SeedLimit = m.seeding.limit()
	for _, cookie := range b.Cookies {
		saveCookie(m.txContext, cookie)
	}
	isReplay := len(b.Outcomes) > 0 && b.Outcomes[0].Replayed // a replay may have yet to reach an original
	if m.left() == 0 && !m.seeding.underWay() && !isReplay {
		m.requeueCopiesWithoutOriginal()
	}
	m.tidyCookies()
	m.claim()
	for _, id := range b.Handling {
		m.SQL("UPDATE requests SET marked_by = run WHERE id = ? AND run = ?").Int64(id).Int64(m.run).Exec()
	}
	m.requests.promote(m.due)
	me.inFlight += m.counts.change(crawl.InFlight)
	me.done += m.counts.change(crawl.Done)
	m.recordActivity()
	if m.balancer != nil {
		result.HandedOver = m.balancer.step()
		result.Workers = len(m.workers.all)
	}
	result.Arrivals, result.NextDue, result.PagesUsed = m.hosts.ourArrivals(), m.requests.nextDue, m.pagesUsed()-me.inFlight
	result.QueueChanged = result.QueueChanged || m.sweeps != m.memory.sweeps
	result.Before, m.memory.changeCounters = m.before, m.changeCounters
	m.updateIdleness(me)
}

// readPeerChanges passes on what other workers have changed of the things that a run keeps in memory.
func (m *commit) readPeerChanges() {
	if m.sweeps != m.memory.sweeps {
		m.result.Unpaused = m.hosts.takeUnpaused()
	}
	if m.scopeChanges != m.memory.scopeChanges {
		m.result.ScopeAdded = readAddedScope(m.Conn)
	}
	if m.cookies != m.memory.cookies {
		m.result.Cookies = cookiesSince(m.txContext, m.memory.cookies)
	}
}

// left is how many of the window's requests are pending or in flight.
func (m *commit) left() int64 {
	return m.before.Requests.Left() + m.counts.change(crawl.Pending, crawl.InFlight)
}

// pagesUsed is how many of the window's requests count towards the page limit: those that are done, failed or in flight.
func (m *commit) pagesUsed() int64 {
	q := m.before.Requests
	return q.Done + q.Failed + q.InFlight + m.counts.change(crawl.Done, crawl.Failed, crawl.InFlight)
}

// claim takes those of the batch's claims that are still pending, at hosts that are still this run's.
func (m *commit) claim() {
	m.result.Claimed = make(map[int64]*crawl.Request, len(m.claimable))
	var ids []int64
	for _, id := range m.batch.Claims {
		r := m.claimable[id]
		if r == nil || m.result.Claimed[id] != nil {
			continue
		}
		h := m.hosts.get(r.Host)
		if !m.hosts.isOurs(h) || h.successor != 0 {
			continue
		}
		if limit := m.batch.MaxPages; limit > 0 && m.pagesUsed() >= limit {
			m.result.QueueChanged = true // the request stays pending, so the run must read the queue again to find it
			break
		}
		m.counts.add(crawl.Pending.String(), -1)
		m.counts.add(crawl.InFlight.String(), 1)
		if known := m.requests.byKey[r.Key]; known != nil { // this batch may have found a shorter route to it
			r.Depth = known.depth
		}
		if r.Hop != nil {
			_, r.Hop.Duplicate = m.requests.finalKey(r)
		}
		r.State, h.dirty = crawl.InFlight, true
		m.result.Claimed[id] = r
		ids = append(ids, id)
	}
	if len(ids) > 0 {
		m.SQL("UPDATE requests SET state = :in_flight, run = ?2 WHERE id = ANY(?1)").Int64s(ids).Int64(m.run).Exec()
	}
}

// updateIdleness says whether the run may end. While requests are left, it may only if every worker is idle.
// That cannot be out of date, because a transaction that gives a worker a request also marks it as working.
func (m *commit) updateIdleness(me *worker) {
	if me.state == closing {
		return
	}
	result := &m.result
	me.state = working
	if m.batch.Idle && len(result.Arrivals) == 0 && !result.QueueChanged && len(result.HandedOver) == 0 {
		me.state = idle
	}
	result.AllIdle = me.state == idle && (m.left() == 0 && !m.seeding.underWay() || !m.workers.anyWorking())
	if result.AllIdle {
		m.memory.wasDrained = m.left() == 0
	}
}
