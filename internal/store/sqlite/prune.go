package sqlite

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/dogged-crawler/dogged/internal/oslock"
)

// Prune removes the requests, items and cached pages of the windows, finishes any
// prune that was cut short, and gives the space back. A crawl may be running.
// It refuses the current window, and one with an item that a feed has yet to pass.
func (c *Crawl) Prune(labels []string) error {
	w := c.writer
	var refusal error
	var wins []int64
	err := w.write(func() {
		for _, label := range labels { // from this commit on, nothing reads the window
			if refusal == nil && !w.sql(`UPDATE windows SET pruned = 1 WHERE label = ?1 AND id <> (SELECT win FROM crawl) AND NOT EXISTS
				(SELECT 1 FROM feeds WHERE feeds.label IN ('', ?1) AND cursor < windows.last_item)`).text(label).exec() {
				refusal = fmt.Errorf("window %s is in use by a run or a feed; prune again when they have passed it", label)
			}
		}
		for r := range w.sql("SELECT id FROM windows WHERE pruned").rows() {
			wins = append(wins, r.int64())
		}
	})
	for _, win := range wins {
		err = cmp.Or(err, c.inSteps(func() bool { return w.pruneSome(win) }))
	}
	if err != nil {
		return err
	}
	err = c.inSteps(func() bool {
		w.note(w.db.Exec("PRAGMA incremental_vacuum(1000)"))
		return w.sql("PRAGMA freelist_count").number() > 0
	})
	w.lock()
	defer w.unlock()
	if err == nil { // the file shrinks when the log is written back
		if err = w.db.Exec("PRAGMA wal_checkpoint(PASSIVE)"); err != nil {
			err = w.explain("shrink", err)
		}
	}
	return cmp.Or(err, refusal)
}

func (c *conn) pruneSome(win int64) (more bool) {
	var ids []int64
	for r := range c.sql("SELECT id FROM requests WHERE win = ? LIMIT ?").int64(win).int(pageSize).rows() {
		ids = append(ids, r.int64())
	}
	for _, id := range ids {
		c.sql("DELETE FROM items WHERE request = ?").int64(id).exec()
		c.sql("DELETE FROM duplicates WHERE request = ?").int64(id).exec()
		c.sql("DELETE FROM responses WHERE request = ?").int64(id).exec()
		c.sql("DELETE FROM requests WHERE id = ?").int64(id).exec()
	}
	return len(ids) > 0 || c.sql("DELETE FROM tallies WHERE win = ?").int64(win).exec()
}

// inSteps runs short transactions until one says that there is no more to do.
func (c *Crawl) inSteps(step func() (more bool)) error {
	for more := true; more; c.giveWay() {
		if err := c.writer.write(func() { more = step() && c.writer.err == nil }); err != nil {
			return err
		}
	}
	return nil
}

// giveWay leaves a gap for a crawl that is waiting to write. SQLite has no queue
// of writers: one that waits just looks again every two milliseconds or so.
func (c *Crawl) giveWay() {
	if c.lock == nil && oslock.Held(c.base+lockSuffix) {
		time.Sleep(3 * time.Millisecond)
	}
}

// Size returns the bytes that the crawl's database takes, without its log.
func (c *Crawl) Size() (int64, error) {
	info, err := os.Stat(c.base + dbSuffix)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
