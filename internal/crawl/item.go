package crawl

import (
	"fmt"
	"slices"
	"time"
)

// Item is a record as a handler emits it.
type Item struct {
	Type, Key string
	Fields    []byte // a JSON object
}

// ItemType is a type of item with the fields that a spider declares for it.
type ItemType struct {
	Name   string
	Fields []string
}

// Record is an item as it was committed.
type Record struct {
	Item
	Seq        int64 // its place in the crawl's log of items, from 1
	URL        string
	Window     string
	ObservedAt time.Time
	Revision   int
	Version    string
	Change     string // added, changed or removed, in a view of changes
}

// MetaFields are the names that a feed adds to an item's own, in their order.
var MetaFields = []string{"_type", "_key", "_url", "_window", "_observed_at", "_revision", "_version"}

// CheckField refuses a name for an item's own field that a feed would write a second time.
func CheckField(name string) error {
	if name == "_change" || slices.Contains(MetaFields, name) {
		return fmt.Errorf("feeds add a field named %s themselves; give yours another name", name)
	}
	return nil
}

// View says which records of the log an export gives.
type View struct {
	// Window is a label. With Changes it defaults to the current window.
	Window string
	// History gives each window's observation, where the default gives the latest.
	History bool
	Changes bool
}
