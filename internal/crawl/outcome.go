package crawl

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// Yield is what a handler made of a page.
type Yield struct {
	Links   []*Request
	Items   []Item
	Changes []Change
	// Totals are how many items of each type the page says that the site has.
	Totals map[string]int64
}

// SetTotal notes how many items of a type the page says that the site has.
func (y *Yield) SetTotal(itemType string, total int64) {
	if y.Totals == nil {
		y.Totals = map[string]int64{}
	}
	y.Totals[itemType] = total
}

// Outcome is all that one turn of a request changes. A store commits the whole
// of it or none.
type Outcome struct {
	// Request has its new state. Pending puts it back in the queue.
	Request *Request
	// ToBack gives a pending request a new place, behind its equals.
	ToBack bool
	// Restart says that the request has left its redirects behind.
	Restart bool
	// TurnedAway says that the site asked to log in. It is for the engine, and is not stored.
	TurnedAway bool
	Yield
	Cookies []Cookie
	Robots  *Robots
	Cached  *Cached
	// Widen is a URL that a seed redirected to, which joins the default scope.
	Widen string
	// OutOfScope and TooLong are links that were turned away, of which a label and a host are known.
	OutOfScope, TooLong []*Request
	// Replayed says that the request was not claimed: it is done or failed, and its page came from the cache.
	Replayed bool
}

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

// Change sets a value in the spider's state or, if Value is nil, adds to it.
type Change struct {
	Name  string
	Value []byte // JSON
	Add   int64
}

// Apply returns the JSON that the change makes of old, which is nil if the name is unset.
func (c Change) Apply(old []byte) ([]byte, error) {
	if c.Value != nil {
		return c.Value, nil
	}
	n, err := strconv.ParseInt(string(old), 10, 64)
	if old != nil && err != nil {
		return nil, fmt.Errorf("cannot add to state %q: it holds something other than an integer", c.Name)
	}
	return strconv.AppendInt(nil, n+c.Add, 10), nil
}

// Cookie is one Set-Cookie header, kept so that it can be played back into a jar.
type Cookie struct {
	Site  string // the registrable domain, by which cookies are loaded
	Slot  string // a later cookie in the same slot replaces this one
	URL   string
	Line  string
	SetAt time.Time // strictly increasing within a site
}

// Robots is an origin's robots.txt. An empty body allows everything.
type Robots struct {
	Origin    string
	Body      []byte
	FetchedAt time.Time
}

// Batch is one transaction of a run.
type Batch struct {
	Now      time.Time
	Outcomes []*Outcome
	Hosts    []Host
	// Claims are pending requests to take. One that another process has changed
	// since it was read is left out of the receipt.
	Claims []int64
	// Marks are requests, handled alone, whose handling is about to begin.
	Marks []int64
	// MaxPages, unless zero, refuses claims once the window has this many requests done, failed or in flight.
	MaxPages int64
	// Full says that the run could take no more requests, whatever its hosts have.
	Full bool
	// Idle says that the run holds nothing, and has nothing that is worth waiting for.
	Idle bool
	// Last says that it is stopping and holds nothing more, so others may have its hosts.
	Last bool
}

// Receipt tells a run what its batch did.
type Receipt struct {
	Claimed  map[int64]*Request
	Arrivals []Arrival
	// NextDue is the earliest not-before time that is still to come, if any.
	NextDue time.Time
	// Settled is how many of the window's requests are done, failed, or in flight in other runs.
	Settled int64
	// Swept says that what the run has read ahead no longer holds.
	Swept bool
	// Quiet answers Idle: no run can add to the window any more, so this one may end.
	Quiet bool

	// Workers is the size of the fleet. The rest is what the others have brought about.
	Workers int
	// Leaving are hosts that pass to another worker, once this one has nothing in flight there.
	Leaving []string
	Cookies []Cookie
	Widened []string
}
