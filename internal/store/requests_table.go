package store

import (
	"encoding/json"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// reserved is the state of a row that is no request. It only holds a key that its parent has used, such as
// that of the URL at which its redirects ended, so that a link to that URL counts as a duplicate.
const reserved = crawl.Dropped + 1

// requestTable is a transaction's view of the requests. They are the queue and the duplicate filter in one.
type requestTable struct {
	*txContext
	hosts  *hostTable
	counts *countTable
	byKey  rowCache[crawl.Key, knownRequest]
	// nextDue is the earliest time for which a pending request is held back, or zero.
	nextDue time.Time
}

type knownRequest struct {
	id    int64
	depth int
}

func (t *requestTable) prefetchKeys(win int64, keys []crawl.Key) {
	if keys = t.byKey.takeUnknown(keys); len(keys) > 0 {
		t.SQL("SELECT key, id, depth FROM requests WHERE key = ANY(?1) AND win = ?2").
			Blobs(mapSlice(keys, func(k crawl.Key) []byte { return k[:] })).Int64(win).Later(func(r *sqldb.Row) {
			key := scanKey(r)
			t.byKey[key] = &knownRequest{r.Int64(), r.Int()}
		})
	}
}

// prefetchLinks reads what enqueue needs to know about these links.
func (t *requestTable) prefetchLinks(win int64, links []*crawl.Request) {
	t.prefetchKeys(win, mapSlice(links, func(r *crawl.Request) crawl.Key { return r.Key }))
	var hosts []string
	for _, link := range links {
		if t.byKey[link.Key] == nil {
			hosts = append(hosts, link.Host)
		}
	}
	t.hosts.prefetch(hosts)
}

// enqueue stores r unless the window already has its key, and reports whether it did. It must follow prefetchLinks.
func (t *requestTable) enqueue(r *crawl.Request, parent int64) bool {
	if known := t.byKey[r.Key]; known != nil {
		if r.Depth < known.depth { // a depth limit should not depend on which of two routes was fetched first
			known.depth = r.Depth
			t.SQL("UPDATE requests SET depth = ? WHERE id = ? AND state + 0 = :pending").Int(r.Depth).Int64(known.id).Exec()
		}
		return false
	}
	h := t.hosts.get(r.Host)
	position := r.Order.Position(t.nextPosition())
	id := t.lastID
	t.byKey[r.Key] = &knownRequest{id, r.Depth}
	t.SQL(`INSERT INTO requests (id, place, state, win, key, host, rank, not_before, updated, parent, depth,
		private, own_key, download, label, method, url, header, secrets, data, body)
		VALUES (?, ?, :pending, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`).
		Int64(id).Int64(position).Int64(t.win).Blob(r.Key[:]).Int64(h.id).Rank(r.Priority).Time(r.NotBefore).Time(t.now).
		Int64(parent).Int(r.Depth).Bool(r.Private).Bool(r.CustomKey).Bool(r.Download).Text(r.Label).Text(r.Method).Text(r.URL).
		Blob(toJSON(r.Header)).Blob(toJSON(r.Secrets)).Blob(r.Data).Blob(r.Body).Exec()
	if r.State == crawl.Dropped {
		t.dropNew(r, id)
		return true
	}
	t.counts.addRequest(r, crawl.Pending, 1)
	t.schedule(h, crawl.QueueEntry{ID: id, Priority: r.Priority, Position: position}, r.NotBefore)
	return true
}

// dropNew drops a link that has just been stored with this id, before any host's queue knows of it.
func (t *requestTable) dropNew(link *crawl.Request, id int64) {
	t.SQL("UPDATE requests SET state = :dropped, reason = ? WHERE id = ?").Text(encodeReason(link.Reason)).Int64(id).Exec()
	t.counts.addRequest(link, crawl.Dropped, 1)
	t.counts.add(countRepeating, 1)
}

// insertSeeds enqueues the seeds that are new.
func (t *requestTable) insertSeeds(seeds []*crawl.Request) {
	t.prefetchLinks(t.win, seeds)
	t.Wait()
	for _, seed := range seeds {
		if t.enqueue(seed, 0) {
			t.counts.addDiscovered(seed)
		}
	}
}

// update writes the fields of r that change from attempt to attempt.
func (t *requestTable) update(r *crawl.Request, entry crawl.QueueEntry, handled bool) {
	h := t.hosts.get(r.Host)
	t.SQL(`UPDATE requests SET state = ?, host = ?, place = ?, not_before = ?, updated = ?, attempts = ?,
		refusals = ?, refused_at = ?, status = ?, category = ?, reason = ?, sweep = 0, handled = ? WHERE id = ?`).
		Int(int(r.State)).Int64(h.id).Int64(entry.Position).Time(r.NotBefore).Time(t.now).Int(r.Attempts).
		Int(r.RateLimits).Time(r.RateLimitedAt).Int(r.Status).Text(string(r.Category)).Text(encodeReason(r.Reason)).
		Bool(handled).Int64(r.ID).Exec()
	if hop := r.Hop; hop != nil {
		chain, _ := json.Marshal(hop.Chain) // numbers and a string always encode
		t.SQL("UPDATE requests SET hops = ?, hop_url = ?, hop_key = ?, hop_get = ?, hop_private = ?, hop_trail = ? WHERE id = ?").
			Int(hop.Count).Text(hop.URL).Blob(hop.Key[:]).Bool(hop.Get).Bool(hop.Private).Blob(chain).Int64(r.ID).Exec()
	}
	if r.State == crawl.Pending {
		t.schedule(h, entry, r.NotBefore)
	}
}

// schedule notes that a pending request is due at its host, either now or from notBefore on.
func (t *requestTable) schedule(h *host, entry crawl.QueueEntry, notBefore time.Time) {
	if notBefore.IsZero() {
		t.hosts.addDue(h, entry)
	} else if t.nextDue.IsZero() || notBefore.Before(t.nextDue) {
		t.nextDue = notBefore
	}
}

// finalKey returns the key of the page at which r's redirects ended, and whether another request has that page.
func (t *requestTable) finalKey(r *crawl.Request) (key crawl.Key, duplicate bool) {
	key = r.Hop.Key
	if r.CustomKey || key == r.Key {
		return r.Key, false
	}
	const selectHolder = `SELECT state IN (:failed, :dropped) OR state = :done AND hops > 0 AND hop_key <> key,
		state = :reserved AND parent = ?3
		FROM requests WHERE win = ?1 AND key = ?2`
	for range 2 {
		if known, lookedFor := t.byKey[key]; lookedFor && known == nil {
			return key, false
		}
		found, neverSawPage, reservedForUs := false, false, false
		t.SQL(selectHolder).Int64(t.win).Blob(key[:]).Int64(r.ID).Each(func(row *sqldb.Row) {
			found, neverSawPage, reservedForUs = true, row.Bool(), row.Bool()
		})
		if !neverSawPage {
			return key, found && !reservedForUs
		}
		// The request for this URL failed, or was redirected elsewhere, as to a login. It keeps
		// the key, so a second key, which differs in one bit, stands for the page itself.
		key[len(key)-1] ^= 1
	}
	return key, true
}

// reserveKey makes the window treat the key of r's final URL as taken.
func (t *requestTable) reserveKey(key crawl.Key, r *crawl.Request) {
	if t.byKey[key] == nil {
		id := t.nextID()
		t.byKey[key] = &knownRequest{id: id}
		t.SQL(`INSERT INTO requests (id, win, key, state, host, parent)
			VALUES (?, ?, ?, :reserved, 0, ?) ON CONFLICT DO NOTHING`).Int64(id).Int64(t.win).Blob(key[:]).Int64(r.ID).Exec()
	}
}

// dueRequest is a request that was held back, and whose time has come.
type dueRequest struct {
	crawl.QueueEntry
	host string
}

// prefetchDue reads the requests whose time has come, and sets nextDue.
func (t *requestTable) prefetchDue(win int64, due *[]dueRequest) {
	const heldBack = "FROM requests r INDEXED BY requests_later WHERE r.win = ?1 AND r.state = :pending AND r.not_before > 0 "
	t.SQL("SELECT r.not_before " + heldBack + "AND r.not_before > ?2 ORDER BY r.not_before LIMIT 1").Int64(win).Time(t.now).
		Later(func(r *sqldb.Row) { t.nextDue = r.Time() })
	const limit = 1000 // keeps the transaction short; if there are more, the next commit is due at once
	t.SQL("SELECT r.id, r.rank, r.place, (SELECT name FROM hosts WHERE id = r.host) " +
		heldBack + "AND r.not_before <= ?2 ORDER BY r.not_before LIMIT ?3 + 0").
		Int64(win).Time(t.now).Int(limit).Later(func(r *sqldb.Row) {
		*due = append(*due, dueRequest{scanQueueEntry(r), r.Text()})
		if len(*due) == limit {
			t.nextDue = t.now
		}
	})
}

// promote puts requests whose time has come into their hosts' queues.
func (t *requestTable) promote(due []dueRequest) {
	if len(due) == 0 {
		return
	}
	t.hosts.prefetch(mapSlice(due, func(d dueRequest) string { return d.host }))
	t.SQL("UPDATE requests SET not_before = 0 WHERE id = ANY(?1)").
		Int64s(mapSlice(due, func(d dueRequest) int64 { return d.ID })).Exec()
	t.Wait()
	for _, d := range due {
		t.hosts.addDue(t.hosts.get(d.host), d.QueueEntry)
	}
}
