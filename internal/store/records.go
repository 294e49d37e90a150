package store

import (
	"cmp"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

const selectRecord = `SELECT i.type, i.key, i.fields, i.seq, i.url, w.label, i.observed, i.revision, runs.version`

// fromRecords is the log within (?2, ?3].
const fromRecords = ` FROM items i NOT INDEXED CROSS JOIN windows w ON w.id = i.win CROSS JOIN runs ON runs.id = i.run
	WHERE i.crawl = :crawl AND i.seq > ?2 AND i.seq <= ?3 AND w.pruned = 0 `

// inOrder ends a query of records, whose limit is ?4.
const inOrder = " ORDER BY i.seq LIMIT ?4 + 0"

const maxRecords = 500

// nextRecordLimit is how many records to ask for. It follows their size, since a server sends all that were asked for.
func (c *Crawl) nextRecordLimit() int64 { return cmp.Or(c.recordLimit.Load(), maxRecords/10) }

// readRecords reads a stretch of what q selects, by the next Wait. If rest is set, it reads the rest of each row.
func (c *Crawl) readRecords(q sqldb.Query, records *[]crawl.Record, rest func(*sqldb.Row)) {
	const mostBytes = 4 << 20
	size := 0
	q.While(func(row *sqldb.Row) bool {
		record := crawl.Record{
			Item: crawl.Item{Type: row.Text(), Key: row.Text(), Fields: row.Blob()},
			Seq:  row.Int64(), URL: row.Text(), Window: row.Text(), ObservedAt: row.Time(),
			Revision: row.Int(), Version: row.Text(),
		}
		if rest != nil {
			rest(row)
		}
		*records = append(*records, record)
		size += len(record.Fields)
		c.recordLimit.Store(int64(min(1+len(*records)*mostBytes/max(size, 1), maxRecords)))
		return size <= mostBytes
	})
}

// Records returns the next stretch of the item log within (after, through].
func (c *Crawl) Records(after, through int64) ([]crawl.Record, error) {
	return read(c, func(r conn, records *[]crawl.Record) {
		c.readRecords(r.SQL(selectRecord+fromRecords+inOrder).
			Int64(through).Int64(after).Int64(through).Int64(c.nextRecordLimit()), records, nil)
	})
}

// LastRecord returns the position at which the item log ends.
func (c *Crawl) LastRecord() (int64, error) {
	return read(c, func(r conn, last *int64) {
		r.SQL("SELECT last_item FROM crawls WHERE id = :crawl").Later(func(r *sqldb.Row) { *last = r.Int64() })
	})
}
