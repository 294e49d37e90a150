package store

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// The host is looked up first, and in pieces, so that the requests come straight from their index.
var selectQueueEntries = func() string {
	of := func(column string) string { return "(SELECT " + column + " FROM hosts WHERE tag = ?2)" }
	return "SELECT r.id, r.rank, r.place " + dueAt(of("id"), of("rank"), of("place")) + "ORDER BY r.rank, r.place LIMIT ?3 + 0"
}()

// QueueEntries returns the first requests that are due at host, in order. They stay pending.
func (c *Crawl) QueueEntries(host string, limit int) ([]crawl.QueueEntry, error) {
	return gather(c, driver.WriterRead, func(r conn, tickets *[]crawl.QueueEntry) {
		r.SQL(selectQueueEntries).Int64(c.memory.win).Blob(r.Tag(host)).Int(limit).
			Later(func(r *sqldb.Row) { *tickets = append(*tickets, scanQueueEntry(r)) })
	})
}

func scanQueueEntry(r *sqldb.Row) crawl.QueueEntry {
	return crawl.QueueEntry{ID: r.Int64(), Priority: r.Priority(), Position: r.Int64()}
}

// knownRequest is the request that has a key.
type knownRequest struct {
	id    int64
	depth int
}

func (t *tx) readKeys(win int64, keys []crawl.Key) {
	if keys = missing(t.keys, keys); len(keys) > 0 {
		t.SQL("SELECT key, id, depth FROM requests WHERE key = ANY(?1) AND win = ?2").
			Blobs(mapSlice(keys, func(k crawl.Key) []byte { return k[:] })).Int64(win).Later(func(r *sqldb.Row) {
			key := scanKey(r)
			t.keys[key] = &knownRequest{r.Int64(), r.Int()}
		})
	}
}

// readLinks reads what enqueue will ask about.
func (t *tx) readLinks(win int64, links []*crawl.Request) {
	t.readKeys(win, mapSlice(links, func(r *crawl.Request) crawl.Key { return r.Key }))
	var hosts []string
	for _, link := range links {
		if t.keys[link.Key] == nil {
			hosts = append(hosts, link.Host)
		}
	}
	t.readHosts(hosts)
}

// enqueue stores r unless the window has its key, and reports whether it did. It must follow readLinks.
func (t *tx) enqueue(r *crawl.Request, parent int64) bool {
	if k := t.keys[r.Key]; k != nil {
		if r.Depth < k.depth { // a depth limit should not depend on which of two routes was fetched first
			k.depth = r.Depth
			t.SQL("UPDATE requests SET depth = ? WHERE id = ? AND state + 0 = :pending").Int(r.Depth).Int64(k.id).Exec()
		}
		return false
	}
	h := t.host(r.Host)
	id := t.nextID()
	t.keys[r.Key] = &knownRequest{id, r.Depth}
	t.SQL(`INSERT INTO requests (id, place, state, win, key, host, rank, not_before, updated, parent, depth,
		private, own_key, download, label, method, url, header, secrets, data, body)
		VALUES (?1, ?1, :pending, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`).
		Int64(id).Int64(t.win).Blob(r.Key[:]).Int64(h.id).Rank(r.Priority).Time(r.NotBefore).Time(t.now).
		Int64(parent).Int(r.Depth).Bool(r.Private).Bool(r.CustomKey).Bool(r.Download).Text(r.Label).Text(r.Method).Text(r.URL).
		Blob(toJSON(r.Header)).Blob(toJSON(r.Secrets)).Blob(r.Data).Blob(r.Body).Exec()
	t.tally(r, crawl.Pending, 1)
	t.wait(h, crawl.QueueEntry{ID: id, Priority: r.Priority, Position: id}, r.NotBefore)
	return true
}

// wait notes that a request is pending, now or from some time on.
func (t *tx) wait(h *host, ticket crawl.QueueEntry, notBefore time.Time) {
	if notBefore.IsZero() {
		t.arrive(h, ticket)
	} else if t.nextDue.IsZero() || notBefore.Before(t.nextDue) {
		t.nextDue = notBefore
	}
}

// dueRequest is a request that was held back, and whose time has come.
type dueRequest struct {
	crawl.QueueEntry
	host string
}

// readDue also sets nextDue.
func (t *tx) readDue(win int64, all *[]dueRequest) {
	const later = "FROM requests r INDEXED BY requests_later WHERE r.win = ?1 AND r.state = :pending AND r.not_before > 0 "
	t.SQL("SELECT r.not_before " + later + "AND r.not_before > ?2 ORDER BY r.not_before LIMIT 1").Int64(win).Time(t.now).
		Later(func(r *sqldb.Row) { t.nextDue = r.Time() })
	const most = 1000 // a transaction stays short; the rest are then due at once
	t.SQL("SELECT r.id, r.rank, r.place, (SELECT name FROM hosts WHERE id = r.host) " +
		later + "AND r.not_before <= ?2 ORDER BY r.not_before LIMIT ?3 + 0").
		Int64(win).Time(t.now).Int(most).Later(func(r *sqldb.Row) {
		*all = append(*all, dueRequest{scanQueueEntry(r), r.Text()})
		if len(*all) == most {
			t.nextDue = t.now
		}
	})
}

func (t *tx) promote(all []dueRequest) {
	if len(all) == 0 {
		return
	}
	t.readHosts(mapSlice(all, func(d dueRequest) string { return d.host }))
	t.SQL("UPDATE requests SET not_before = 0 WHERE id = ANY(?1)").Int64s(mapSlice(all, func(d dueRequest) int64 { return d.ID })).Exec()
	t.Wait()
	for _, d := range all {
		t.arrive(t.host(d.host), d.QueueEntry)
	}
}
