package store

import (
	"math"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// hostTable is a transaction's view of the hosts: where each one's queue starts, and which worker has it.
type hostTable struct {
	*txContext
	workers *workerTable
	rows    rowCache[string, host]
	// arrivals are this run's hosts that have gained requests, each with the first of those.
	arrivals map[*host]crawl.QueueEntry
}

// scan reads a row of selectHost. If the transaction has the host already, it returns that copy, which may be newer.
func (t *hostTable) scan(r *sqldb.Row) *host {
	h := scanHost(r)
	if t.rows[h.Name] == nil {
		t.rows[h.Name] = h
	}
	return t.rows[h.Name]
}

func (t *hostTable) prefetch(names []string) {
	if names = t.rows.takeUnknown(names); len(names) > 0 {
		t.SQL(selectHost + "WHERE tag = ANY(?1)").Blobs(tagsOf(t.Conn, names)).Later(func(r *sqldb.Row) { t.scan(r) })
	}
}

// get returns a host. If it is new, it is added with the last turn.
func (t *hostTable) get(name string) *host {
	h := t.rows.load(t.Conn, name, t.prefetch)
	if h == nil {
		t.lastTurn++
		h = &host{Host: crawl.Host{Name: name, Turn: t.lastTurn}, id: t.nextID(), run: t.BaseID}
		t.rows[name] = h
		t.SQL("INSERT INTO hosts (id, tag, name, turn, run) VALUES (?, ?, ?, ?, ?)").
			Int64(h.id).Blob(t.Tag(name)).Text(name).Int64(h.Turn).Int64(h.run).Exec()
	}
	return h
}

func (t *hostTable) isOurs(h *host) bool { return h.run == t.owner.hostOwner() }

// update stores what a run has found out about a host, unless the host has passed to a peer.
func (t *hostTable) update(found crawl.Host) {
	if h := t.get(found.Name); t.isOurs(h) {
		if h.unpaused {
			found.Unpause()
		}
		h.Host, h.dirty, t.lastTurn = found, true, max(t.lastTurn, found.Turn)
	}
}

// keepFirst sets first to entry if first is unset or comes later, and reports whether it did.
func keepFirst(first *crawl.QueueEntry, entry crawl.QueueEntry) bool {
	earlier := first.Position == 0 || entry.Before(*first)
	if earlier {
		*first = entry
	}
	return earlier
}

// addDue notes that a request is now due at a host, and tells the host's worker.
func (t *hostTable) addDue(h *host, entry crawl.QueueEntry) {
	wasEmpty := h.head.Position == 0
	if keepFirst(&h.head, entry) {
		h.dirty = true
	}
	switch w := t.workers.get(h.run); {
	case !t.shared():
		t.notifyWorker(h, entry)
	case w == nil || w.state == closing:
		t.assign(h)
	default:
		if wasEmpty {
			w.hosts++
		}
		t.notifyWorker(h, entry)
	}
}

// notifyWorker tells a host's worker of a request: this run in the commit's result, and a peer in the host's row.
func (t *hostTable) notifyWorker(h *host, entry crawl.QueueEntry) {
	switch {
	case h.successor != 0: // the successor will read the whole queue when it takes over
	case t.isOurs(h):
		first := t.arrivals[h]
		keepFirst(&first, entry)
		t.arrivals[h] = first
	case keepFirst(&h.newHead, entry):
		h.dirty, t.workers.get(h.run).state = true, working
	}
}

// ourArrivals returns the arrivals at the hosts that this run keeps.
func (t *hostTable) ourArrivals() (all []crawl.Arrival) {
	for h, first := range t.arrivals {
		h.Priority = h.head.Priority
		if t.isOurs(h) && h.successor == 0 {
			all = append(all, crawl.Arrival{Host: h.Host, First: first})
		}
	}
	return all
}

// resetHead is for a host of which any request may now be the first, as after a sweep.
// The host's worker learns of that from the crawl's count of sweeps.
func (t *hostTable) resetHead(h *host) {
	h.head, h.dirty = crawl.QueueEntry{Priority: math.MaxInt, Position: 1}, true
	if t.shared() && t.workers.get(h.run) == nil {
		t.assign(h)
	}
}

// assign gives a host that has no worker to the worker with the fewest hosts. If no run is left, the next to begin takes it.
func (t *hostTable) assign(h *host) {
	if w := t.workers.leastLoaded(nil); w != nil {
		t.handTo(h, w)
	}
}

// handTo makes w the host's worker. If w has ended or is closing, another worker gets the host.
func (t *hostTable) handTo(h *host, w *worker) {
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
		t.notifyWorker(h, h.head)
	}
}

// updateHost also moves the host's head on to its first request that is due, searching from ?3 and ?4.
var updateHost = `UPDATE hosts SET (rank, place) =
	(SELECT r.rank, r.place ` + dueAt("?2", "?3", "?4") + `ORDER BY r.rank, r.place LIMIT 1),
	run = ?, heir = ?, news_rank = ?, news_place = ?, turn = ?, last_start = ?, last_served = ?, crawl_delay = ?,
	paused_until = ?, pause_reason = ?, trouble_since = ?, strikes = ?, pace = ?, pace_hold = ?, slowdowns = ? WHERE id = ?2`

func (t *hostTable) flush() {
	for _, h := range t.rows {
		if h == nil || !h.dirty {
			continue
		}
		h.dirty = false
		from := h.head
		if from.Position == 0 { // nothing is due, so the search may as well start at the very end
			from = crawl.QueueEntry{Priority: math.MinInt, Position: math.MaxInt64}
		}
		t.SQL(updateHost).Int64(t.win).Int64(h.id).Rank(from.Priority).Int64(from.Position).
			Int64(h.run).Int64(h.successor).Rank(h.newHead.Priority).Int64(h.newHead.Position).
			Int64(h.Turn).Time(h.LastStart).Time(h.LastServed).Duration(h.CrawlDelay).Time(h.PausedUntil).
			Text(h.PauseReason).Time(h.FailingSince).Int(h.Pauses).Duration(h.Pace).Int(h.PaceHold).Int(h.Slowdowns).Exec()
	}
}

// resetAllHeads points every host at its first request in the window that has just become current. It must follow a flush.
func (t *hostTable) resetAllHeads() {
	clear(t.rows)
	clear(t.arrivals)
	due := dueAt("hosts.id", "?2", "0") + "ORDER BY r.rank, r.place LIMIT 1"
	t.SQL("UPDATE hosts SET (rank, place) = (SELECT r.rank, r.place " + due + ") WHERE " + inCrawl("id") +
		" AND coalesce(place, (SELECT r.place " + due + ")) IS NOT NULL").Int64(t.win).Rank(math.MaxInt).Exec()
}
