package store

import "github.com/dogged-crawler/dogged/internal/crawl"

// How far a list of seeds has been loaded is kept among the window's counts, under these prefixes.
const countRows, countLoaded = "rows:", "loaded:"

// Loaded returns how many rows of a list the window has taken in, and whether that is all of them.
func (c *Crawl) Loaded(list string) (rows int64, whole bool, _ error) {
	n, err := read(c, func(r conn, n *[2]int64) { *n = r.loaded(r.currentWindow(), list) })
	return n[0], n[1] > 0, err
}

func (c conn) loaded(win int64, list string) [2]int64 {
	const count = "SELECT n FROM counts WHERE win = ? AND name = ?"
	return [2]int64{c.sql(count).int64(win).text(countRows + list).number(), c.sql(count).int64(win).text(countLoaded + list).number()}
}

// Load adds the seeds that are new, and notes in the same transaction that the list has been read through so many rows.
// It returns the latest turn, which each new host has raised.
func (c *Crawl) Load(list string, seeds []*crawl.Request, rows int64, whole bool) (turn int64, err error) {
	err = c.write(func(t *tx) {
		before := t.loaded(t.win, list)
		if rows > before[0] { // or another worker was quicker
			t.sow(seeds)
			t.counts[countRows+list] = rows - before[0]
		}
		if whole && before[1] == 0 {
			t.counts[countLoaded+list] = 1
		}
		turn = t.lastTurn
	})
	return turn, err
}

func (t *tx) sow(seeds []*crawl.Request) {
	t.readLinks(t.win, seeds)
	t.Wait()
	for _, seed := range seeds {
		if t.enqueue(seed, 0) {
			t.countDiscovered(seed)
		}
	}
}
