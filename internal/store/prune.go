package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// markPruned marks the window labelled ?1, unless it is the current window, ?2, or a feed has yet to deliver its items.
var markPruned = `UPDATE windows SET pruned = 1 WHERE ` + inCrawl("id") + ` AND label = ?1 AND id <> ?2 AND NOT EXISTS
	(SELECT 1 FROM feeds WHERE ` + inCrawl("feeds.id") + ` AND feeds.label IN ('', ?1) AND cursor < windows.last_item)`

// Prune removes the requests, items and cached pages of the windows, finishes any
// prune that was cut short, and gives the space back. A crawl may be running.
// It fails for the current window, and for a window with an item that a feed has yet to deliver.
// With keepsDoubtful it leaves, unseen, each item that no later window has and that is not known to be gone, so that
// [Crawl.LogRemovals] can still decide on it.
func (c *Crawl) Prune(labels []string, keepsDoubtful bool) error {
	var inUse error
	var wins []int64
	err := c.write(func(t *tx) {
		inUse = nil
		for _, label := range labels { // from this commit on, nothing reads the window
			if inUse == nil && !t.SQL(markPruned).Text(label).Int64(t.win).Changed() {
				inUse = fmt.Errorf("window %s is in use by a run or a feed; prune again when they have passed it", label)
			}
		}
		wins = t.SQL("SELECT id FROM windows WHERE " + inCrawl("id") + " AND pruned = 1 ORDER BY id").Numbers()
	})
	for _, win := range wins {
		for after := []byte{}; err == nil && after != nil; {
			from := after
			after, err = sqldb.Get(c.db, driver.BackgroundWrite, func(conn sqldb.Conn, next *[]byte) {
				*next = c.pruneSome(conn, win, from, keepsDoubtful)
			})
		}
	}
	if err != nil {
		return err
	}
	return cmp.Or(c.db.Shrink(), inUse)
}

// pruneSome removes the next few of a window's requests whose keys are above after, with their items and cached pages.
// It returns the last key that it removed, or nil if none was left.
func (c *Crawl) pruneSome(conn sqldb.Conn, win int64, after []byte, keepsDoubtful bool) (last []byte) {
	var ids []int64
	conn.SQL("SELECT id, key FROM requests WHERE win = ? AND key > ? ORDER BY key LIMIT ?").Int64(win).Blob(after).Int(pageSize).
		Each(func(r *sqldb.Row) { ids, last = append(ids, r.Int64()), r.Blob() })
	if keepsDoubtful {
		doubtful := conn.SQL("SELECT DISTINCT i.request FROM items i WHERE i.request = ANY(?1) AND " + isLatest).
			Int64s(ids).Numbers()
		ids = slices.DeleteFunc(ids, func(id int64) bool { return slices.Contains(doubtful, id) })
	}
	byRequest := []string{"duplicates WHERE request", "responses WHERE request", "requests WHERE id"}
	if c.db.IsOutdated() {
		c.failIfMigrated(conn)
		byRequest = append(byRequest, "items WHERE request")
	} else {
		handOverFields(conn, ids)
		byRequest = append(byRequest, "items WHERE request", "contents WHERE request")
	}
	for _, rows := range byRequest {
		conn.SQL("DELETE FROM " + rows + " = ANY(?1)").Int64s(ids).Exec()
	}
	if last == nil {
		conn.SQL("DELETE FROM tallies WHERE win = ?").Int64(win).Exec()
	}
	if last == nil && !c.db.IsOutdated() {
		conn.SQL("DELETE FROM removals WHERE crawl = :crawl AND win = ?").Int64(win).Exec()
		conn.SQL("DELETE FROM activity WHERE win = ?").Int64(win).Exec()
	}
	return last
}

// failIfMigrated stops a prune that began on a store in the format of 0.1.0, in which no record could share another's fields.
func (c *Crawl) failIfMigrated(conn sqldb.Conn) {
	query := "SELECT count(*) FROM sqlite_schema WHERE name = 'removals'"
	if c.db.Shared {
		query = "SELECT count(*) FROM format WHERE version > 2"
	}
	if conn.SQL(query).Number() > 0 {
		conn.Fail(errors.New("a run has migrated the store meanwhile; prune again"))
	}
}
