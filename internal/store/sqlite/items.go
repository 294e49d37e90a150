package sqlite

import (
	"bytes"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// observation is the last revision of an item in the window.
type observation struct {
	seq, request int64
	revision     int
	withdrawn    bool
	fields       []byte
}

// saveItems keeps the first commit of each item. Only a page that is run again
// can revise its own items, or withdraw those that it no longer gives.
func (t *tx) saveItems(r *crawl.Request, items []crawl.Item, again bool) {
	given := map[int64]bool{}
	for _, item := range items {
		var last observation
		for row := range t.sql(`SELECT seq, request, revision, withdrawn, fields FROM items
			WHERE type = ? AND key = ? AND win = ? ORDER BY revision DESC LIMIT 1`).text(item.Type).text(item.Key).int64(t.win).rows() {
			last = observation{row.int64(), row.int64(), row.int(), row.bool(), row.blob()}
		}
		stands := last.seq != 0 && !last.withdrawn
		switch {
		case stands && (last.request != r.ID || given[last.seq]):
			if !again {
				t.counts[countDuplicates]++
			}
			continue
		case stands:
			t.countFields(item.Type, last.fields, -1)
		}
		if bytes.Equal(last.fields, item.Fields) {
			t.sql("UPDATE items SET withdrawn = 0, request = ? WHERE seq = ?").int64(r.ID).int64(last.seq).exec()
		} else {
			t.lastItem++
			t.counts[countItems]++
			last.seq = t.lastItem
			t.sql("INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?)").
				int64(last.seq).int64(t.win).text(item.Type).text(item.Key).int(last.revision + 1).int64(r.ID).int64(t.run).
				time(t.now).text(r.Target().URL).text(string(item.Fields)).exec()
		}
		given[last.seq] = true
		t.countFields(item.Type, item.Fields, 1)
	}
	if again {
		t.withdraw(r, given)
	}
}

func (t *tx) withdraw(r *crawl.Request, given map[int64]bool) {
	var gone []int64
	for row := range t.sql("SELECT seq, type, fields FROM items i WHERE request = ?2 AND " + stands("i")).int64(t.lastItem).int64(r.ID).rows() {
		if seq := row.int64(); !given[seq] {
			gone = append(gone, seq)
			t.countFields(row.text(), row.blob(), -1)
		}
	}
	for _, seq := range gone {
		t.sql("UPDATE items SET withdrawn = 1 WHERE seq = ?").int64(seq).exec()
	}
}

// stands is the condition that an item is its window's observation, as of the log position ?1.
func stands(item string) string {
	return "NOT " + item + ".withdrawn AND NOT EXISTS (SELECT 1 FROM items later WHERE " + sameItem("later", item) +
		" AND later.win = " + item + ".win AND later.revision > " + item + ".revision AND later.seq <= ?1)"
}

func sameItem(a, b string) string {
	return a + ".type = " + b + ".type AND " + a + ".key = " + b + ".key"
}

const selectRecord = `SELECT i.type, i.key, i.fields, i.seq, i.url, w.label, i.observed, i.revision, runs.version`

const fromRecords = ` FROM items i NOT INDEXED CROSS JOIN windows w ON w.id = i.win CROSS JOIN runs ON runs.id = i.run
	WHERE i.seq > ?2 AND i.seq <= ?1 AND NOT w.pruned `

// readRecords reads a stretch of what q selects. If keep is set, it reads the rest of each row.
func readRecords(q query, keep func(*row, *crawl.Record) bool) (records []crawl.Record) {
	const mostRecords, mostBytes = 500, 4 << 20
	size := 0
	for row := range q.rows() {
		record := crawl.Record{
			Item: crawl.Item{Type: row.text(), Key: row.text(), Fields: row.blob()},
			Seq:  row.int64(), URL: row.text(), Window: row.text(), ObservedAt: row.time(),
			Revision: row.int(), Version: row.text(),
		}
		if keep != nil && !keep(row, &record) {
			continue
		}
		records = append(records, record)
		if size += len(record.Fields); len(records) == mostRecords || size > mostBytes {
			break
		}
	}
	return records
}

// Records returns the next stretch of the item log within (after, through].
func (c *Crawl) Records(after, through int64) (records []crawl.Record, err error) {
	r := c.reader
	err = r.read(func() {
		records = readRecords(r.sql(selectRecord+fromRecords+"ORDER BY i.seq").int64(through).int64(after), nil)
	})
	return records, err
}

// LastRecord returns the position at which the item log ends.
func (c *Crawl) LastRecord() (last int64, err error) {
	err = c.reader.read(func() { last = c.reader.sql("SELECT last_item FROM crawl").number() })
	return last, err
}
