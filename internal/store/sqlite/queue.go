package sqlite

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Tickets returns the first requests that are due at host, in order. They stay pending.
func (c *Crawl) Tickets(host string, limit int) (tickets []crawl.Ticket, err error) {
	// The writer's connection has these pages cached, and is idle whenever a run reads ahead.
	w := c.writer
	err = w.read(func() {
		for r := range w.sql(`SELECT id, priority, place FROM requests INDEXED BY requests_due
			WHERE win = (SELECT win FROM crawl) AND host = (SELECT id FROM hosts WHERE name = ?)
			AND state = 0 AND not_before = 0 ORDER BY priority DESC, place`).text(host).rows() {
			if tickets = append(tickets, crawl.Ticket{ID: r.int64(), Priority: r.int(), Place: r.int64()}); len(tickets) == limit {
				break
			}
		}
	})
	return tickets, err
}

// promote makes due the requests whose time has come, and returns when the next one's does.
func (t *tx) promote() (next time.Time) {
	const most = 1000 // a transaction stays short; the rest are then due at once
	type due struct {
		host   int64
		ticket crawl.Ticket
	}
	var all []due
	for r := range t.sql(`SELECT not_before, host, id, priority, place FROM requests INDEXED BY requests_later
		WHERE win = ? AND state = 0 AND not_before > 0 ORDER BY not_before`).int64(t.win).rows() {
		if at := r.time(); at.After(t.now) || len(all) == most {
			next = at
			break
		}
		all = append(all, due{r.int64(), crawl.Ticket{ID: r.int64(), Priority: r.int(), Place: r.int64()}})
	}
	for _, d := range all {
		t.sql("UPDATE requests SET not_before = 0 WHERE id = ?").int64(d.ticket.ID).exec()
		t.arrive(d.host, d.ticket)
	}
	return next
}
