package store

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// How far a list of seeds has been loaded is kept among the window's counts, under these prefixes and the list's id.
const countRows, countLoaded = "rows:", "loaded:"

type seedProgress struct {
	rows     int64
	complete bool
}

func readSeedProgress(c sqldb.Conn, win int64, list string) seedProgress {
	count := func(prefix string) int64 {
		return c.SQL("SELECT n FROM counts WHERE win = ? AND name = ?").Int64(win).Text(prefix + list).Number()
	}
	return seedProgress{count(countRows), count(countLoaded) > 0}
}

// SeedProgress returns how many rows of a list of seeds the current window has loaded, and whether that is all of them.
func (c *runner) SeedProgress(list string) (rows int64, complete bool, _ error) {
	p, err := sqldb.Read(c.db, func(conn sqldb.Conn, p *seedProgress) { *p = readSeedProgress(conn, currentWindow(conn), list) })
	return p.rows, p.complete, err
}

// AddSeeds commits a batch of seeds while no engine is running; an engine puts them in its [crawl.Batch].
// It returns the latest turn of any host, which each new host has raised.
func (c *runner) AddSeeds(b *crawl.SeedBatch) (turn int64, err error) {
	err = c.change(driver.BulkWrite, time.Now(), nil, func(t *tx) {
		t.addSeeds(b)
		turn = t.lastTurn
	})
	return turn, err
}

// Add queues those of the seeds that the current window lacks, and returns how many that is. The crawl may be running.
func (c *Crawl) Add(seeds []*crawl.Request) (added int64, err error) {
	err = c.write(func(t *tx) {
		t.requests.insertSeeds(seeds)
		if added = t.counts.change(crawl.Pending); added > 0 {
			t.sweeps++ // every worker has to look at the queue again
			t.workers.wakeAll()
		}
	})
	return added, err
}

// addSeeds enqueues the seeds that are new, and notes how far their list is loaded.
func (t *tx) addSeeds(b *crawl.SeedBatch) {
	before := readSeedProgress(t.Conn, t.win, b.ListID)
	if !before.complete {
		insert := seedInsert{t, b}
		insert.run(before.rows)
		t.counts.add(countRows+b.ListID, max(b.Rows-before.rows, 0))
		if b.Complete {
			t.counts.add(countLoaded+b.ListID, 1)
		}
	}
	if s := &t.seeding; s.underWay() && (b.Rest == nil || s.position(b.Rest.List, b.Rest.Row) > s.next.Position) {
		t.expectSeeds(b.Rest) // otherwise a peer is further on
	}
}
