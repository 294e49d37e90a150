package store

import (
	"math"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// host is a row of the hosts table.
type host struct {
	crawl.Host
	id int64
	// run is the worker that may ask it, and heir the one that it is passing to.
	run, successor int64
	// head is no later than its first request that is due, and has no place if none is.
	// A search starts there, and so passes none of the dead rows that PostgreSQL keeps until a vacuum.
	head crawl.QueueEntry
	// newHead is the first request that others have added since its worker last looked.
	newHead crawl.QueueEntry
	dirty   bool
}

const selectHost = `SELECT name, turn, last_start, last_served, crawl_delay, paused_until, pause_reason,
	trouble_since, strikes, pace, pace_hold, slowdowns, id, run, heir, rank, place, news_rank, news_place FROM hosts `

func scanHost(r *sqldb.Row) *host {
	h := &host{
		Host: crawl.Host{
			Name: r.Text(), Turn: r.Int64(), LastStart: r.Time(), LastServed: r.Time(), CrawlDelay: r.Duration(),
			PausedUntil: r.Time(), PauseReason: r.Text(), FailingSince: r.Time(), Pauses: r.Int(),
			Pace: r.Duration(), PaceHold: r.Int(), Slowdowns: r.Int(),
		},
		id: r.Int64(), run: r.Int64(), successor: r.Int64(),
		head:    crawl.QueueEntry{Priority: r.Priority(), Position: r.Int64()},
		newHead: crawl.QueueEntry{Priority: r.Priority(), Position: r.Int64()},
	}
	h.Priority = h.head.Priority
	return h
}

// hostOwner is the run under which this process's hosts stand. One that owns its crawl has them all, unmarked.
func (c *Crawl) hostOwner() int64 {
	if c.db.Shared {
		return c.run
	}
	return 0
}

// EachHost visits this run's hosts that have a request due, by priority and then turn, until visit returns false.
func (c *Crawl) EachHost(visit func(crawl.Host) bool) error {
	const most = 1100
	for after := (&host{Host: crawl.Host{Priority: math.MaxInt}}); ; {
		hosts, err := gather(c, driver.WriterRead, func(r conn, hosts *[]*host) {
			r.SQL(selectHost + `INDEXED BY hosts_waiting WHERE run = ? AND rank IS NOT NULL AND (rank, turn, id) > (?, ?, ?)
				ORDER BY rank, turn, id LIMIT ? + 0`).
				Int64(c.hostOwner()).Rank(after.Priority).Int64(after.Turn).Int64(after.id).Int(most).
				Later(func(r *sqldb.Row) { *hosts = append(*hosts, scanHost(r)) })
		})
		for _, after = range hosts {
			if err == nil && after.successor == 0 && !visit(after.Host) {
				return nil
			}
		}
		if err != nil || len(hosts) < most {
			return err
		}
	}
}

// Host returns what is known of a host, which may be only its name.
func (c *Crawl) Host(name string) (crawl.Host, error) {
	return gather(c, driver.WriterRead, func(r conn, h *crawl.Host) {
		h.Name = name
		r.SQL(selectHost + "WHERE tag = ?").Blob(r.Tag(name)).Later(func(r *sqldb.Row) { *h = scanHost(r).Host })
	})
}

// keep takes a row in, unless the transaction has a fresher copy.
func (t *tx) keep(r *sqldb.Row) *host {
	h := scanHost(r)
	if t.hosts[h.Name] == nil {
		t.hosts[h.Name] = h
	}
	return t.hosts[h.Name]
}

func (t *tx) readHosts(names []string) {
	if names = missing(t.hosts, names); len(names) > 0 {
		t.SQL(selectHost + "WHERE tag = ANY(?1)").Blobs(mapSlice(names, func(name string) []byte { return t.Tag(name) })).
			Later(func(r *sqldb.Row) { t.keep(r) })
	}
}

// host adds one that is new, at the back of the line.
func (t *tx) host(name string) *host {
	h := need(t, t.hosts, name, t.readHosts)
	if h == nil {
		t.lastTurn++
		h = &host{Host: crawl.Host{Name: name, Turn: t.lastTurn}, id: t.nextID(), run: t.BaseID}
		t.hosts[name] = h
		t.SQL("INSERT INTO hosts (id, tag, name, turn, run) VALUES (?, ?, ?, ?, ?)").
			Int64(h.id).Blob(t.Tag(name)).Text(name).Int64(h.Turn).Int64(h.run).Exec()
	}
	return h
}

func (t *tx) ours(h *host) bool { return h.run == t.owner.hostOwner() }

// learn takes what a run has found out about one of its hosts.
func (t *tx) learn(found crawl.Host) {
	if h := t.host(found.Name); t.ours(h) {
		h.Host, h.dirty, t.lastTurn = found, true, max(t.lastTurn, found.Turn)
	}
}

// advance makes ticket the first, if there is none or it is ahead, and reports whether it did.
func advance(first *crawl.QueueEntry, ticket crawl.QueueEntry) bool {
	ahead := first.Position == 0 || ticket.Before(*first)
	if ahead {
		*first = ticket
	}
	return ahead
}

// arrive notes that a request is now due at a host, and tells the host's worker.
func (t *tx) arrive(h *host, ticket crawl.QueueEntry) {
	idle := h.head.Position == 0
	if advance(&h.head, ticket) {
		h.dirty = true
	}
	switch w := t.worker(h.run); {
	case !t.owner.db.Shared:
		t.tell(h, ticket)
	case w == nil || w.state == closing:
		t.assign(h)
	default:
		if idle {
			w.hosts++
		}
		t.tell(h, ticket)
	}
}

func (t *tx) tell(h *host, ticket crawl.QueueEntry) {
	switch {
	case h.successor != 0: // it hears of everything when it takes over
	case t.ours(h):
		first := t.arrivals[h]
		advance(&first, ticket)
		t.arrivals[h] = first
	case advance(&h.newHead, ticket):
		h.dirty, t.worker(h.run).state = true, working
	}
}

// shuffle notes that any of a host's requests may now be its first. Its worker learns that from the count of sweeps.
func (t *tx) shuffle(h *host) {
	h.head, h.dirty = (crawl.QueueEntry{Priority: math.MaxInt, Position: 1}), true
	if t.owner.db.Shared && t.worker(h.run) == nil {
		t.assign(h)
	}
}

// dueAt is a host's requests that are due in window ?1, from a ticket on. Order it by rank and place.
func dueAt(host, rank, place string) string {
	return "FROM requests r INDEXED BY requests_due WHERE r.win = ?1 AND r.host = " + host +
		" AND r.state = :pending AND r.not_before = 0 AND (r.rank, r.place) >= (" + rank + ", " + place + ") "
}

var updateHost = `UPDATE hosts SET (rank, place) =
	(SELECT r.rank, r.place ` + dueAt("?2", "?3", "?4") + `ORDER BY r.rank, r.place LIMIT 1),
	run = ?, heir = ?, news_rank = ?, news_place = ?, turn = ?, last_start = ?, last_served = ?, crawl_delay = ?,
	paused_until = ?, pause_reason = ?, trouble_since = ?, strikes = ?, pace = ?, pace_hold = ?, slowdowns = ? WHERE id = ?2`

func (t *tx) saveHosts() {
	for _, h := range t.hosts {
		if h == nil || !h.dirty {
			continue
		}
		from := h.head
		h.dirty = false
		if from.Position == 0 {
			from = crawl.QueueEntry{Priority: math.MinInt, Position: math.MaxInt64}
		}
		t.SQL(updateHost).Int64(t.win).Int64(h.id).Rank(from.Priority).Int64(from.Position).
			Int64(h.run).Int64(h.successor).Rank(h.newHead.Priority).Int64(h.newHead.Position).
			Int64(h.Turn).Time(h.LastStart).Time(h.LastServed).Duration(h.CrawlDelay).Time(h.PausedUntil).
			Text(h.PauseReason).Time(h.FailingSince).Int(h.Pauses).Duration(h.Pace).Int(h.PaceHold).Int(h.Slowdowns).Exec()
	}
}
