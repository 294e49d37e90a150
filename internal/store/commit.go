package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// Commit stores each outcome whole or not at all, and takes the claims, in one
// synced transaction. It skips an outcome whose claim this run does not hold, so
// a page cannot be written twice. If others have taken over from this run, it
// stores nothing and returns [crawl.ErrLeaseLost].
func (c *Crawl) Commit(b *crawl.Batch) (*crawl.CommitResult, error) {
	var m *commit
	err := c.change(driver.Write, b.Now, func(t *tx) {
		m = &commit{tx: t, batch: b, rows: map[int64]*requestRow{}, wanted: map[int64]*crawl.Request{}}
		m.readAhead()
	}, func(*tx) { m.do() })
	if err != nil {
		return nil, err
	}
	c.memory = m.seen
	return &m.receipt, nil
}

// commit is the transaction of one batch.
type commit struct {
	*tx
	batch   *crawl.Batch
	receipt crawl.CommitResult

	before crawl.Status // the counts
	rows   map[int64]*requestRow
	wanted map[int64]*crawl.Request // those of the claims that can be had
	due    []dueRequest
	moving []*host // between any two workers
}

func (m *commit) readAhead() {
	m.remember()
	b, win := m.batch, m.seen.win
	hosts := mapSlice(b.Hosts, func(h crawl.Host) string { return h.Name })
	var links []*crawl.Request
	for _, o := range b.Outcomes {
		hosts = append(hosts, o.Request.Host)
		links = append(links, o.Links...)
		if hop := o.Request.Hop; hop != nil {
			m.readKeys(win, []crawl.Key{hop.Key})
		}
	}
	m.readHosts(hosts)
	m.readLinks(win, links)
	m.readObservations(win, b.Outcomes)
	m.readResponses(b.Outcomes)
	m.readCounters(b.Outcomes)
	m.readCounts(&m.before, win)
	m.readDue(win, &m.due)
	if len(b.Outcomes) > 0 {
		m.SQL("SELECT id, rank, place, run, win, handled, state, category, status FROM requests WHERE id = ANY(?1)").
			Int64s(mapSlice(b.Outcomes, func(o *crawl.Outcome) int64 { return o.Request.ID })).Later(func(r *sqldb.Row) {
			s := &requestRow{scanQueueEntry(r), r.Int64(), r.Int64(), r.Bool(), crawl.State(r.Int()), crawl.Category(r.Text()), r.Int()}
			m.rows[s.ID] = s
		})
	}
	if len(b.Claims) > 0 {
		m.SQL(selectRequest + "WHERE r.id = ANY(?1) AND r.win + 0 = ?2").Int64s(b.Claims).Int64(win).Later(func(row *sqldb.Row) {
			if r := scanRequest(row); r.State == crawl.Pending && r.NotBefore.IsZero() {
				m.wanted[r.ID] = r
			}
		})
	}
	if m.owner.db.Shared {
		m.readFleet()
	}
}

func (m *commit) do() {
	b, me := m.batch, m.worker(m.run)
	m.applyPeerChanges()
	for _, host := range b.Hosts {
		m.learn(host)
	}
	for _, o := range b.Outcomes {
		m.apply(o)
	}
	m.claim()
	for _, id := range b.Handling {
		m.SQL("UPDATE requests SET marked_by = run WHERE id = ? AND run = ?").Int64(id).Int64(m.run).Exec()
	}
	m.promote(m.due)
	me.inFlight += m.counts[crawl.InFlight.String()]
	me.done += m.counts[crawl.Done.String()]
	if m.owner.db.Shared {
		m.share()
	}
	r := &m.receipt
	for h, first := range m.arrivals {
		h.Priority = h.head.Priority
		if m.ours(h) && h.successor == 0 {
			r.Arrivals = append(r.Arrivals, crawl.Arrival{Host: h.Host, First: first})
		}
	}
	r.NextDue, r.PagesUsed = m.nextDue, m.taken()-me.inFlight
	r.QueueChanged = r.QueueChanged || m.sweeps != m.seen.sweeps
	m.seen.changeCounters = m.changeCounters
	m.judgeQuiet()
}
