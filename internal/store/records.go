package store

import (
	"cmp"
	"sync/atomic"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// itemLog reads the log of items.
type itemLog struct {
	*handle
	// recordLimit is how many records the next read asks for.
	recordLimit atomic.Int64
}

func (c *itemLog) selectRecord() string { return "SELECT " + c.fieldsOf("i") + afterFields }

const afterFields = ", i.type, i.key, i.seq, i.url, w.label, i.observed, i.revision, runs.version"

// fromRecords selects the records whose positions in the log are within (?2, ?3].
const fromRecords = ` FROM items i NOT INDEXED CROSS JOIN windows w ON w.id = i.win CROSS JOIN runs ON runs.id = i.run
	WHERE i.crawl = :crawl AND i.seq > ?2 AND i.seq <= ?3 AND w.pruned = 0 `

// inOrder ends a query of records, whose limit is ?4.
const inOrder = " ORDER BY i.seq LIMIT ?4 + 0"

const maxRecords = 500

// nextRecordLimit is how many records to ask for. It adapts to the size of the records,
// because PostgreSQL sends every row that was asked for, even if the reader stops early.
func (c *itemLog) nextRecordLimit() int64 { return cmp.Or(c.recordLimit.Load(), maxRecords/10) }

// readRecords reads up to a few megabytes of the records that q selects, by the next Wait.
// If q has further columns, rest is called to read them.
func (c *itemLog) readRecords(q sqldb.Query, records *[]crawl.Record, rest func(*sqldb.Row)) {
	const maxBytes = 4 << 20
	size := 0
	q.While(func(row *sqldb.Row) bool {
		item := scanItem(row)
		item.Type, item.Key = row.Text(), row.Text()
		record := crawl.Record{
			Item: item, Seq: row.Int64(), URL: row.Text(), Window: row.Text(), ObservedAt: row.Time(),
			Revision: row.Int(), Version: row.Text(),
		}
		if rest != nil {
			rest(row)
		}
		*records = append(*records, record)
		size += len(record.Fields) + len(record.Rendered)
		c.recordLimit.Store(int64(min(1+len(*records)*maxBytes/max(size, 1), maxRecords)))
		return size <= maxBytes
	})
}

// Records returns the next few records of the item log within (after, through], or none if there are no more.
func (c *itemLog) Records(after, through int64) ([]crawl.Record, error) {
	return sqldb.Read(c.db, func(conn sqldb.Conn, records *[]crawl.Record) {
		c.readRecords(conn.SQL(c.selectRecord()+fromRecords+inOrder).
			Int64(through).Int64(after).Int64(through).Int64(c.nextRecordLimit()), records, nil)
	})
}

// LastRecord returns the position at which the item log ends.
func (c *itemLog) LastRecord() (int64, error) {
	return sqldb.Read(c.db, func(conn sqldb.Conn, last *int64) {
		conn.SQL("SELECT last_item FROM crawls WHERE id = :crawl").Later(func(r *sqldb.Row) { *last = r.Int64() })
	})
}
