package sqlite

import (
	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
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
		if both[i] = t.tallies[key]; both[i] == nil {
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
	gjson.ParseBytes(fields).ForEach(func(name, value gjson.Result) bool {
		key := fillKey{itemType, fillField, name.Str}
		switch value.Raw {
		case "null", `""`, "[]", "{}":
			t.fills[key] += 0 // a field that is always empty is the one most worth showing
		default:
			t.fills[key] += n
		}
		return true
	})
}

func (t *tx) saveCounts() {
	if t.counts[countItems] > 0 {
		t.sql("UPDATE windows SET last_item = ? WHERE id = ?").int64(t.lastItem).int64(t.win).exec()
	}
	for name, n := range t.counts {
		if n != 0 {
			t.sql("INSERT INTO counts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET n = n + excluded.n").
				int64(t.win).text(name).int64(n).exec()
		}
	}
	for key, d := range t.tallies {
		t.sql(`INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
			SET discovered = discovered + ?4, out_of_scope = out_of_scope + ?5, pending = pending + ?6,
			done = done + ?7, failed = failed + ?8, dropped = dropped + ?9`).int64(t.win).int(key.kind).text(key.name).
			int64(d.Discovered).int64(d.OutOfScope).int64(d.Pending).int64(d.Done).int64(d.Failed).int64(d.Dropped).exec()
	}
	for key, n := range t.fills {
		t.sql("INSERT INTO fills VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET n = n + excluded.n").
			int64(t.win).text(key.itemType).int(key.kind).text(key.field).int64(n).exec()
	}
	clear(t.counts)
	clear(t.tallies)
	clear(t.fills)
}
