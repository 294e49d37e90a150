package store

import (
	"encoding/json"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// Commit stores each outcome whole or not at all, and takes the claims, in one
// synced transaction. It skips an outcome whose claim this run does not hold, so
// a page cannot be written twice. If others have taken over from this run, it
// stores nothing and returns [crawl.ErrLeaseLost].
func (c *Crawl) Commit(b *crawl.Batch) (*crawl.Receipt, error) {
	var m *commit
	err := c.change(driver.Write, b.Now, func(t *tx) {
		m = &commit{tx: t, batch: b, rows: map[int64]*standing{}, wanted: map[int64]*crawl.Request{}}
		m.readAhead()
	}, func(*tx) { m.do() })
	if err != nil {
		return nil, err
	}
	c.seen = m.seen
	return &m.receipt, nil
}

// commit is the transaction of one batch.
type commit struct {
	*tx
	batch   *crawl.Batch
	receipt crawl.Receipt

	before crawl.Status // the counts
	rows   map[int64]*standing
	wanted map[int64]*crawl.Request // those of the claims that can be had
	due    []due
	moving []*host // between any two workers
}

// standing is how the store has the request of an outcome.
type standing struct {
	crawl.Ticket
	run, win int64
	handled  bool
	state    crawl.State
	category crawl.Category
	status   int
}

func (m *commit) readAhead() {
	m.remember()
	b, win := m.batch, m.seen.win
	hosts := mapped(b.Hosts, func(h crawl.Host) string { return h.Name })
	var links []*crawl.Request
	for _, o := range b.Outcomes {
		hosts, links = append(hosts, o.Request.Host), append(links, o.Links...)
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
		m.sql("SELECT id, rank, place, run, win, handled, state, category, status FROM requests WHERE id = ANY(?1)").
			int64s(mapped(b.Outcomes, func(o *crawl.Outcome) int64 { return o.Request.ID })).later(func(r *row) {
			s := &standing{scanTicket(r), r.int64(), r.int64(), r.bool(), crawl.State(r.int()), crawl.Category(r.text()), r.int()}
			m.rows[s.ID] = s
		})
	}
	if len(b.Claims) > 0 {
		m.sql(selectRequest + "WHERE r.id = ANY(?1) AND r.win + 0 = ?2").int64s(b.Claims).int64(win).later(func(row *row) {
			if r := scanRequest(row); r.State == crawl.Pending && r.NotBefore.IsZero() {
				m.wanted[r.ID] = r
			}
		})
	}
	if m.owner.shared {
		m.readFleet()
	}
}

func (m *commit) do() {
	b, me := m.batch, m.worker(m.run)
	m.hear()
	for _, host := range b.Hosts {
		m.learn(host)
	}
	for _, o := range b.Outcomes {
		m.apply(o)
	}
	m.claim()
	for _, id := range b.Marks {
		m.sql("UPDATE requests SET marked_by = run WHERE id = ? AND run = ?").int64(id).int64(m.run).exec()
	}
	m.promote(m.due)
	me.inFlight += m.counts[crawl.InFlight.String()]
	me.done += m.counts[crawl.Done.String()]
	if m.owner.shared {
		m.share()
	}
	r := &m.receipt
	for h, first := range m.arrivals {
		if h.Priority = h.head.Priority; m.ours(h) && h.heir == 0 {
			r.Arrivals = append(r.Arrivals, crawl.Arrival{Host: h.Host, First: first})
		}
	}
	r.NextDue, r.Settled = m.nextDue, m.taken()-me.inFlight
	r.Swept = r.Swept || m.sweeps != m.seen.sweeps
	m.seen.signals = m.signals
	m.judgeQuiet()
}

// taken is how many of the window's requests are done, failed or in flight.
func (m *commit) taken() int64 {
	q := m.before.Requests
	return q.Done + q.Failed + q.InFlight + m.counts[crawl.Done.String()] + m.counts[crawl.Failed.String()] + m.counts[crawl.InFlight.String()]
}

func (m *commit) claim() {
	m.receipt.Claimed = make(map[int64]*crawl.Request, len(m.wanted))
	var ids []int64
	for _, id := range m.batch.Claims {
		r := m.wanted[id]
		if r == nil || m.receipt.Claimed[id] != nil {
			continue
		}
		h := m.host(r.Host)
		if !m.ours(h) || h.heir != 0 {
			continue
		}
		if limit := m.batch.MaxPages; limit > 0 && m.taken() >= limit {
			m.receipt.Swept = true // it is still pending, and the run has struck it from what it read ahead
			break
		}
		m.counts[crawl.Pending.String()]--
		m.counts[crawl.InFlight.String()]++
		if k := m.keys[r.Key]; k != nil {
			r.Depth = k.depth
		}
		if r.Hop != nil {
			_, r.Hop.Owned = m.finalKey(r)
		}
		r.State, h.dirty, m.receipt.Claimed[id], ids = crawl.InFlight, true, r, append(ids, id)
	}
	if len(ids) > 0 {
		m.sql("UPDATE requests SET state = 1, run = ?2 WHERE id = ANY(?1)").int64s(ids).int64(m.run).exec()
	}
}

// finalKey returns the key that stands for the page at which r's redirects
// ended, and whether another request owns it.
func (t *tx) finalKey(r *crawl.Request) (key crawl.Key, owned bool) {
	key = r.Hop.Key
	if r.OwnKey || key == r.Key {
		return r.Key, false
	}
	const holder = `SELECT state IN (3, 4) OR state = 2 AND hops > 0 AND hop_key <> key, state = 5 AND parent = ?3
		FROM requests WHERE win = ?1 AND key = ?2`
	for range 2 {
		if k, looked := t.keys[key]; looked && k == nil {
			return key, false
		}
		found, left, ours := false, false, false
		t.sql(holder).int64(t.win).blob(key[:]).int64(r.ID).each(func(row *row) { found, left, ours = true, row.bool(), row.bool() })
		if !left {
			return key, found && !ours
		}
		// Whoever asked for this URL was turned away or sent elsewhere, as to a
		// login, and never saw the page. A second key stands for the page itself.
		key[len(key)-1] ^= 1
	}
	return key, true
}

func (m *commit) apply(o *crawl.Outcome) {
	r, row := *o.Request, m.rows[o.Request.ID]
	switch {
	case row == nil || row.win != m.win:
		return
	case o.Replayed && row.state != crawl.Done && row.state != crawl.Failed:
		return
	case !o.Replayed && (row.state != crawl.InFlight || row.run != m.run):
		return
	}
	delete(m.rows, r.ID)
	before, again, ticket := r, row.handled, row.Ticket
	before.Category, before.Status = row.category, row.status
	handled := r.State == crawl.Done && m.applyYield(&r, o, again)
	if again && r.State == crawl.Failed && r.Gone() {
		m.saveItems(&r, nil, true)
	}
	if again && handled && o.Cached == nil && !o.Replayed { // a replay must not bring the older page back
		if m.sql("DELETE FROM responses WHERE request = ?").int64(r.ID).changed() {
			m.counts[countCached]--
		}
	}
	if o.ToBack {
		ticket.Place = m.nextPlace()
	}
	m.update(&r, ticket, handled || again)
	if o.Restart {
		m.sql("UPDATE requests SET hops = 0, hop_url = NULL, hop_key = NULL WHERE id = ?").int64(r.ID).exec()
	}
	m.tally(&before, row.state, -1)
	m.tally(&r, r.State, 1)
	if r.State == crawl.Dropped {
		m.countOutOfScope(o.OutOfScope)
	}
	for _, cookie := range o.Cookies {
		m.saveCookie(cookie)
	}
	if o.Cached != nil {
		m.saveResponse(&r, o.Cached)
	}
	if o.Robots != nil {
		m.saveRobots(o.Robots)
	}
	if o.Widen != "" {
		m.widen(o.Widen)
	}
}

// applyYield stores what the handler made. If r turns out to be an alias, or the
// yield cannot be stored, it changes r to say so and returns false. A page that
// is run again counts nothing a second time.
func (t *tx) applyYield(r *crawl.Request, o *crawl.Outcome, again bool) bool {
	final := r.Key
	if r.Hop != nil {
		var owned bool
		if final, owned = t.finalKey(r); owned {
			r.Reason = "an alias: another request has the page that it redirects to"
			return false
		}
		if r.Hop.Owned { // the handler was skipped for an owner that has since gone elsewhere
			r.State = crawl.Pending
			return false
		}
	}
	if err := t.changeState(o.Changes, again); err != nil {
		r.State, r.Category, r.Reason = crawl.Failed, crawl.Parse, err.Error()
		return false
	}
	if final != r.Key && t.keys[final] == nil {
		t.keys[final] = &known{id: t.nextPlace()}
		t.sql("INSERT INTO requests (id, win, key, state, host, parent) VALUES (?, ?, ?, 5, 0, ?) ON CONFLICT DO NOTHING").
			int64(t.lastPlace).int64(t.win).blob(final[:]).int64(r.ID).exec()
	}
	for _, link := range o.Links {
		if t.enqueue(link, r.ID) || !again {
			t.countDiscovered(link)
		}
	}
	t.saveItems(r, o.Items, again)
	for itemType, total := range o.Totals {
		// A replay reads the totals afresh, since a wrong one may be what it is to mend.
		t.saveTotal(itemType, total, o.Replayed && !t.seen.totalled[itemType])
		t.seen.totalled[itemType] = true
	}
	if !again {
		t.countDiscovered(slices.Concat(o.OutOfScope, o.TooLong)...)
		t.countOutOfScope(o.OutOfScope)
		t.counts[countTooLong] += int64(len(o.TooLong))
	}
	return true
}

// update writes the fields of r that change as it is worked on.
func (t *tx) update(r *crawl.Request, ticket crawl.Ticket, handled bool) {
	h := t.host(r.Host)
	t.sql(`UPDATE requests SET state = ?, host = ?, place = ?, not_before = ?, updated = ?, attempts = ?,
		refusals = ?, refused_at = ?, status = ?, category = ?, reason = ?, sweep = 0, handled = ? WHERE id = ?`).
		int(int(r.State)).int64(h.id).int64(ticket.Place).time(r.NotBefore).time(t.now).int(r.Attempts).
		int(r.Refusals).time(r.RefusedAt).int(r.Status).text(string(r.Category)).text(r.Reason).bool(handled).int64(r.ID).exec()
	if hop := r.Hop; hop != nil {
		trail, _ := json.Marshal(hop.Trail) // numbers and a string always encode
		t.sql("UPDATE requests SET hops = ?, hop_url = ?, hop_key = ?, hop_get = ?, hop_private = ?, hop_trail = ? WHERE id = ?").
			int(hop.Count).text(hop.URL).blob(hop.Key[:]).bool(hop.Get).bool(hop.Private).blob(trail).int64(r.ID).exec()
	}
	if r.State == crawl.Pending {
		t.wait(h, ticket, r.NotBefore)
	}
}
