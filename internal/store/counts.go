package store

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// The names in the counts table, beside the names of the five states.
const (
	countDiscovered  = "discovered"
	countOutOfScope  = "out_of_scope"
	countTooLong     = "too_long"
	countRepeating   = "repeating"
	countUnread      = "unread"
	countPartial     = "partial"
	countItems       = "items"
	countRemovals    = "removals"
	countRevisions   = "revisions"
	countDuplicates  = "duplicates"
	countSeedsDone   = "seeds_done"
	countNotModified = "not_modified"
	countWithdrawn   = "withdrawn"
	countCached      = "cached"
	countGone        = "gone"
	countFailure     = "failed:" // followed by a category
)

// The kinds of row in the tallies table, which counts requests by label, by type of download, and by host.
const (
	byLabel = iota
	byDownload
	byHost
)

// The kinds of row in the fills table. For each type of item, it has the number of items,
// the number that have a value in each field, and the total that the site states.
const (
	fillItems = iota
	fillField
	fillTotal
)

type tallyKey struct {
	kind int
	name string
}

type fillKey struct {
	itemType string
	kind     int
	field    string
}

// countTable gathers how a transaction changes the current window's counts.
// Every transaction keeps them exact, so that a status never has to read the requests.
type countTable struct {
	*txContext
	byName  map[string]int64
	tallies map[tallyKey]*crawl.Tally
	fills   map[fillKey]int64
}

func newCountTable(c *txContext) *countTable {
	return &countTable{c, map[string]int64{}, map[tallyKey]*crawl.Tally{}, map[fillKey]int64{}}
}

func (t *countTable) add(name string, n int64) { t.byName[name] += n }

// set stores a number that is kept among the counts, but is no sum.
func (t *countTable) set(name string, n int64) {
	t.SQL("INSERT INTO counts VALUES (?, ?, ?) ON CONFLICT (win, name) DO UPDATE SET n = excluded.n").
		Int64(t.win).Text(name).Int64(n).Exec()
}

// change returns by how much the number of requests in these states has changed since the last flush.
func (t *countTable) change(states ...crawl.State) (n int64) {
	for _, state := range states {
		n += t.byName[state.String()]
	}
	return n
}

// talliesOf returns the changes so far to the two tallies that r counts in: its label's and its host's.
func (t *countTable) talliesOf(r *crawl.Request) (both [2]*crawl.Tally) {
	keys := [2]tallyKey{{byLabel, r.Label}, {byHost, weburl.URL(r.URL).Host()}}
	if r.Download {
		keys[0].kind = byDownload
	}
	for i, key := range keys {
		both[i] = t.tallies[key]
		if both[i] == nil {
			both[i] = &crawl.Tally{}
			t.tallies[key] = both[i]
		}
	}
	return both
}

// addRequest adds n to each count that r is part of while it is in a state.
func (t *countTable) addRequest(r *crawl.Request, state crawl.State, n int64) {
	t.add(state.String(), n)
	for _, tally := range t.talliesOf(r) { // a tally counts a request in flight as pending
		*[...]*int64{&tally.Pending, &tally.Pending, &tally.Done, &tally.Failed, &tally.Dropped}[state] += n
	}
	switch {
	case state == crawl.Done && r.Depth == 0:
		t.add(countSeedsDone, n)
	case state == crawl.Failed:
		t.add(countFailure+string(r.Category), n)
		if r.Gone() {
			t.add(countGone, n)
		}
	}
}

func (t *countTable) addDiscovered(links ...*crawl.Request) {
	t.add(countDiscovered, int64(len(links)))
	for _, link := range links {
		for _, tally := range t.talliesOf(link) {
			tally.Discovered++
		}
	}
}

// addSeeds counts n new seeds that have the label and the host of r.
func (t *countTable) addSeeds(r *crawl.Request, n int64) {
	t.addRequest(r, crawl.Pending, n)
	t.add(countDiscovered, n)
	for _, tally := range t.talliesOf(r) {
		tally.Discovered += n
	}
}

func (t *countTable) addOutOfScope(links []*crawl.Request) {
	t.add(countOutOfScope, int64(len(links)))
	for _, link := range links {
		for _, tally := range t.talliesOf(link) {
			tally.OutOfScope++
		}
	}
}

// addItem adds n to the items of a type, and to each field in which this item has a value.
func (t *countTable) addItem(itemType string, fields []byte, n int64) {
	t.fills[fillKey{itemType, fillItems, ""}] += n
	rawjson.EachField(fields, func(name string, value gjson.Result) {
		key := fillKey{itemType, fillField, name}
		switch value.Raw {
		case "null", `""`, "[]", "{}":
			t.fills[key] += 0 // it still gets a row, since a field that is always empty is the one most worth showing
		default:
			t.fills[key] += n
		}
	})
}

// saveTotal keeps the highest total that the site has stated for a type. With replace, it keeps this total in any case.
func (t *countTable) saveTotal(itemType string, total int64, replace bool) {
	t.upsertFill(`CASE WHEN ?7 = 1 OR excluded.n > fills.n THEN excluded.n ELSE fills.n END`,
		fillKey{itemType, fillTotal, ""}, total).Bool(replace).Exec()
}

