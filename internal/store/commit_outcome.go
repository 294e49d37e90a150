package store

import (
	"encoding/json"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// requestRow is how the store has the request of an outcome.
type requestRow struct {
	crawl.QueueEntry
	run, win int64
	handled  bool
	state    crawl.State
	category crawl.Category
	status   int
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
	before, again, ticket := r, row.handled, row.QueueEntry
	before.Category, before.Status = row.category, row.status
	handled := r.State == crawl.Done && m.applyYield(&r, o, again)
	if again && r.State == crawl.Failed && r.Gone() {
		m.saveItems(&r, nil, true)
	}
	if again && handled && o.Cached == nil && !o.Replayed { // a replay must not bring the older page back
		if m.SQL("DELETE FROM responses WHERE request = ?").Int64(r.ID).Changed() {
			m.counts[countCached]--
		}
	}
	if o.ToBack {
		ticket.Position = m.nextID()
	}
	m.update(&r, ticket, handled || again)
	if o.ResetRedirects {
		m.SQL("UPDATE requests SET hops = 0, hop_url = NULL, hop_key = NULL WHERE id = ?").Int64(r.ID).Exec()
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
	if o.AddToScope != "" {
		m.widen(o.AddToScope)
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
			r.Reason = crawl.Because("an alias: another request has the page that it redirects to")
			return false
		}
		if r.Hop.Duplicate { // the handler was skipped for an owner that has since gone elsewhere
			r.State = crawl.Pending
			return false
		}
	}
	if err := t.changeState(o.StateChanges, again); err != nil {
		r.State, r.Category, r.Reason = crawl.Failed, crawl.Parse, crawl.Because(err.Error())
		return false
	}
	if final != r.Key && t.keys[final] == nil {
		t.keys[final] = &knownRequest{id: t.nextID()}
		t.SQL(`INSERT INTO requests (id, win, key, state, host, parent)
			VALUES (?, ?, ?, :reserved, 0, ?) ON CONFLICT DO NOTHING`).
			Int64(t.lastID).Int64(t.win).Blob(final[:]).Int64(r.ID).Exec()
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

// finalKey returns the key that stands for the page at which r's redirects
// ended, and whether another request owns it.
func (t *tx) finalKey(r *crawl.Request) (key crawl.Key, owned bool) {
	key = r.Hop.Key
	if r.CustomKey || key == r.Key {
		return r.Key, false
	}
	const holder = `SELECT state IN (:failed, :dropped) OR state = :done AND hops > 0 AND hop_key <> key,
		state = :reserved AND parent = ?3
		FROM requests WHERE win = ?1 AND key = ?2`
	for range 2 {
		if k, looked := t.keys[key]; looked && k == nil {
			return key, false
		}
		found, left, ours := false, false, false
		t.SQL(holder).Int64(t.win).Blob(key[:]).Int64(r.ID).Each(func(row *sqldb.Row) {
			found, left, ours = true, row.Bool(), row.Bool()
		})
		if !left {
			return key, found && !ours
		}
		// Whoever asked for this URL was turned away or sent elsewhere, as to a
		// login, and never saw the page. A second key stands for the page itself.
		key[len(key)-1] ^= 1
	}
	return key, true
}

// update writes the fields of r that change as it is worked on.
func (t *tx) update(r *crawl.Request, ticket crawl.QueueEntry, handled bool) {
	h := t.host(r.Host)
	t.SQL(`UPDATE requests SET state = ?, host = ?, place = ?, not_before = ?, updated = ?, attempts = ?,
		refusals = ?, refused_at = ?, status = ?, category = ?, reason = ?, sweep = 0, handled = ? WHERE id = ?`).
		Int(int(r.State)).Int64(h.id).Int64(ticket.Position).Time(r.NotBefore).Time(t.now).Int(r.Attempts).
		Int(r.RateLimits).Time(r.RateLimitedAt).Int(r.Status).Text(string(r.Category)).Text(encodeReason(r.Reason)).Bool(handled).Int64(r.ID).Exec()
	if hop := r.Hop; hop != nil {
		trail, _ := json.Marshal(hop.Chain) // numbers and a string always encode
		t.SQL("UPDATE requests SET hops = ?, hop_url = ?, hop_key = ?, hop_get = ?, hop_private = ?, hop_trail = ? WHERE id = ?").
			Int(hop.Count).Text(hop.URL).Blob(hop.Key[:]).Bool(hop.Get).Bool(hop.Private).Blob(trail).Int64(r.ID).Exec()
	}
	if r.State == crawl.Pending {
		t.wait(h, ticket, r.NotBefore)
	}
}
