package sqlite

import (
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Commit stores each outcome whole or not at all, and takes the claims, in one
// synced transaction. It skips an outcome whose claim this run does not hold,
// so a page cannot be written twice.
func (c *Crawl) Commit(b *crawl.Batch) (*crawl.Receipt, error) {
	receipt := &crawl.Receipt{Claimed: make(map[int64]*crawl.Request, len(b.Claims))}
	err := c.change(b.Now, func(t *tx) {
		for _, host := range b.Hosts {
			t.saveHost(host)
		}
		for _, o := range b.Outcomes {
			t.apply(o)
		}
		for _, id := range b.Claims {
			if r := t.claim(id); r != nil {
				receipt.Claimed[id] = r
			}
		}
		for _, id := range b.Marks {
			t.sql("UPDATE requests SET marked_by = run WHERE id = ? AND run = ?").int64(id).int64(t.run).exec()
		}
		receipt.NextDue = t.promote()
		t.settle()
		for host, first := range t.arrivals {
			receipt.Arrivals = append(receipt.Arrivals, crawl.Arrival{Host: t.host(host), First: first})
		}
		receipt.Settled = t.sql("SELECT sum(n) FROM counts WHERE win = ? AND name IN ('done', 'failed')").int64(t.win).number()
		receipt.Swept, c.sweeps = t.sweeps != c.sweeps, t.sweeps
	})
	return receipt, err
}

func (t *tx) claim(id int64) *crawl.Request {
	if !t.sql("UPDATE requests SET state = 1, run = ? WHERE id = ? AND win = ? AND state = 0 AND not_before = 0").
		int64(t.run).int64(id).int64(t.win).exec() {
		return nil
	}
	t.counts[crawl.Pending.String()]--
	t.counts[crawl.InFlight.String()]++
	r := t.request(id)
	if r == nil {
		return nil
	}
	t.touched[t.hostID(r.Host)] = true
	if r.Hop != nil {
		_, r.Hop.Owned = t.finalKey(r)
	}
	return r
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
		found, left, ours := false, false, false
		for row := range t.sql(holder).int64(t.win).blob(key[:]).int64(r.ID).rows() {
			found, left, ours = true, row.bool(), row.bool()
		}
		if !left {
			return key, found && !ours
		}
		// Whoever asked for this URL was turned away or sent elsewhere, as to a
		// login, and never saw the page. A second key stands for the page itself.
		key[len(key)-1] ^= 1
	}
	return key, true
}

func (t *tx) apply(o *crawl.Outcome) {
	r := *o.Request
	var ticket crawl.Ticket
	var before crawl.Request
	var again bool
	for row := range t.sql(`SELECT id, priority, place, handled, state, category, status FROM requests
		WHERE id = ?1 AND win = ?2 AND iif(?3, state IN (2, 3), state = 1 AND run = ?4)`).
		int64(r.ID).int64(t.win).bool(o.Replayed).int64(t.run).rows() {
		ticket, again, before = crawl.Ticket{ID: row.int64(), Priority: row.int(), Place: row.int64()}, row.bool(), r
		before.State, before.Category, before.Status = crawl.State(row.int()), crawl.Category(row.text()), row.int()
	}
	if ticket.ID == 0 {
		return
	}
	handled := r.State == crawl.Done && t.applyYield(&r, o, again)
	if again && r.State == crawl.Failed && r.Gone() {
		t.saveItems(&r, nil, true)
	}
	if again && handled && o.Cached == nil && !o.Replayed { // a replay must not bring the older page back
		if t.sql("DELETE FROM responses WHERE request = ?").int64(r.ID).exec() {
			t.counts[countCached]--
		}
	}
	if o.ToBack {
		ticket.Place = t.nextPlace()
	}
	t.update(&r, ticket.Place, handled)
	t.tally(&before, before.State, -1)
	t.tally(&r, r.State, 1)
	if r.State == crawl.Pending && r.NotBefore.IsZero() {
		t.arrive(t.hostID(r.Host), ticket)
	}
	if r.State == crawl.Dropped {
		t.countOutOfScope(o.OutOfScope)
	}
	for _, cookie := range o.Cookies {
		t.saveCookie(cookie)
	}
	if o.Cached != nil {
		t.saveResponse(&r, o.Cached)
	}
	if o.Robots != nil {
		t.saveRobots(o.Robots)
	}
	if o.Widen != "" {
		t.sql("INSERT OR IGNORE INTO widened VALUES (?)").text(o.Widen).exec()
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
	if final != r.Key {
		t.sql("INSERT OR IGNORE INTO requests (id, win, key, state, host, parent) VALUES (?, ?, ?, 5, 0, ?)").
			int64(t.nextPlace()).int64(t.win).blob(final[:]).int64(r.ID).exec()
	}
	for _, link := range o.Links {
		if t.enqueue(link, r.ID) || !again {
			t.countDiscovered(link)
		}
	}
	t.saveItems(r, o.Items, again)
	for itemType, total := range o.Totals {
		// A replay reads the totals afresh, since a wrong one may be what it is to mend.
		afresh := o.Replayed && !t.totalled[itemType]
		t.totalled[itemType] = true
		t.sql("INSERT INTO fills VALUES (?1, ?2, ?3, '', ?4) ON CONFLICT DO UPDATE SET n = iif(?5, ?4, max(n, ?4))").
			int64(t.win).text(itemType).int(fillTotal).int64(total).bool(afresh).exec()
	}
	if !again {
		t.countDiscovered(slices.Concat(o.OutOfScope, o.TooLong)...)
		t.countOutOfScope(o.OutOfScope)
		t.counts[countTooLong] += int64(len(o.TooLong))
	}
	return true
}

// update writes the fields of r that change as it is worked on.
func (t *tx) update(r *crawl.Request, place int64, handled bool) {
	t.sql(`UPDATE requests SET state = ?, host = ?, place = ?, not_before = ?, updated = ?, attempts = ?,
		refusals = ?, refused_at = ?, status = ?, category = ?, reason = ?, sweep = 0, handled = handled OR ? WHERE id = ?`).
		int(int(r.State)).int64(t.hostID(r.Host)).int64(place).time(r.NotBefore).time(t.now).int(r.Attempts).
		int(r.Refusals).time(r.RefusedAt).int(r.Status).text(string(r.Category)).text(r.Reason).bool(handled).int64(r.ID).exec()
	if hop := r.Hop; hop != nil {
		t.sql("UPDATE requests SET hops = ?, hop_url = ?, hop_key = ?, hop_get = ?, hop_private = ? WHERE id = ?").
			int(hop.Count).text(hop.URL).blob(hop.Key[:]).bool(hop.Get).bool(hop.Private).int64(r.ID).exec()
	}
}
