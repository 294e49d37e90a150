package store

import (
	"bytes"
	"encoding/json"
	"reflect"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// A record whose fields are, byte for byte, those of its item in the window before stores none. Its column same_as has the
// position of the holder: the one record that has them, and is never itself the same as another.

// holderOf is SQL for the position of the record that has the fields of a row of items.
func holderOf(item string) string {
	return "coalesce(nullif(" + item + ".same_as, 0), " + item + ".seq)"
}

// fieldsOf is SQL for the fields of a row of items.
func fieldsOf(item string) string {
	return "CASE WHEN " + item + ".same_as = 0 THEN " + item + ".fields ELSE (SELECT holder.fields FROM items holder " +
		"WHERE holder.crawl = :crawl AND holder.seq = " + item + ".same_as) END"
}

// fieldsOf is like the plain function, but also works on a store that has not been migrated yet.
func (c *itemLog) fieldsOf(item string) string {
	if c.db.IsOutdated() {
		return item + ".fields"
	}
	return fieldsOf(item)
}

// insertSharingFields adds a record. If the item's record in an earlier window has the same fields, it points to their holder.
var insertSharingFields = `INSERT INTO items SELECT ?1, :crawl, ?2, ?3, ?4, ?5, ?6, ?7, 0, ?8, ?9, ?10,
	CASE WHEN seq = 0 THEN ?11 ELSE '' END, seq
	FROM (SELECT coalesce(max(h.seq), 0) AS seq FROM items h WHERE h.crawl = :crawl AND h.fields = ?11 AND h.seq =
		(SELECT ` + holderOf("p") + ` FROM items p WHERE p.tag = ?2 AND p.win < ?3
		ORDER BY p.win DESC, p.revision DESC LIMIT 1)) AS holder`

// handOverFields prepares the records of some requests for deletion. If one holds fields for other windows, they move to the
// newest record that shares them, since that will be pruned last.
func handOverFields(c sqldb.Conn, requests []int64) {
	type handover struct {
		from, to int64
		tag      []byte
	}
	var all []handover
	c.SQL(`SELECT h.seq, (SELECT r.seq FROM items r WHERE r.tag = h.tag AND r.win <> h.win AND r.same_as = h.seq
		ORDER BY r.win DESC, r.revision DESC LIMIT 1), h.tag FROM items h WHERE h.request = ANY(?1) AND h.same_as = 0`).
		Int64s(requests).Each(func(r *sqldb.Row) {
		if h := (handover{r.Int64(), r.Int64(), r.Blob()}); h.to != 0 {
			all = append(all, h)
		}
	})
	for _, h := range all {
		c.SQL(`UPDATE items SET same_as = 0, fields = (SELECT fields FROM items WHERE crawl = :crawl AND seq = ?1)
			WHERE crawl = :crawl AND seq = ?2`).Int64(h.from).Int64(h.to).Exec()
		c.SQL("UPDATE items SET same_as = ?2 WHERE tag = ?3 AND same_as = ?1").Int64(h.from).Int64(h.to).Blob(h.tag).Exec()
	}
}

// renderedMark separates an item's fields from what was rendered of them, in the one column. JSON cannot contain it.
const renderedMark = "\x1e"

func storedFields(item crawl.Item) string {
	if item.Rendered == nil {
		return string(item.Fields)
	}
	return string(item.Fields) + renderedMark + string(item.Rendered)
}

// scanItem reads the column of fields into an item that has no type or key yet.
func scanItem(r *sqldb.Row) (item crawl.Item) {
	item.Fields, item.Rendered, _ = bytes.Cut(r.Blob(), []byte(renderedMark))
	return item
}

// sameValues compares two JSON objects, whatever the order of their fields.
func sameValues(a, b []byte) bool {
	if len(a) != len(b) || bytes.Equal(a, b) {
		return len(a) == len(b)
	}
	var x, y map[string]json.RawMessage
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}
