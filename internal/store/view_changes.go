package store

import (
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// comparison says where a record of one of two windows is from, and has its fields in the other, if that has it.
type comparison struct {
	win, request int64
	other        []byte
}

// changes names the change in each record, and returns those that have one.
func (v *View) changes(r conn, records []crawl.Record, sightings []comparison) []crawl.Record {
	cutOff := map[int64]bool{}
	for i, s := range sightings {
		switch record := &records[i]; {
		case s.win == v.win && s.other == nil:
			record.Change = "added"
		case s.win == v.win && !sameValues(s.other, record.Fields):
			record.Change = "changed"
		case s.win == v.before && s.other == nil:
			if page := v.resultOf(r, s.request); page.answered || page.gone || v.complete && !v.isCutOff(r, page.parent, cutOff) {
				record.Change = "removed"
			}
		}
	}
	return slices.DeleteFunc(records, func(r crawl.Record) bool { return r.Change == "" })
}

// requestResult is what this window made of a request of the window before.
type requestResult struct {
	parent         int64 // in the window before
	id             int64 // in this one
	answered, gone bool
}

func (v *View) resultOf(r conn, request int64) (f requestResult) {
	r.SQL("SELECT parent FROM requests WHERE id = ?").Int64(request).Later(func(r *sqldb.Row) { f.parent = r.Int64() })
	r.SQL(`SELECT id, state = :done AND handled = 1, state IN (:failed, :dropped) AND status IN (404, 410)
		FROM requests WHERE win = ? AND key = (SELECT key FROM requests WHERE id = ?)`).Int64(v.win).Int64(request).
		Each(func(r *sqldb.Row) { f.id, f.answered, f.gone = r.Int64(), r.Bool(), r.Bool() })
	return f
}

// isCutOff reports whether the nearest page on the old route that this window
// asked for is gone, or doubted. A listing that answers 404 says nothing of what it listed.
func (v *View) isCutOff(r conn, request int64, known map[int64]bool) bool {
	var route []int64
	cut, found := false, false
	for request != 0 && !found {
		if cut, found = known[request]; !found {
			page := v.resultOf(r, request)
			route = append(route, request)
			request = page.parent
			cut, found = page.gone || page.answered && v.suspectListings[page.id], page.gone || page.answered
		}
	}
	for _, id := range route {
		known[id] = cut
	}
	return cut
}
