package store

import (
	"cmp"
	"maps"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// State returns the committed JSON of a name in the spider's state, or nil.
func (c *Crawl) State(name string) ([]byte, error) {
	return read(c, func(r conn, value *[]byte) {
		r.SQL("SELECT value FROM spider_state WHERE crawl = :crawl AND tag = ?").
			Blob(r.Tag(name)).Later(func(r *sqldb.Row) { *value = r.Blob() })
	})
}

// EachState visits the committed names and their JSON, outside any transaction.
func (c *Crawl) EachState(visit func(name string, value []byte)) error {
	type entry struct {
		tag, value []byte
		name       string
	}
	for after := []byte{}; ; {
		entries, err := read(c, func(r conn, entries *[]entry) {
			r.SQL("SELECT tag, value, name FROM spider_state WHERE crawl = :crawl AND tag > ? ORDER BY tag LIMIT ? + 0").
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

// ForgetState removes names from the spider's state.
func (c *Crawl) ForgetState(names []string) error {
	return c.write(func(t *tx) {
		t.SQL("DELETE FROM spider_state WHERE tag = ANY(?1) AND crawl = :crawl").
			Blobs(mapSlice(names, func(name string) []byte { return t.Tag(name) })).Exec()
	})
}

type stateValue struct {
	json           []byte
	counter, dirty bool
}

// readCounters reads the values that the outcomes add to.
func (t *tx) readCounters(outcomes []*crawl.Outcome) {
	var names []string
	for _, o := range outcomes {
		for _, change := range o.StateChanges {
			if change.Value == nil {
				names = append(names, change.Name)
			}
		}
	}
	if names = missing(t.state, names); len(names) > 0 {
		t.SQL("SELECT name, value FROM spider_state WHERE tag = ANY(?1) AND crawl = :crawl").
			Blobs(mapSlice(names, func(name string) []byte { return t.Tag(name) })).Later(func(r *sqldb.Row) {
			name := r.Text()
			t.state[name] = &stateValue{json: r.Blob()}
		})
	}
}

// changeState makes all the changes or, if one of them cannot be made, none. For a page that
// is run again it leaves out the additions, which have been made.
func (t *tx) changeState(changes []crawl.StateChange, again bool) error {
	if len(changes) == 0 {
		return nil
	}
	changed := map[string]*stateValue{}
	for _, change := range changes {
		if again && change.Value == nil {
			continue
		}
		old := cmp.Or(changed[change.Name], t.state[change.Name], &stateValue{})
		value, err := change.Apply(old.json)
		if err != nil {
			return err
		}
		changed[change.Name] = &stateValue{json: value, counter: change.Value == nil, dirty: true}
	}
	maps.Copy(t.state, changed)
	return nil
}

func (t *tx) saveState() {
	for name, v := range t.state {
		if v != nil && v.dirty {
			v.dirty = false
			t.SQL(`INSERT INTO spider_state VALUES (:crawl, ?, ?, ?, ?)
				ON CONFLICT (crawl, tag) DO UPDATE SET value = excluded.value, counter = excluded.counter`).
				Blob(t.Tag(name)).Text(name).Text(string(v.json)).Bool(v.counter).Exec()
		}
	}
}
