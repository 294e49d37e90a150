package sqlite

import (
	"bytes"
	"encoding/json"
	"reflect"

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
	if again {
		t.sql("DELETE FROM duplicates WHERE request = ?").int64(r.ID).exec()
	}
	given := map[int64]bool{}
	for _, item := range items {
		last := t.observed(item)
		if last.seq == 0 || last.withdrawn || last.request == r.ID && !given[last.seq] {
			given[t.observe(r, item, last)] = true
			continue
		}
		if !again {
			t.counts[countDuplicates]++
		}
		if last.request != r.ID {
			t.sql("INSERT OR IGNORE INTO duplicates VALUES (?, ?, ?, ?, ?)").
				int64(r.ID).int64(t.win).text(item.Type).text(item.Key).text(string(item.Fields)).exec()
		}
	}
	if again {
		t.withdraw(r, given)
	}
}

func (t *tx) observed(item crawl.Item) (last observation) {
	for row := range t.sql(`SELECT seq, request, revision, withdrawn, fields FROM items
		WHERE type = ? AND key = ? AND win = ? ORDER BY revision DESC LIMIT 1`).text(item.Type).text(item.Key).int64(t.win).rows() {
		last = observation{row.int64(), row.int64(), row.int(), row.bool(), row.blob()}
	}
	return last
}

// observe makes r's item the one that stands in place of last, and returns where it is in the log.
func (t *tx) observe(r *crawl.Request, item crawl.Item, last observation) int64 {
	if last.withdrawn {
		t.counts[countWithdrawn]--
	} else if last.seq != 0 {
		t.countFields(item.Type, last.fields, -1)
	}
	t.countFields(item.Type, item.Fields, 1)
	if last.seq != 0 && sameValues(last.fields, item.Fields) {
		t.sql("UPDATE items SET withdrawn = 0, request = ? WHERE seq = ?").int64(r.ID).int64(last.seq).exec()
		return last.seq
	}
	t.lastItem++
	t.counts[countItems]++
	t.sql("INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?)").
		int64(t.lastItem).int64(t.win).text(item.Type).text(item.Key).int(last.revision + 1).int64(r.ID).int64(t.run).
		time(t.now).text(r.Target().URL).text(string(item.Fields)).exec()
	return t.lastItem
}

// sameValues compares two JSON objects, whatever the order of their fields.
func sameValues(a, b []byte) bool {
	if len(a) != len(b) || bytes.Equal(a, b) {
		return len(a) == len(b)
	}
	var x, y map[string]json.RawMessage
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

// withdraw takes back r's items but those given, or hands them to another page that gives them.
func (t *tx) withdraw(r *crawl.Request, given map[int64]bool) {
	var gone []crawl.Item
	for row := range t.sql("SELECT seq, type, key FROM items i WHERE request = ?2 AND " + stands("i")).int64(t.lastItem).int64(r.ID).rows() {
		if !given[row.int64()] {
			gone = append(gone, crawl.Item{Type: row.text(), Key: row.text()})
		}
	}
	for _, item := range gone {
		last := t.observed(item)
		var duplicate, heir int64
		for row := range t.sql("SELECT rowid, request, fields FROM duplicates WHERE type = ? AND key = ? AND win = ? LIMIT 1").
			text(item.Type).text(item.Key).int64(t.win).rows() {
			duplicate, heir, item.Fields = row.int64(), row.int64(), row.blob()
		}
		if page := t.request(heir); page != nil {
			t.sql("DELETE FROM duplicates WHERE rowid = ?").int64(duplicate).exec()
			t.observe(page, item, last)
			continue
		}
		t.sql("UPDATE items SET withdrawn = 1 WHERE seq = ?").int64(last.seq).exec()
		t.countFields(item.Type, last.fields, -1)
		t.counts[countWithdrawn]++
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
