package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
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
func (c *Crawl) SeedProgress(list string) (rows int64, complete bool, _ error) {
	p, err := sqldb.Read(c.db, func(conn sqldb.Conn, p *seedProgress) { *p = readSeedProgress(conn, currentWindow(conn), list) })
	return p.rows, p.complete, err
}

// AddSeeds enqueues the seeds that are new, and notes in the same transaction that their list has been
// read through so many rows. It returns the latest turn of any host, which each new host has raised.
func (c *Crawl) AddSeeds(list string, seeds []*crawl.Request, rows int64, complete bool) (turn int64, err error) {
	err = c.write(func(t *tx) {
		before := readSeedProgress(t.Conn, t.win, list)
		if rows > before.rows { // otherwise a peer has loaded these rows already
			t.requests.insertSeeds(seeds)
			t.counts.add(countRows+list, rows-before.rows)
		}
		if complete && !before.complete {
			t.counts.add(countLoaded+list, 1)
		}
		turn = t.lastTurn
	})
	return turn, err
}