// upsertFill inserts n or, if the row is there, sets it to the SQL expression merged.
func (t *countTable) upsertFill(merged string, key fillKey, n int64) sqldb.Query {
	return t.SQL("INSERT INTO fills VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (win, kind, tag) DO UPDATE SET n = " + merged).
		Int64(t.win).Int(key.kind).Blob(t.Tag(key.itemType, key.field)).Text(key.itemType).Text(key.field).Int64(n)
}

func (t *countTable) flush() {
	if t.byName[countItems]+t.byName[countRemovals] > 0 {
		t.SQL("UPDATE windows SET last_item = ? WHERE id = ?").Int64(t.lastItem).Int64(t.win).Exec()
	}
	for name, n := range t.byName {
		if n != 0 {
			t.SQL("INSERT INTO counts VALUES (?, ?, ?) ON CONFLICT (win, name) DO UPDATE SET n = counts.n + excluded.n").
				Int64(t.win).Text(name).Int64(n).Exec()
		}
	}
	for key, d := range t.tallies {
		t.SQL(`INSERT INTO tallies AS t VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (win, kind, tag) DO UPDATE
			SET discovered = t.discovered + ?5, out_of_scope = t.out_of_scope + ?6, pending = t.pending + ?7,
			done = t.done + ?8, failed = t.failed + ?9, dropped = t.dropped + ?10`).
			Int64(t.win).Int(key.kind).Blob(t.Tag(key.name)).Text(key.name).
			Int64(d.Discovered).Int64(d.OutOfScope).Int64(d.Pending).Int64(d.Done).Int64(d.Failed).Int64(d.Dropped).Exec()
	}
	for key, n := range t.fills {
		t.upsertFill("fills.n + excluded.n", key, n).Exec()
	}
	clear(t.byName)
	clear(t.tallies)
	clear(t.fills)
}

// readCountsLater fills in a window's counts by the next Wait.
func readCountsLater(c sqldb.Conn, s *crawl.Status, win int64) {
	s.Failures = map[crawl.Category]int64{}
	c.SQL("SELECT name, n FROM counts WHERE win = ? AND n <> 0").Int64(win).
		Later(func(r *sqldb.Row) { setCount(s, r.Text(), r.Int64()) })
}

// countFields gives the field of a status that each plain count goes to.
var countFields = map[string]func(*crawl.Status) *int64{
	"pending":        func(s *crawl.Status) *int64 { return &s.Requests.Pending },
	"in_flight":      func(s *crawl.Status) *int64 { return &s.Requests.InFlight },
	"done":           func(s *crawl.Status) *int64 { return &s.Requests.Done },
	"failed":         func(s *crawl.Status) *int64 { return &s.Requests.Failed },
	"dropped":        func(s *crawl.Status) *int64 { return &s.Requests.Dropped },
	countDiscovered:  func(s *crawl.Status) *int64 { return &s.Requests.Discovered },
	countOutOfScope:  func(s *crawl.Status) *int64 { return &s.Requests.OutOfScope },
	countTooLong:     func(s *crawl.Status) *int64 { return &s.Requests.TooLong },
	countCached:      func(s *crawl.Status) *int64 { return &s.Requests.Cached },
	countNotModified: func(s *crawl.Status) *int64 { return &s.Requests.NotModified },
	countRepeating:   func(s *crawl.Status) *int64 { return &s.Requests.Repeating },
	countUnread:      func(s *crawl.Status) *int64 { return &s.Requests.Unread },
	countItems:       func(s *crawl.Status) *int64 { return &s.Items.Stored },
	countDuplicates:  func(s *crawl.Status) *int64 { return &s.Items.Duplicates },
	countRevisions:   func(s *crawl.Status) *int64 { return &s.Items.Revisions },
	countWithdrawn:   func(s *crawl.Status) *int64 { return &s.Items.Withdrawn },
	countSeedsDone:   func(s *crawl.Status) *int64 { return &s.SeedsDone },
	countGone:        func(s *crawl.Status) *int64 { return &s.Gone },
	countPartial:     func(s *crawl.Status) *int64 { return &s.Partial },
}

// setCount puts a row of the counts table into a status.
func setCount(s *crawl.Status, name string, n int64) {
	q := &s.Requests
	if category, ok := strings.CutPrefix(name, countFailure); ok {
		s.Failures[crawl.Category(category)] = n
	} else if field := countFields[name]; field != nil {
		*field(s) = n
	} else if pattern, ok := strings.CutPrefix(name, countGrowing); ok {
		s.Growing = append(s.Growing, crawl.GrowingPattern{Pattern: pattern, LatestID: n})
	} else if name == countSeedingFirst {
		q.Loading = true
	}
	q.Accepted = q.Left() + q.Done + q.Failed + q.Dropped
}

// readCounts returns a status that has only a window's counts.
func readCounts(c sqldb.Conn, win int64) *crawl.Status {
	s := &crawl.Status{}
	readCountsLater(c, s, win)
	c.Wait()
	return s
}
