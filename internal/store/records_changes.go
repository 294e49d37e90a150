package store

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// ofPrevious is a subquery for a column of the record before row i of items, or NULL if the item is new or was removed since.
func ofPrevious(column string) string {
	const removalBetween = "(SELECT 1 FROM removals r WHERE r.tag = i.tag AND r.seq > p.seq AND r.seq < i.seq LIMIT 1)"
	return "(SELECT CASE WHEN " + removalBetween + " IS NULL THEN " + column + ` END FROM items p
		WHERE p.tag = i.tag AND p.win <= i.win AND p.seq + 0 < i.seq AND ` + notPruned("p.win") + `
		ORDER BY p.win DESC, p.revision DESC LIMIT 1)`
}

// mayDiffer is the SQL condition that row i of items does not share its fields with the record before.
var mayDiffer = "coalesce(" + ofPrevious(holderOf("p")) + ", 0) <> " + holderOf("i")

// isNotOvertaken is the SQL condition that no newer window had the item before row i was added, as one may if an old window
// is resumed.
const isNotOvertaken = `coalesce((SELECT o.seq FROM items o WHERE o.tag = i.tag AND o.win > i.win
	ORDER BY o.win, o.revision LIMIT 1), i.seq) >= i.seq`

// Changes is [Crawl.Records] for only the records that add or change an item, and the removals that were logged.
func (c *itemLog) Changes(after, through int64) ([]crawl.Record, error) {
	return c.withRemovals(after, through, "", func(conn sqldb.Conn, after, through int64, page *recordPage) {
		q := conn.SQL(c.selectRecord() + ", " + ofPrevious(fieldsOf("p")) + fromRecords +
			"AND " + mayDiffer + " AND " + isNotOvertaken + inOrder)
		var previous [][]byte
		c.readRange(q, after, through, page, func(r *sqldb.Row) { previous = append(previous, scanItem(r).Fields) })
		for i, fields := range previous {
			if record := &page.records[i]; len(fields) == 0 {
				record.Change = crawl.Added
			} else if !sameValues(fields, record.Fields) {
				record.Change = crawl.Changed
			}
		}
		page.records = slices.DeleteFunc(page.records, func(r crawl.Record) bool { return r.Change == "" })
	})
}

// Latest is [Crawl.Records] for only each item's latest record, or its removal if it has not come back.
func (c *itemLog) Latest(after, through int64) ([]crawl.Record, error) {
	const staysRemoved = `AND i.seq > coalesce((SELECT o.seq FROM items o WHERE o.tag = i.tag
		ORDER BY o.win DESC, o.revision DESC LIMIT 1), 0)`
	records, err := c.withRemovals(after, through, staysRemoved, func(conn sqldb.Conn, after, through int64, page *recordPage) {
		c.readRange(conn.SQL(c.selectRecord()+fromRecords+"AND i.withdrawn = 0 AND "+isLatest+inOrder), after, through, page, nil)
	})
	if err != nil {
		return nil, err
	}
	return records, c.db.Do(driver.Read, func(conn sqldb.Conn) {
		for i, record := range records {
			records[i].EarlierURLs = nil // the transaction may run twice
			conn.SQL("SELECT DISTINCT url FROM items WHERE tag = ? AND url <> ?").
				Blob(conn.Tag(record.Type, record.Key)).Text(record.URL).
				Later(func(r *sqldb.Row) { records[i].EarlierURLs = append(records[i].EarlierURLs, r.Text()) })
		}
	})
}

// selectRemovals is like a query of records, for the removals in the same range of the log.
var selectRemovals = "SELECT i.fields" + afterFields + strings.Replace(fromRecords, "items i NOT INDEXED", "removals i", 1)

// pageReader reads into page the next few records that it selects within (after, through].
type pageReader func(conn sqldb.Conn, after, through int64, page *recordPage)

// withRemovals returns the next few of the records that readItems selects, or of the removals that meet a condition, whichever
// come first in (after, through].
func (c *itemLog) withRemovals(after, through int64, condition string, readItems pageReader) ([]crawl.Record, error) {
	for after < through {
		page, err := sqldb.Read(c.db, func(conn sqldb.Conn, page *recordPage) {
			nextIn := func(table string) int64 {
				next := conn.SQL("SELECT min(seq) FROM " + table + " WHERE crawl = :crawl AND seq > ?").Int64(after).Number()
				return cmp.Or(next, math.MaxInt64)
			}
			item, removal := nextIn("items"), nextIn("removals")
			if page.through = through; min(item, removal) > min(through, math.MaxInt64-1) {
				return
			}
			end := min(through, min(item, removal)+logSpan)
			if item < removal {
				readItems(conn, after, min(end, removal-1), page)
				return
			}
			c.readRange(conn.SQL(selectRemovals+condition+inOrder), after, min(end, item-1), page, nil)
			for i := range page.records {
				page.records[i].Change = crawl.Removed
			}
		})
		if err != nil || len(page.records) > 0 {
			return page.records, err
		}
		after = page.through
	}
	return nil, nil
}

// readRange runs a query of the records in (after, through], and notes how far it got.
func (c *itemLog) readRange(q sqldb.Query, after, through int64, page *recordPage, rest func(*sqldb.Row)) {
	c.readRecords(q.Int64(through).Int64(after).Int64(through).Int64(c.nextRecordLimit()), &page.records, rest)
	q.Conn.Wait()
	if page.through = through; len(page.records) > 0 {
		page.through = page.records[len(page.records)-1].Seq
	}
}
