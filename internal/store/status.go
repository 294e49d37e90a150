package store

import (
	"strconv"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// reports describes a crawl and its requests, and changes nothing.
type reports struct{ *handle }

// MaxListed bounds the lists in a status, which must stay quick however large the crawl.
const MaxListed = 1000

// Status describes the crawl as of one moment.
func (c reports) Status(now time.Time) (*crawl.Status, error) {
	// The lock is looked at both before and during the read, so that a run which begins or ends meanwhile is not taken for dead.
	locked := c.db.Locked()
	s, err := sqldb.Read(c.db, func(conn sqldb.Conn, s *crawl.Status) {
		*s = crawl.Status{
			Crawl: c.name, Counters: map[string]int64{},
			Paused: []crawl.Pause{}, Feeds: []crawl.FeedStatus{}, Runs: []crawl.Run{}, Workers: []crawl.Worker{},
		}
		var win int64
		var outcome string
		conn.SQL("SELECT win, spider, (SELECT label FROM windows w WHERE w.id = c.win), outcome FROM crawls c WHERE c.id = :crawl").
			Each(func(r *sqldb.Row) { win, s.Spider, s.Window, outcome = r.Int64(), r.Text(), r.Text(), r.Text() })
		readCountsLater(conn, s, win)
		readListsLater(conn, s, now)
		alive := func(int64) bool { return locked || c.db.Locked() }
		if c.db.Shared {
			alive = readLeaseHolders(conn).IsAlive
		}
		readRuns(conn, s, alive)
		keepStillGrowing(conn, s)
		s.SetState(outcome, locked)
	})
	return &s, err
}

// readListsLater fills in the counters, the paused hosts and the feeds by the next Wait.
func readListsLater(c sqldb.Conn, s *crawl.Status, now time.Time) {
	c.SQL("SELECT name, value FROM spider_state WHERE crawl = :crawl AND counter = 1 ORDER BY name LIMIT ?").
		Int(MaxListed).Later(func(r *sqldb.Row) {
		name := r.Text()
		s.Counters[name], _ = strconv.ParseInt(r.Text(), 10, 64) // only Add makes a counter
	})
	c.SQL(`SELECT name, paused_until, pause_reason FROM hosts INDEXED BY hosts_paused
		WHERE paused_until > 0 AND paused_until > ? AND ` +
		inCrawl("id + 0") + " ORDER BY paused_until LIMIT ?").Time(now).Int(MaxListed).Later(func(r *sqldb.Row) {
		s.Paused = append(s.Paused, crawl.Pause{Host: r.Text(), Until: r.Time(), Reason: r.Text()})
	})
	c.SQL(selectFeed + fromFeeds).Later(func(r *sqldb.Row) {
		f := scanFeed(r)
		s.Feeds = append(s.Feeds, crawl.FeedStatus{Name: f.Name, Lag: f.Lag, Error: f.Error})
	})
}

// readRuns lists the runs. Those that are alive are listed as workers too.
func readRuns(c sqldb.Conn, s *crawl.Status, alive func(run int64) bool) {
	c.SQL(`SELECT r.started, r.outcome, r.reason, (SELECT label FROM windows WHERE id = r.win), r.version, r.changed, r.ended,
		w.run, r.machine, r.pid, w.state, w.hosts, w.in_flight, w.done
		FROM runs r LEFT JOIN workers w ON w.run = r.id WHERE ` + inCrawl("r.id") + " ORDER BY r.id").Each(func(r *sqldb.Row) {
		run := crawl.Run{
			Started: r.Time(), Outcome: r.Text(), Reason: r.Text(),
			Window: r.Text(), Version: r.Text(), SpiderChanged: r.Bool(), Ended: r.OptionalTime(),
		}
		if id := r.Int64(); id != 0 && alive(id) {
			run.Outcome = crawl.Running
			s.Workers = append(s.Workers, crawl.Worker{
				Run: len(s.Runs) + 1, Started: run.Started, Machine: r.Text(), PID: r.Int(),
				State: workerStateNames[r.Int()], Hosts: r.Int64(), InFlight: r.Int64(), Done: r.Int64(),
			})
		}
		s.Runs = append(s.Runs, run)
	})
}
