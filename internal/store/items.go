package store

import (
	"bytes"
	"encoding/json"
	"reflect"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

type itemKey struct{ itemType, key string }

func keyOf(item crawl.Item) itemKey { return itemKey{item.Type, item.Key} }

func (c conn) itemTag(k itemKey) []byte { return c.Tag(k.itemType, k.key) }

// observation is the last revision of an item in the window.
type observation struct {
	seq, request int64
	revision     int
	withdrawn    bool
	fields       []byte
}

func (t *tx) readObservations(win int64, outcomes []*crawl.Outcome) {
	var keys []itemKey
	for _, o := range outcomes {
		for _, item := range o.Items {
			keys = append(keys, keyOf(item))
		}
	}
	t.readItems(win, keys)
}

func (t *tx) readItems(win int64, keys []itemKey) {
	if keys = missing(t.items, keys); len(keys) > 0 {
		t.SQL("SELECT type, key, seq, request, revision, withdrawn, fields FROM items WHERE tag = ANY(?1) AND win = ?2").
			Blobs(mapSlice(keys, t.itemTag)).Int64(win).Later(func(r *sqldb.Row) {
			key, o := itemKey{r.Text(), r.Text()}, &observation{r.Int64(), r.Int64(), r.Int(), r.Bool(), r.Blob()}
			if last := t.items[key]; last == nil || last.revision < o.revision {
				t.items[key] = o
			}
		})
	}
}

// observed returns nil for an item that the window has never had.
func (t *tx) observed(key itemKey) *observation {
	return need(t, t.items, key, func(keys []itemKey) { t.readItems(t.win, keys) })
}

// saveItems keeps the first commit of each item. Only a page that is run again
// can revise its own items, or withdraw those that it no longer gives.
func (t *tx) saveItems(r *crawl.Request, items []crawl.Item, again bool) {
	if again {
		t.SQL("DELETE FROM duplicates WHERE request = ?").Int64(r.ID).Exec()
	}
	given := map[itemKey]bool{}
	for _, item := range items {
		key := keyOf(item)
		last := t.observed(key)
		if last == nil || last.withdrawn || last.request == r.ID && !given[key] {
			given[key] = true
			t.observe(r, item, last)
			continue
		}
		if !again {
			t.counts[countDuplicates]++
		}
		if last.request != r.ID {
			t.SQL("INSERT INTO duplicates VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING").
				Blob(t.itemTag(key)).Int64(t.win).Int64(r.ID).Text(string(item.Fields)).Exec()
		}
	}
	if again {
		t.withdraw(r, given)
	}
}

// observe makes r's item the one that stands, in place of last if there is one.
func (t *tx) observe(r *crawl.Request, item crawl.Item, last *observation) {
	t.countFields(item.Type, item.Fields, 1)
	next := &observation{request: r.ID, revision: 1, fields: item.Fields}
	if last != nil {
		if last.withdrawn {
			t.counts[countWithdrawn]--
		} else {
			t.countFields(item.Type, last.fields, -1)
		}
		next.revision = last.revision + 1
		if sameValues(last.fields, item.Fields) {
			last.withdrawn, last.request = false, r.ID
			t.SQL("UPDATE items SET withdrawn = 0, request = ? WHERE crawl = :crawl AND seq = ?").
				Int64(r.ID).Int64(last.seq).Exec()
			return
		}
	}
	t.lastItem++
	t.counts[countItems]++
	next.seq, t.items[keyOf(item)] = t.lastItem, next
	t.SQL("INSERT INTO items VALUES (?, :crawl, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?)").
		Int64(next.seq).Blob(t.itemTag(keyOf(item))).Int64(t.win).Int(next.revision).Int64(r.ID).Int64(t.run).Time(t.now).
		Text(item.Type).Text(item.Key).Text(r.Target().URL).Text(string(item.Fields)).Exec()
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
func (t *tx) withdraw(r *crawl.Request, given map[itemKey]bool) {
	var gone []itemKey
	t.SQL("SELECT i.type, i.key FROM items i WHERE i.request = ?2 AND " + isCurrent("i")).
		Int64(t.lastItem).Int64(r.ID).Each(func(row *sqldb.Row) {
		if key := (itemKey{row.Text(), row.Text()}); !given[key] {
			gone = append(gone, key)
		}
	})
	for _, key := range gone {
		last, item := t.observed(key), crawl.Item{Type: key.itemType, Key: key.key}
		var heir int64
		t.SQL("SELECT request, fields FROM duplicates WHERE tag = ? AND win = ? ORDER BY request LIMIT 1").
			Blob(t.itemTag(key)).Int64(t.win).Each(func(row *sqldb.Row) { heir, item.Fields = row.Int64(), row.Blob() })
		if page := t.requests([]int64{heir})[heir]; page != nil {
			t.SQL("DELETE FROM duplicates WHERE tag = ? AND win = ? AND request + 0 = ?").
				Blob(t.itemTag(key)).Int64(t.win).Int64(heir).Exec()
			t.observe(page, item, last)
		} else if last != nil {
			last.withdrawn = true
			t.SQL("UPDATE items SET withdrawn = 1 WHERE crawl = :crawl AND seq = ?").Int64(last.seq).Exec()
			t.countFields(item.Type, last.fields, -1)
			t.counts[countWithdrawn]++
		}
	}
}

// isCurrent is the condition that an item is its window's observation, as of the log position ?1.
func isCurrent(item string) string {
	return item + ".withdrawn = 0 AND (SELECT 1 FROM items later WHERE later.tag = " + item + ".tag AND later.win = " + item +
		".win AND later.revision > " + item + ".revision AND later.seq + 0 <= ?1 LIMIT 1) IS NULL"
}
