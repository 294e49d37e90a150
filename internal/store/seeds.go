package store

import "github.com/dogged-crawler/dogged/internal/crawl"

// How far a list of seeds has been loaded is kept among the window's counts, under these prefixes.
const countRows, countLoaded = "rows:", "loaded:"

// SeedProgress returns how many rows of a list the window has taken in, and whether that is all of them.
func (c *Crawl) SeedProgress(list string) (rows int64, whole bool, _ error) {
	l, err := read(c, func(r conn, l *loading) { *l = r.loaded(r.currentWindow(), list) })
	return l.rows, l.whole, err
}

type loading struct {
	rows  int64
	whole bool
}

func (c conn) loaded(win int64, list string) loading {
	count := func(prefix string) int64 {
		return c.SQL("SELECT n FROM counts WHERE win = ? AND name = ?").Int64(win).Text(prefix + list).Number()
	}
	return loading{count(countRows), count(countLoaded) > 0}
}

// AddSeeds adds the seeds that are new, and notes in the same transaction that the list has been read through so many rows.
// It returns the latest turn, which each new host has raised.
func (c *Crawl) AddSeeds(list string, seeds []*crawl.Request, rows int64, whole bool) (turn int64, err error) {
	err = c.write(func(t *tx) {
		before := t.loaded(t.win, list)
		if rows > before.rows { // or another worker was quicker
			t.insertSeeds(seeds)
			t.counts[countRows+list] = rows - before.rows
		}
		if whole && !before.whole {
			t.counts[countLoaded+list] = 1
		}
		turn = t.lastTurn
	})
	return turn, err
}

func (t *tx) insertSeeds(seeds []*crawl.Request) {
	t.readLinks(t.win, seeds)
	t.Wait()
	for _, seed := range seeds {
		if t.enqueue(seed, 0) {
			t.countDiscovered(seed)
		}
	}
}
