package sqlite

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
)

// State returns the committed JSON of a name in the spider's state, or nil.
func (c *Crawl) State(name string) (value []byte, err error) {
	err = c.reader.read(func() { value = c.reader.state(name) })
	return value, err
}

func (c *conn) state(name string) (value []byte) {
	for r := range c.sql("SELECT value FROM spider_state WHERE name = ?").text(name).rows() {
		value = r.blob()
	}
	return value
}

// changeState makes all the changes or, if one of them cannot be made, none. For a page that
// is run again it leaves out the additions, which have been made.
func (t *tx) changeState(changes []crawl.Change, again bool) error {
	if len(changes) == 0 {
		return nil
	}
	values, counters := map[string][]byte{}, map[string]bool{}
	for _, change := range changes {
		if again && change.Value == nil {
			continue
		}
		old, ok := values[change.Name]
		if !ok && change.Value == nil {
			old = t.state(change.Name)
		}
		value, err := change.Apply(old)
		if err != nil {
			return err
		}
		values[change.Name], counters[change.Name] = value, change.Value == nil
	}
	for name, value := range values {
		t.sql("INSERT INTO spider_state VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value, counter = excluded.counter").
			text(name).text(string(value)).bool(counters[name]).exec()
	}
	return nil
}
