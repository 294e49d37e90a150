package crawl

import (
	"fmt"
	"slices"
	"time"
)

// Item is a piece of data that a handler emits, such as one product.
type Item struct {
	Type, Key string // together they identify the item within a window
	Fields    []byte // a JSON object
	// Rendered, if set, is a JSON object that has the item as another program has already written it for each of its feeds.
	Rendered []byte
	// Digest, if set, stands for the content of the item's page. Of a window's items with one digest, only one is kept.
	Digest []byte
}

// ItemType names a type of item and its fields.
type ItemType struct {
	Name   string
	Fields []string
}

// Record is an item that has been committed to the crawl's log.
type Record struct {
	Item
	Seq        int64     // the record's sequence number in the log, from 1
	URL        string    // the page that emitted the item, after any redirects
	Window     string    // the window's label
	ObservedAt time.Time // when the record was committed
	Revision   int       // 1 at first, and one more each time that the item is stored with new values in the same window
	Version    string    // the spider's version
	Change     Change    // set only where changes were asked for
	// Before has the fields of the window before, where a view of changes has found that they differ.
	Before []byte
	// EarlierURLs are the other pages that have given the item. They are set only in the latest records.
	EarlierURLs []string
}

// ItemVersion is a record in an item's history.
type ItemVersion struct {
	Record
	Request int64 // the ID of the request that gave it
	// Withdrawn says that its page was handled again, and no longer gave it.
	Withdrawn bool
}

// Change is what has become of an item.
type Change string

// The changes.
const (
	Added   Change = "added"
	Changed Change = "changed"
	Removed Change = "removed"
)

// MetaFields are the fields that a feed adds after an item's own fields, in order.
var MetaFields = []string{"_type", "_key", "_url", "_window", "_observed_at", "_revision", "_version"}

// CheckField returns an error if an item may not have a field of this name, because feeds add such a field themselves.
func CheckField(name string) error {
	if name == "_change" || slices.Contains(MetaFields, name) {
		return fmt.Errorf("feeds add a field named %s themselves; give yours another name", name)
	}
	return nil
}

// View selects the records that an export contains. The zero value selects the latest record of each item.
type View struct {
	// Window limits the view to the window with this label. With Changes, the default is the current window.
	Window string
	// History selects an item's record from every window, instead of only from the latest.
	History bool
	// Changes selects only the items that were added, changed or removed since the window before.
	Changes bool
}

// Removals is what a run found to be gone when its window was finished.
type Removals struct {
	Count int64
	// Kept counts the items that the window lacks, but that are not known to be gone.
	Kept int64
	// AreInDoubt means that the window has suspiciously few items, so an item that no link led to is kept for one more window.
	AreInDoubt bool
}
