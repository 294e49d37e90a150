package sqlite

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/suggest"
)

// View is a crawl whose log shows only some of its records, as of one moment.
type View struct {
	*Crawl
	view        crawl.View
	last        int64
	win, before int64
	// complete says that the window finished with no failure but 404 and 410, and no drop.
	complete bool
	// doubted are the pages of this window with a new link that is a 404, which may be a listing that has moved.
	doubted map[int64]bool
	pruned  int64 // windows, when the view was made
}

// View returns a view of the items that are committed now.
func (c *Crawl) View(view crawl.View) (*View, error) {
	v := &View{Crawl: c, view: view, doubted: map[int64]bool{}}
	var labels []string
	r := c.reader
	err := r.read(func() {
		v.last = r.sql("SELECT last_item FROM crawl").number()
		for row := range r.sql("SELECT label, id, id = (SELECT win FROM crawl) FROM windows WHERE NOT pruned").rows() {
			label, id, current := row.text(), row.int64(), row.bool()
			if labels = append(labels, label); label == view.Window || view.Window == "" && current {
				v.win = id
			}
		}
		v.before = r.windowBefore(v.win)
		var s crawl.Status
		r.readCounts(&s, v.win)
		v.complete = s.Whole() && s.Requests.Failed == s.Gone && s.Requests.Dropped == 0
		v.pruned = r.prunedWindows()
		for row := range r.sql(`SELECT parent FROM requests r INDEXED BY requests_failed WHERE ? AND win = ? AND state = 3
			AND NOT EXISTS (SELECT 1 FROM requests old WHERE old.win = ? AND old.key = r.key)`).
			bool(view.Changes && v.complete).int64(v.win).int64(v.before).rows() {
			v.doubted[row.int64()] = true
		}
		if r.sql("SELECT pruned FROM windows WHERE id = ?").int64(v.before).number() == 1 {
			v.before = -1
		}
	})
	switch {
	case err != nil:
		return nil, err
	case view.Window != "" && !slices.Contains(labels, view.Window):
		return nil, crawl.Usagef("crawl %q has no window %q, or it was pruned; %s", c.name, view.Window, suggest.Hint(view.Window, labels))
	case view.Changes && v.before < 0:
		return nil, crawl.Usagef("the window before was pruned, so there is nothing to compare with; keep two windows next time")
	}
	return v, nil
}

func (c *conn) prunedWindows() int64 { return c.sql("SELECT sum(pruned) FROM windows").number() }

// windowBefore returns the window to compare with: the last whole one, if there
// is any. Against one that was cut short, most items would look new and none closed.
func (c *conn) windowBefore(win int64) (before int64) {
	for r := range c.sql("SELECT id FROM windows WHERE id < ? ORDER BY id DESC").int64(win).rows() {
		var s crawl.Status
		id := r.int64()
		if c.readCounts(&s, id); s.Whole() {
			return id
		}
		before = cmp.Or(before, id)
	}
	return before
}

// LastRecord returns the position at which the view ends.
func (v *View) LastRecord() (int64, error) { return v.last, nil }

// Records returns the next stretch of the view within (after, through].
func (v *View) Records(after, through int64) (records []crawl.Record, err error) {
	r := v.reader
	text := selectRecord + fromRecords + "AND i.seq <= ?3 AND " + stands("i")
	err = r.read(func() {
		bind := func(text string) query {
			return r.sql(text + " ORDER BY i.seq").int64(v.last).int64(after).int64(through)
		}
		switch {
		case r.prunedWindows() != v.pruned:
			r.note(errors.New("a window was pruned during the export; export again"))
		case v.view.Changes:
			records = readRecords(bind(selectChanges).int64(v.win).int64(v.before), v.judge())
		case v.view.Window != "":
			records = readRecords(bind(text+" AND i.win = ?4").int64(v.win), nil)
		case v.view.History:
			records = readRecords(bind(text), nil)
		default:
			records = readRecords(bind(text+" AND NOT EXISTS (SELECT 1 FROM items o WHERE "+sameItem("o", "i")+
				" AND o.win > i.win AND o.seq <= ?1 AND "+stands("o")+")"), nil)
		}
	})
	return records, err
}

// selectChanges reads the observations of windows ?4 and ?5, each with its
// fields in the other window, if that has it.
var selectChanges = selectRecord + ", i.win, i.request, (SELECT o.fields FROM items o WHERE " + sameItem("o", "i") +
	" AND o.win = ?4 + ?5 - i.win AND o.seq <= ?1 AND " + stands("o") + ")" +
	fromRecords + "AND i.seq <= ?3 AND i.win IN (?4, ?5) AND " + stands("i")

// judge returns what names the change in each row of selectChanges, and keeps those that have one.
func (v *View) judge() func(*row, *crawl.Record) bool {
	cutOff := map[int64]bool{}
	return func(row *row, record *crawl.Record) bool {
		switch win, request, other := row.int64(), row.int64(), row.blob(); {
		case win == v.win && len(other) == 0:
			record.Change = "added"
		case win == v.win && !sameValues(other, record.Fields):
			record.Change = "changed"
		case win == v.before && len(other) == 0:
			if page := v.now(request); page.answered || page.gone || v.complete && !v.isCutOff(page.parent, cutOff) {
				record.Change = "removed"
			}
		}
		return record.Change != ""
	}
}

// fate is what this window made of a request of the window before.
type fate struct {
	parent         int64 // in the window before
	id             int64 // in this one
	answered, gone bool
}

func (v *View) now(request int64) (f fate) {
	for row := range v.reader.sql(`SELECT old.parent, new.id, new.state = 2 AND new.handled, new.state >= 3 AND new.status IN (404, 410)
		FROM requests old LEFT JOIN requests new ON new.win = ? AND new.key = old.key WHERE old.id = ?`).int64(v.win).int64(request).rows() {
		f = fate{row.int64(), row.int64(), row.bool(), row.bool()}
	}
	return f
}

// isCutOff reports whether the nearest page on the old route that this window
// asked for is gone, or doubted. A listing that answers 404 says nothing of what it listed.
func (v *View) isCutOff(request int64, known map[int64]bool) bool {
	var route []int64
	cut, found := false, false
	for request != 0 && !found {
		if cut, found = known[request]; !found {
			page := v.now(request)
			route, request = append(route, request), page.parent
			cut, found = page.gone || page.answered && v.doubted[page.id], page.gone || page.answered
		}
	}
	for _, id := range route {
		known[id] = cut
	}
	return cut
}
