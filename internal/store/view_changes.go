package store

import (
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// comparison goes with a record from one of the two windows that a view of changes compares.
type comparison struct {
	win, request int64
	// otherFields are the same item's fields in the other window, or nil if that does not have the item.
	otherFields []byte
}

// keepChanges sets the Change of each record, and returns the records that have one.
func (v *View) keepChanges(c sqldb.Conn, records []crawl.Record, comparisons []comparison) []crawl.Record {
	cutOff := map[int64]bool{}
	for i, s := range comparisons {
		switch record := &records[i]; {
		case s.win == v.win && s.otherFields == nil:
			record.Change = crawl.Added
		case s.win == v.win && !sameValues(s.otherFields, record.Fields):
			record.Change, record.Before = crawl.Changed, s.otherFields
		case s.win == v.before && s.otherFields == nil && v.provesRemoval(c, s.request, cutOff):
			record.Change = crawl.Removed
		}
	}
	return slices.DeleteFunc(records, func(r crawl.Record) bool { return r.Change == "" })
}

// provesRemoval is for an item that an earlier window had from a request, and the view's window lacks. It is removed only on
// evidence: its page was read again or is gone, or else the window is clean and no longer leads to the page.
func (v *View) provesRemoval(c sqldb.Conn, oldRequest int64, cutOff map[int64]bool) bool {
	page := v.resultOf(c, oldRequest)
	if page.handled || page.gone {
		return true
	}
	return v.clean && !page.dropped && !v.readGaps(c).mayHideAnyPage && !v.isCutOff(c, page.oldParent, cutOff)
}

// requestResult is what became, in the view's window, of a request of the window before.
type requestResult struct {
	oldParent              int64 // in the window before
	id                     int64 // in the view's window, or 0
	handled, gone, dropped bool
	isPruned               bool // the old request's row is gone
}

func (v *View) resultOf(c sqldb.Conn, oldRequest int64) (result requestResult) {
	result.isPruned = true
	c.SQL("SELECT parent FROM requests WHERE id = ?").Int64(oldRequest).
		Later(func(r *sqldb.Row) { result.oldParent, result.isPruned = r.Int64(), false })
	c.SQL(`SELECT id, state = :done AND handled = 1, state IN (:failed, :dropped) AND status IN (404, 410), state = :dropped
		FROM requests WHERE win = ? AND key = (SELECT key FROM requests WHERE id = ?)`).Int64(v.win).Int64(oldRequest).
		Each(func(r *sqldb.Row) {
			result.id, result.handled, result.gone, result.dropped = r.Int64(), r.Bool(), r.Bool(), r.Bool()
		})
	return result
}

// isCutOff walks up the chain of pages that led to a request in the window before, as far as the first page that the
// view's window has too. It reports whether that page is gone, dropped or a suspect listing: a listing that
// was not read says nothing about the things that it listed. Known holds the answers so far.
func (v *View) isCutOff(c sqldb.Conn, request int64, known map[int64]bool) bool {
	var chain []int64
	cut, found := false, false
	for request != 0 && !found {
		if cut, found = known[request]; !found {
			page := v.resultOf(c, request)
			chain = append(chain, request)
			request = page.oldParent
			cut = page.gone || page.dropped || page.handled && v.readGaps(c).suspectListings[page.id] ||
				page.isPruned && v.hasDrops // the pruned page may be one that is now dropped
			found = cut || page.handled
		}
	}
	if !found {
		cut = v.readGaps(c).suspectListings[0]
	}
	for _, id := range chain {
		known[id] = cut
	}
	return cut
}
