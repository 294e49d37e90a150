package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// itemTable is a transaction's view of the log of items.
//
// Within a window, an item belongs to the first page that gives its type and key. Other pages' copies
// are kept in the table of duplicates, in case that page is run again and no longer gives the item.
type itemTable struct {
	*txContext
	counts   *countTable
	latest   rowCache[itemKey, observation]
	contents *contentTable
}

type itemKey struct{ itemType, key string }

func keyOf(item crawl.Item) itemKey { return itemKey{item.Type, item.Key} }

// observation is the latest revision of an item in the window.
type observation struct {
	seq, request int64
	revision     int
	withdrawn    bool
	fields       []byte
}

func (t *itemTable) tag(k itemKey) []byte { return t.Tag(k.itemType, k.key) }

func (t *itemTable) prefetchOutcomes(win int64, outcomes []*crawl.Outcome) {
	var keys []itemKey
	for _, o := range outcomes {
		for _, item := range o.Items {
			keys = append(keys, keyOf(item))
		}
	}
	t.prefetch(win, keys)
	t.contents.prefetchOutcomes(win, outcomes)
}

var selectObservations = "SELECT type, key, seq, request, revision, withdrawn, " + fieldsOf("i") +
	" FROM items i WHERE tag = ANY(?1) AND win = ?2"

func (t *itemTable) prefetch(win int64, keys []itemKey) {
	if keys = t.latest.takeUnknown(keys); len(keys) > 0 {
		t.SQL(selectObservations).Blobs(mapSlice(keys, t.tag)).Int64(win).Later(func(r *sqldb.Row) {
			key, o := itemKey{r.Text(), r.Text()}, &observation{r.Int64(), r.Int64(), r.Int(), r.Bool(), scanItem(r).Fields}
			if last := t.latest[key]; last == nil || last.revision < o.revision {
				t.latest[key] = o
			}
		})
	}
}

// get returns nil for an item that the window has never had.
func (t *itemTable) get(key itemKey) *observation {
	return t.latest.load(t.Conn, key, func(keys []itemKey) { t.prefetch(t.win, keys) })
}

// save stores a page's items. On a rerun of the page, it revises the page's own items, and withdraws those that it no longer
// gives.
func (t *itemTable) save(r *crawl.Request, items []crawl.Item, rerun bool) {
	if rerun {
		t.SQL("DELETE FROM duplicates WHERE request = ?").Int64(r.ID).Exec()
		t.contents.forget(r)
	}
	given := map[itemKey]bool{}
	for _, item := range items {
		key := keyOf(item)
		last := t.get(key)
		isFree := last == nil || last.withdrawn || last.request == r.ID && !given[key]
		if isFree && (item.Digest == nil || !t.contents.isCopy(r, item, rerun)) {
			given[key] = true
			t.put(r, item, last)
			continue
		}
		if !rerun {
			t.counts.add(countDuplicates, 1)
		}
		if !isFree && last.request != r.ID {
			t.SQL("INSERT INTO duplicates VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING").
				Blob(t.tag(key)).Int64(t.win).Int64(r.ID).Text(storedFields(item)).Exec()
		}
	}
	if rerun {
		t.withdrawOthers(r, given)
	}
}

// put makes r's item the current one, in place of last if that is not nil. Only new values add a record to the log.
func (t *itemTable) put(r *crawl.Request, item crawl.Item, last *observation) {
	t.counts.addItem(item.Type, item.Fields, 1)
	next := &observation{request: r.ID, revision: 1, fields: item.Fields}
	if last != nil {
		if last.withdrawn {
			t.counts.add(countWithdrawn, -1)
		} else {
			t.counts.addItem(item.Type, last.fields, -1)
		}
		next.revision = last.revision + 1
		if sameValues(last.fields, item.Fields) && (!last.withdrawn || !t.isRemoved(keyOf(item), last.seq)) {
			last.withdrawn, last.request = false, r.ID
			t.SQL("UPDATE items SET withdrawn = 0, request = ? WHERE crawl = :crawl AND seq = ?").
				Int64(r.ID).Int64(last.seq).Exec()
			return
		}
		t.counts.add(countRevisions, 1)
	}
	t.lastItem++
	t.counts.add(countItems, 1)
	next.seq, t.latest[keyOf(item)] = t.lastItem, next
	insert := insertSharingFields
	if t.win == t.BaseID+1 { // the first window has nothing to compare with
		insert = "INSERT INTO items VALUES (?, :crawl, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?, 0)"
	}
	t.SQL(insert).Int64(next.seq).Blob(t.tag(keyOf(item))).Int64(t.win).Int(next.revision).Int64(r.ID).Int64(t.run).Time(t.now).
		Text(item.Type).Text(item.Key).Text(r.Target().URL + r.Route()).Text(storedFields(item)).Exec()
}

// isRemoved reports whether feeds have been told, since a record, that its item is gone.
func (t *itemTable) isRemoved(key itemKey, seq int64) bool {
	return t.SQL("SELECT 1 FROM removals WHERE tag = ? AND seq > ? LIMIT 1").Blob(t.tag(key)).Int64(seq).Number() == 1
}

// withdrawOthers withdraws r's items that are not among those given. If another page has a duplicate, that takes its place.
func (t *itemTable) withdrawOthers(r *crawl.Request, given map[itemKey]bool) {
	var gone []itemKey
	t.SQL("SELECT i.type, i.key FROM items i WHERE i.request = ?2 AND " + isCurrent("i")).
		Int64(t.lastItem).Int64(r.ID).Each(func(row *sqldb.Row) {
		if key := (itemKey{row.Text(), row.Text()}); !given[key] {
			gone = append(gone, key)
		}
	})
	for _, key := range gone {
		var item crawl.Item
		var otherID int64
		last := t.get(key)
		t.SQL("SELECT request, fields FROM duplicates WHERE tag = ? AND win = ? ORDER BY request LIMIT 1").
			Blob(t.tag(key)).Int64(t.win).Each(func(row *sqldb.Row) { otherID, item = row.Int64(), scanItem(row) })
		item.Type, item.Key = key.itemType, key.key
		if other := readRequest(t.Conn, otherID); other != nil {
			t.SQL("DELETE FROM duplicates WHERE tag = ? AND win = ? AND request + 0 = ?").
				Blob(t.tag(key)).Int64(t.win).Int64(otherID).Exec()
			t.put(other, item, last)
		} else if last != nil {
			last.withdrawn = true
			t.SQL("UPDATE items SET withdrawn = 1 WHERE crawl = :crawl AND seq = ?").Int64(last.seq).Exec()
			t.counts.addItem(item.Type, last.fields, -1)
			t.counts.add(countWithdrawn, 1)
		}
	}
}

// isCurrent is the SQL condition that a row of items is not withdrawn, and has no later revision up to the log's position ?1.
func isCurrent(item string) string {
	return item + ".withdrawn = 0 AND (SELECT 1 FROM items later WHERE later.tag = " + item + ".tag AND later.win = " + item +
		".win AND later.revision > " + item + ".revision AND later.seq + 0 <= ?1 LIMIT 1) IS NULL"
}
