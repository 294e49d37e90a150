package sqlite

import "github.com/dogged-crawler/dogged/internal/crawl"

const selectHost = `SELECT name, priority, turn, last_start, last_served, crawl_delay, paused_until, pause_reason,
	trouble_since, strikes, pace, pace_hold, slowdowns FROM hosts `

func scanHost(r *row) crawl.Host {
	return crawl.Host{
		Name: r.text(), Priority: r.int(), Turn: r.int64(),
		LastStart: r.time(), LastServed: r.time(), CrawlDelay: r.duration(),
		PausedUntil: r.time(), PauseReason: r.text(), TroubleSince: r.time(), Strikes: r.int(),
		Pace: r.duration(), PaceHold: r.int(), Slowdowns: r.int(),
	}
}

// EachHost visits the hosts that have a request due, by priority and then turn,
// until visit returns false. Visit must not use the crawl.
func (c *Crawl) EachHost(visit func(crawl.Host) bool) error {
	w := c.writer
	return w.read(func() {
		for r := range w.sql(selectHost + "WHERE priority IS NOT NULL ORDER BY priority DESC, turn").rows() {
			if !visit(scanHost(r)) {
				break
			}
		}
	})
}

func (t *tx) host(id int64) (host crawl.Host) {
	for r := range t.sql(selectHost + "WHERE id = ?").int64(id).rows() {
		host = scanHost(r)
	}
	return host
}

// hostID adds a host that is new, at the back of the line.
func (t *tx) hostID(name string) int64 {
	id, ok := t.hostIDs[name]
	if ok {
		return id
	}
	if id = t.sql("SELECT id FROM hosts WHERE name = ?").text(name).number(); id == 0 {
		t.lastTurn++
		t.sql("INSERT INTO hosts (name, turn) VALUES (?, ?)").text(name).int64(t.lastTurn).exec()
		id = t.db.LastInsertRowID()
	}
	t.hostIDs[name] = id
	return id
}

func (t *tx) saveHost(h crawl.Host) {
	t.lastTurn = max(t.lastTurn, h.Turn)
	t.sql(`UPDATE hosts SET turn = ?, last_start = ?, last_served = ?, crawl_delay = ?, paused_until = ?,
		pause_reason = ?, trouble_since = ?, strikes = ?, pace = ?, pace_hold = ?, slowdowns = ? WHERE name = ?`).
		int64(h.Turn).time(h.LastStart).time(h.LastServed).duration(h.CrawlDelay).time(h.PausedUntil).
		text(h.PauseReason).time(h.TroubleSince).int(h.Strikes).duration(h.Pace).int(h.PaceHold).int(h.Slowdowns).
		text(h.Name).exec()
}
