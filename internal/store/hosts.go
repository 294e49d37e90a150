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
	// run is the worker that may send requests to the host, and successor is the worker that it is being handed to, if any.
	run, successor int64
	// head is at or before the host's first request that is due. Its Position is 0 if no request is due.
	// A search of the queue starts there, and so skips the dead rows that PostgreSQL keeps until a vacuum.
	head crawl.QueueEntry
	// newHead is the first of the requests that peers have added since the host's worker last committed.
	newHead crawl.QueueEntry
	// unpaused means that the user has unpaused the host, and the run's batch was made before the run knew of it.
	unpaused bool
	dirty    bool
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

// hostOwner is what the column run holds for this process's hosts. Without peers, it has them all, and they are not marked.
func (c *handle) hostOwner() int64 {
	if c.db.Shared {
		return c.run
	}
	return 0
}

// EachHost visits this run's hosts that have a request due, by priority and then turn, until visit returns false.
func (c *runner) EachHost(visit func(crawl.Host) bool) error {
	const limit = 1100
	for after := (&host{Host: crawl.Host{Priority: math.MaxInt}}); ; {
		hosts, err := sqldb.Get(c.db, driver.WriterRead, func(conn sqldb.Conn, hosts *[]*host) {
			conn.SQL(selectHost + `INDEXED BY hosts_waiting WHERE run = ? AND rank IS NOT NULL AND (rank, turn, id) > (?, ?, ?)
				ORDER BY rank, turn, id LIMIT ? + 0`).
				Int64(c.hostOwner()).Rank(after.Priority).Int64(after.Turn).Int64(after.id).Int(limit).
				Later(func(r *sqldb.Row) { *hosts = append(*hosts, scanHost(r)) })
		})
		for _, after = range hosts {
			if err == nil && after.successor == 0 && !visit(after.Host) {
				return nil
			}
		}
		if err != nil || len(hosts) < limit {
			return err
		}
	}
}

// Host returns what is known of a host, which may be only its name.
func (c *runner) Host(name string) (crawl.Host, error) {
	return sqldb.Get(c.db, driver.WriterRead, func(conn sqldb.Conn, h *crawl.Host) {
		h.Name = name
		conn.SQL(selectHost + "WHERE tag = ?").Blob(conn.Tag(name)).Later(func(r *sqldb.Row) { *h = scanHost(r).Host })
	})
}
