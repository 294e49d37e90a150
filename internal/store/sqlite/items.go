package sqlite

import "github.com/dogged-crawler/dogged/internal/crawl"

func (t *tx) saveItem(r *crawl.Request, item crawl.Item) {
	if t.sql("INSERT INTO items VALUES (?, ?, ?, ?, 1, ?, ?, ?, ?, ?) ON CONFLICT (type, key, win, revision) DO NOTHING").
		int64(t.lastItem + 1).int64(t.win).text(item.Type).text(item.Key).int64(r.ID).int64(t.run).time(t.now).
		text(r.Target().URL).text(string(item.Fields)).exec() {
		t.lastItem++
		t.counts[countItems]++
	} else {
		t.counts[countDuplicates]++
	}
}

// Records returns the next stretch of the item log within (after, through].
func (c *Crawl) Records(after, through int64) (records []crawl.Record, err error) {
	const mostRecords, mostBytes = 500, 4 << 20
	r := c.reader
	err = r.read(func() {
		size := 0
		for row := range r.sql(`SELECT type, key, fields, seq, url, w.label, observed, revision, runs.version
			FROM items CROSS JOIN windows w ON w.id = items.win CROSS JOIN runs ON runs.id = run
			WHERE seq > ? AND seq <= ? ORDER BY seq`).int64(after).int64(through).rows() {
			record := crawl.Record{
				Item: crawl.Item{Type: row.text(), Key: row.text(), Fields: row.blob()},
				Seq:  row.int64(), URL: row.text(), Window: row.text(), ObservedAt: row.time(),
				Revision: row.int(), Version: row.text(),
			}
			records = append(records, record)
			if size += len(record.Fields); len(records) == mostRecords || size > mostBytes {
				break
			}
		}
	})
	return records, err
}

// LastRecord returns the position at which the item log ends.
func (c *Crawl) LastRecord() (last int64, err error) {
	err = c.reader.read(func() { last = c.reader.sql("SELECT last_item FROM crawl").number() })
	return last, err
}
