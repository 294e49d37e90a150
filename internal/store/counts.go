package store

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// The names in the counts table, beside those of the five states.
const (
	countDiscovered  = "discovered"
	countOutOfScope  = "out_of_scope"
	countTooLong     = "too_long"
	countItems       = "items"
	countDuplicates  = "duplicates"
	countSeedsDone   = "seeds_done"
	countNotModified = "not_modified"
	countWithdrawn   = "withdrawn"
	countCached      = "cached"
	countGone        = "gone"
	countFailure     = "failed:" // and a category
)

// The kinds of row in the tallies table.
const (
	byLabel = iota
	byDownload
	byHost
)

// The kinds of row in the fills table.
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

// talliesOf returns the changes, so far in this transaction, to the tallies that r is part of.
func (t *tx) talliesOf(r *crawl.Request) (both [2]*crawl.Tally) {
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

// tally adds n to each count that r is part of in a state.
func (t *tx) tally(r *crawl.Request, state crawl.State, n int64) {
	t.counts[state.String()] += n
	for _, tally := range t.talliesOf(r) {
		*[...]*int64{&tally.Pending, &tally.Pending, &tally.Done, &tally.Failed, &tally.Dropped}[state] += n
	}
	switch {
	case state == crawl.Done && r.Depth == 0:
		t.counts[countSeedsDone] += n
	case state == crawl.Failed:
		t.counts[countFailure+string(r.Category)] += n
		if r.Gone() {
			t.counts[countGone] += n
		}
	}
}

func (t *tx) countDiscovered(links ...*crawl.Request) {
	t.counts[countDiscovered] += int64(len(links))
	for _, link := range links {
		for _, tally := range t.talliesOf(link) {
			tally.Discovered++
		}
	}
}

func (t *tx) countOutOfScope(links []*crawl.Request) {
	t.counts[countOutOfScope] += int64(len(links))
	for _, link := range links {
		for _, tally := range t.talliesOf(link) {
			tally.OutOfScope++
		}
	}
}

// countFields adds n to the items of a type, and to each field in which this one has a value.
func (t *tx) countFields(itemType string, fields []byte, n int64) {
	t.fills[fillKey{itemType, fillItems, ""}] += n
	rawjson.EachField(fields, func(name string, value gjson.Result) {
		key := fillKey{itemType, fillField, name}
		switch value.Raw {
		case "null", `""`, "[]", "{}":
			t.fills[key] += 0 // a field that is always empty is the one most worth showing
		default:
			t.fills[key] += n
		}
	})
}

// saveTotal keeps the highest total that the site has stated for a type, unless told to start afresh.
func (t *tx) saveTotal(itemType string, total int64, afresh bool) {
	t.fill(`CASE WHEN ?7 = 1 OR excluded.n > fills.n THEN excluded.n ELSE fills.n END`,
		fillKey{itemType, fillTotal, ""}, total).Bool(afresh).Exec()
}

func (t *tx) fill(merged string, key fillKey, n int64) sqldb.Query {
	return t.SQL("INSERT INTO fills VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (win, kind, tag) DO UPDATE SET n = " + merged).
		Int64(t.win).Int(key.kind).Blob(t.Tag(key.itemType, key.field)).Text(key.itemType).Text(key.field).Int64(n)
}

func (t *tx) saveCounts() {
	if t.counts[countItems] > 0 {
		t.SQL("UPDATE windows SET last_item = ? WHERE id = ?").Int64(t.lastItem).Int64(t.win).Exec()
	}
	for name, n := range t.counts {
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
		t.fill("fills.n + excluded.n", key, n).Exec()
	}
	clear(t.counts)
	clear(t.tallies)
	clear(t.fills)
}

// readCounts fills in a window's counts by the next Wait.
func (c conn) readCounts(s *crawl.Status, win int64) {
	q := &s.Requests
	s.Failures = map[crawl.Category]int64{}
	places := map[string]*int64{
		"pending": &q.Pending, "in_flight": &q.InFlight, "done": &q.Done, "failed": &q.Failed, "dropped": &q.Dropped,
		countDiscovered: &q.Discovered, countOutOfScope: &q.OutOfScope, countTooLong: &q.TooLong,
		countItems: &s.Items.Stored, countDuplicates: &s.Items.Duplicates, countSeedsDone: &s.SeedsDone, countGone: &s.Gone,
		countWithdrawn: &s.Items.Withdrawn, countCached: &q.Cached, countNotModified: &q.NotModified,
	}
	c.SQL("SELECT name, n FROM counts WHERE win = ? AND n <> 0").Int64(win).Later(func(r *sqldb.Row) {
		name, n := r.Text(), r.Int64()
		if category, ok := strings.CutPrefix(name, countFailure); ok {
			s.Failures[crawl.Category(category)] = n
		} else if place := places[name]; place != nil {
			*place = n
		}
		q.Accepted = q.Left() + q.Done + q.Failed + q.Dropped
	})
}

func (c conn) countsOf(win int64) *crawl.Status {
	s := &crawl.Status{}
	c.readCounts(s, win)
	c.Wait()
	return s
}
