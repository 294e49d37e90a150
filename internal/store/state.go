package store

import (
	"cmp"
	"maps"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// spiderState reads and changes the named values that a spider keeps, outside a page's transaction.
type spiderState struct{ *handle }

// State returns the committed JSON of a name in the spider's state, or nil.
func (c spiderState) State(name string) ([]byte, error) {
	return sqldb.Read(c.db, func(conn sqldb.Conn, value *[]byte) {
		conn.SQL("SELECT value FROM spider_state WHERE crawl = :crawl AND tag = ?").
			Blob(conn.Tag(name)).Later(func(r *sqldb.Row) { *value = r.Blob() })
	})
}

// EachState visits the committed names and their JSON, outside any transaction.
func (c spiderState) EachState(visit func(name string, value []byte)) error {
	type entry struct {
		tag, value []byte
		name       string
	}
	for after := []byte{}; ; {
		entries, err := sqldb.Read(c.db, func(conn sqldb.Conn, entries *[]entry) {
			conn.SQL("SELECT tag, value, name FROM spider_state WHERE crawl = :crawl AND tag > ? ORDER BY tag LIMIT ? + 0").
				Blob(after).Int(pageSize).
				Later(func(r *sqldb.Row) { *entries = append(*entries, entry{r.Blob(), r.Blob(), r.Text()}) })
		})
		for _, e := range entries {
			visit(e.name, e.value)
			after = e.tag
		}
		if err != nil || len(entries) < pageSize {
			return err
		}
	}
}

func (c spiderState) set(name string, value []byte) error {
	return c.write(func(t *tx) { t.Fail(t.state.apply([]crawl.StateChange{{Name: name, Value: value}}, false)) })
}

// ForgetState removes names from the spider's state.
func (c spiderState) ForgetState(names []string) error {
	return c.write(func(t *tx) {
		t.SQL("DELETE FROM spider_state WHERE tag = ANY(?1) AND crawl = :crawl").
			Blobs(tagsOf(t.Conn, names)).Exec()
	})
}

// stateTable is a transaction's view of the spider's state.
type stateTable struct {
	*txContext
	values rowCache[string, stateValue]
}

type stateValue struct {
	json           []byte
	counter, dirty bool
}

// prefetchCounters reads the values that the outcomes add to.
func (t *stateTable) prefetchCounters(outcomes []*crawl.Outcome) {
	var names []string
	for _, o := range outcomes {
		for _, change := range o.StateChanges {
			if change.Value == nil {
				names = append(names, change.Name)
			}
		}
	}
	if names = t.values.takeUnknown(names); len(names) > 0 {
		t.SQL("SELECT name, value FROM spider_state WHERE tag = ANY(?1) AND crawl = :crawl").
			Blobs(tagsOf(t.Conn, names)).Later(func(r *sqldb.Row) {
			name := r.Text()
			t.values[name] = &stateValue{json: r.Blob()}
		})
	}
}

// apply makes all the changes or, if one of them cannot be made, none.
// On a rerun of a page it leaves out the additions to counters, which the first run has made.
func (t *stateTable) apply(changes []crawl.StateChange, rerun bool) error {
	if len(changes) == 0 {
		return nil
	}
	changed := map[string]*stateValue{}
	for _, change := range changes {
		if rerun && change.Value == nil {
			continue
		}
		old := cmp.Or(changed[change.Name], t.values[change.Name], &stateValue{})
		value, err := change.Apply(old.json)
		if err != nil {
			return err
		}
		changed[change.Name] = &stateValue{json: value, counter: change.Value == nil, dirty: true}
	}
	maps.Copy(t.values, changed)
	return nil
}

// count adds to a counter that no outcome names.
func (t *stateTable) count(name string, n int64) {
	changes := []crawl.StateChange{{Name: name, Add: n}}
	t.prefetchCounters([]*crawl.Outcome{{Yield: crawl.Yield{StateChanges: changes}}})
	t.Wait()
	_ = t.apply(changes, false) // it fails only if the spider has put something else under that name
}

func (t *stateTable) flush() {
	for name, v := range t.values {
		if v != nil && v.dirty {
			v.dirty = false
			t.SQL(`INSERT INTO spider_state VALUES (:crawl, ?, ?, ?, ?)
				ON CONFLICT (crawl, tag) DO UPDATE SET value = excluded.value, counter = excluded.counter`).
				Blob(t.Tag(name)).Text(name).Text(string(v.json)).Bool(v.counter).Exec()
		}
	}
}
