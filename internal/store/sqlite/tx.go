package sqlite

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// tx is a transaction that changes the queue. It gathers what follows from the
// changes, the counts and the hosts' priorities, and writes each once at the end.
type tx struct {
	*conn
	now      time.Time
	run      int64
	totalled map[string]bool // the types whose total this run has read

	win, lastPlace, lastItem, lastTurn, sweeps int64

	counts   map[string]int64
	tallies  map[tallyKey]*crawl.Tally
	fills    map[fillKey]int64
	hostIDs  map[string]int64
	touched  map[int64]bool // hosts whose first request may have changed
	arrivals map[int64]crawl.Ticket
}

func (c *Crawl) change(now time.Time, body func(*tx)) error {
	t := &tx{
		conn: c.writer, now: now, run: c.run, totalled: c.totalled,
		tallies: map[tallyKey]*crawl.Tally{}, fills: map[fillKey]int64{},
		counts: map[string]int64{}, hostIDs: map[string]int64{},
		touched: map[int64]bool{}, arrivals: map[int64]crawl.Ticket{},
	}
	return c.writer.write(func() {
		for r := range t.sql("SELECT win, last_place, last_item, last_turn, sweeps FROM crawl").rows() {
			t.win, t.lastPlace, t.lastItem, t.lastTurn, t.sweeps = r.int64(), r.int64(), r.int64(), r.int64(), r.int64()
		}
		body(t)
		t.settle()
		t.sql("UPDATE crawl SET win = ?, last_place = ?, last_item = ?, last_turn = ?, sweeps = ?").
			int64(t.win).int64(t.lastPlace).int64(t.lastItem).int64(t.lastTurn).int64(t.sweeps).exec()
	})
}

// settle brings the counts and the hosts' priorities up to date.
func (t *tx) settle() {
	t.saveCounts()
	for host := range t.touched {
		t.sql(`UPDATE hosts SET priority = (` + firstPriority + `) WHERE id = ?2 AND priority IS NOT (` + firstPriority + `)`).
			int64(t.win).int64(host).exec()
	}
	clear(t.touched)
}

const firstPriority = `SELECT priority FROM requests INDEXED BY requests_due
	WHERE win = ?1 AND host = hosts.id AND state = 0 AND not_before = 0 ORDER BY priority DESC LIMIT 1`

func (t *tx) nextPlace() int64 {
	t.lastPlace++
	return t.lastPlace
}

// arrive notes that a request is now due at host.
func (t *tx) arrive(host int64, ticket crawl.Ticket) {
	t.touched[host] = true
	if first, ok := t.arrivals[host]; !ok || ticket.Before(first) {
		t.arrivals[host] = ticket
	}
}

// enqueue stores r unless the window has its key, and reports whether it did.
func (t *tx) enqueue(r *crawl.Request, parent int64) bool {
	for known := range t.sql("SELECT id FROM requests WHERE win = ? AND key = ?").int64(t.win).blob(r.Key[:]).rows() {
		// A depth limit should not depend on which of two routes was fetched first.
		t.sql("UPDATE requests SET depth = ?2 WHERE id = ?1 AND state = 0 AND depth > ?2").
			int64(known.int64()).int(r.Depth).exec()
		return false
	}
	id, host := t.nextPlace(), t.hostID(r.Host)
	t.sql(`INSERT INTO requests (id, place, state, win, key, host, priority, not_before, updated, parent, depth,
		private, own_key, download, label, method, url, header, secrets, data, body)
		VALUES (?1, ?1, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`).
		int64(id).int64(t.win).blob(r.Key[:]).int64(host).int(r.Priority).time(r.NotBefore).time(t.now).
		int64(parent).int(r.Depth).bool(r.Private).bool(r.OwnKey).bool(r.Download).text(r.Label).text(r.Method).text(r.URL).
		blob(toJSON(r.Header)).blob(toJSON(r.Secrets)).blob(r.Data).blob(r.Body).exec()
	t.tally(r, crawl.Pending, 1)
	if r.NotBefore.IsZero() {
		t.arrive(host, crawl.Ticket{ID: id, Priority: r.Priority, Place: id})
	}
	return true
}
