package store

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// logSpan is how many positions of the log one transaction looks at, where it may select few of them.
const logSpan = 5000

// isLatest is the SQL condition that row i of items is its item's latest record, and no removal follows it.
const isLatest = `(SELECT 1 FROM items o WHERE o.tag = i.tag AND o.win > i.win LIMIT 1) IS NULL
	AND (SELECT 1 FROM items o WHERE o.tag = i.tag AND o.win = i.win AND o.revision > i.revision LIMIT 1) IS NULL
	AND (SELECT 1 FROM removals r WHERE r.tag = i.tag AND r.seq > i.seq LIMIT 1) IS NULL`

// LogRemovals adds to the log the items that the current window shows to be gone, if that window is finished. It also looks
// at the items that earlier windows left in doubt, and is safe to repeat.
func (c *Crawl) LogRemovals() (result crawl.Removals, _ error) {
	v, err := c.loadView(crawl.View{Changes: true})
	if err != nil || !v.finished {
		return result, err
	}
	// A notice of maintenance in the place of the start page leads to no other page, and fails nothing.
	if result.AreInDoubt = v.clean && v.hasCollapsed; result.AreInDoubt {
		v.clean = false
	}
	if v.clean && v.before != 0 { // the gaps can take long to read, so that is done before other writers are held up
		err = c.db.Do(driver.Read, func(conn sqldb.Conn) { v.readGaps(conn) })
	}
	for after := int64(0); after < v.last && err == nil; after += logSpan {
		var count, kept int64
		err = c.change(driver.BackgroundWrite, time.Now(), nil, func(t *tx) { count, kept = v.logRemovals(t, after) })
		result.Count, result.Kept = result.Count+count, result.Kept+kept
	}
	return result, err
}

// insertRemoval logs the item of record ?4 as removed.
var insertRemoval = "INSERT INTO removals SELECT ?1, crawl, tag, ?2, revision, run, ?3, type, key, url, " + fieldsOf("i") +
	" FROM items i WHERE crawl = :crawl AND seq = ?4"

// logRemovals looks at the items that the view's window lacks, and whose last records are in one span of the log.
func (v *View) logRemovals(t *tx, after int64) (count, kept int64) {
	type lastRecord struct {
		seq, request int64
		withdrawn    bool
	}
	var records []lastRecord
	t.SQL(`SELECT i.seq, i.request, i.withdrawn FROM items i NOT INDEXED WHERE i.crawl = :crawl AND i.seq > ?1 AND i.seq <= ?2
		AND (i.withdrawn = 1 OR i.win + 0 < ?3) AND ` + isLatest + " ORDER BY i.seq").Int64(after).Int64(after + logSpan).Int64(v.win).
		Each(func(r *sqldb.Row) { records = append(records, lastRecord{r.Int64(), r.Int64(), r.Bool()}) })
	cutOff := map[int64]bool{}
	for _, record := range records {
		if record.withdrawn || v.provesRemoval(t.Conn, record.request, cutOff) {
			t.lastItem++
			t.SQL(insertRemoval).Int64(t.lastItem).Int64(t.win).Time(t.now).Int64(record.seq).Exec()
			count++
		}
	}
	t.counts.add(countRemovals, count)
	return count, int64(len(records)) - count
}
