package store

import (
	"errors"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// View is a crawl whose log shows only some of its records, as of one moment.
type View struct {
	*Crawl
	view        crawl.View
	last        int64
	win, before int64
	// complete says that the window finished with no failure but 404 and 410, and no drop.
	complete bool
	// suspectListings are the pages of this window with a new link that is a 404, which may be a listing that has moved.
	suspectListings map[int64]bool
	pruned          int64 // windows, when the view was made
	labels          []string
}

// View returns a view of the items that are committed now.
func (c *Crawl) View(view crawl.View) (*View, error) {
	v, err := read(c, func(r conn, v *View) {
		*v = View{Crawl: c, view: view, suspectListings: map[int64]bool{}}
		v.load(r)
	})
	switch {
	case err != nil:
		return nil, err
	case view.Window != "" && !slices.Contains(v.labels, view.Window):
		return nil, crawl.Usagef("crawl %q has no window %q, or it was pruned; %s",
			c.name, view.Window, suggest.Hint(view.Window, v.labels))
	case view.Changes && v.before < 0:
		return nil, crawl.Usagef("the window before was pruned, so there is nothing to compare with; keep two windows next time")
	}
	return &v, nil
}

func (v *View) load(r conn) {
	current := r.currentWindow()
	v.last, v.pruned = r.SQL("SELECT last_item FROM crawls WHERE id = :crawl").Number(), r.prunedWindows()
	r.SQL("SELECT label, id FROM windows WHERE " + inCrawl("id") + " AND pruned = 0").Each(func(r *sqldb.Row) {
		label, id := r.Text(), r.Int64()
		v.labels = append(v.labels, label)
		if label == v.view.Window || v.view.Window == "" && id == current {
			v.win = id
		}
	})
	v.before = r.windowBefore(v.win)
	s := r.countsOf(v.win)
	v.complete = s.Complete() && s.Requests.Failed == s.Gone && s.Requests.Dropped == 0
	if v.complete && v.view.Changes {
		r.SQL(`SELECT r.parent FROM requests r INDEXED BY requests_failed WHERE r.win = ? AND r.state = :failed
			AND (SELECT 1 FROM requests old WHERE old.win = ? AND old.key = r.key) IS NULL`).
			Int64(v.win).Int64(v.before).Each(func(r *sqldb.Row) { v.suspectListings[r.Int64()] = true })
	}
	if r.SQL("SELECT pruned FROM windows WHERE id = ?").Int64(v.before).Number() == 1 {
		v.before = -1
	}
}

// LastRecord returns the position at which the view ends.
func (v *View) LastRecord() (int64, error) { return v.last, nil }

// inOtherWindow selects from the observations of item i in the windows that meet a condition.
func inOtherWindow(what, win string) string {
	return "(SELECT " + what + " FROM items o WHERE o.tag = i.tag AND o.win " +
		win + " AND o.seq + 0 <= ?1 AND " + isCurrent("o") + " LIMIT 1)"
}

// recordPage is some records of a view, and the last that was looked at to find them.
type recordPage struct {
	records []crawl.Record
	through int64
}

// Records returns the next stretch of the view within (after, through].
func (v *View) Records(after, through int64) ([]crawl.Record, error) {
	for {
		s, err := read(v.Crawl, func(r conn, s *recordPage) {
			if r.prunedWindows() != v.pruned {
				r.Fail(errors.New("a window was pruned during the export; export again"))
			}
			v.read(r, after, min(through, v.last), s)
		})
		if err != nil || len(s.records) > 0 || s.through == 0 {
			return s.records, err
		}
		after = s.through
	}
}

func (v *View) read(r conn, after, through int64, s *recordPage) {
	bind := func(columns, condition string) sqldb.Query {
		return r.SQL(selectRecord + columns + fromRecords + condition + " AND " + isCurrent("i") + inOrder).
			Int64(v.last).Int64(after).Int64(through).Int64(v.nextRecordLimit())
	}
	switch {
	case v.view.Changes:
		var others []comparison
		q := bind(", i.win, i.request, "+inOtherWindow("o.fields", "= ?5 + (?6 - i.win)"),
			"AND i.win + 0 IN (?5, ?6)").Int64(v.win).Int64(v.before)
		v.readRecords(q, &s.records, func(r *sqldb.Row) { others = append(others, comparison{r.Int64(), r.Int64(), r.Blob()}) })
		r.Wait()
		if len(s.records) > 0 {
			s.through = s.records[len(s.records)-1].Seq
			s.records = v.changes(r, s.records, others)
		}
	case v.view.Window != "":
		v.readRecords(bind("", "AND i.win + 0 = ?5").Int64(v.win), &s.records, nil)
	case v.view.History:
		v.readRecords(bind("", ""), &s.records, nil)
	default:
		v.readRecords(bind("", "AND "+inOtherWindow("1", "> i.win")+" IS NULL"), &s.records, nil)
	}
}
