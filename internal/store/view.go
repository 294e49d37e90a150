package store

import (
	"errors"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// View is a log that shows only some of its records, as they were at one moment. Feeds can be written from it.
type View struct {
	*itemLog
	feedCursors
	view crawl.View
	// last is where the log ended at that moment, and prunedWindows is how many windows had been pruned.
	last, prunedWindows int64
	labels              []string
	// win is the view's window, and before is the window to compare it with.
	win, before    int64
	beforeLabel    string
	isBeforePruned bool
	finished       bool
	// clean says that the window finished with no failure but 404 and 410, and no page that was cut short.
	clean    bool
	hasDrops bool
	// hasCollapsed says that the window has at most a quarter of the items of the window before.
	hasCollapsed bool
	// gaps are read when they are first needed.
	gaps *gaps
}

// View returns a view of the items that are committed now.
func (c *itemLog) View(view crawl.View) (*View, error) {
	v, err := c.loadView(view)
	switch {
	case err != nil:
		return nil, err
	case view.Window != "" && !slices.Contains(v.labels, view.Window):
		return nil, crawl.Usagef("crawl %q has no window %q, or it was pruned; %s",
			c.name, view.Window, suggest.Hint(view.Window, v.labels))
	case view.Changes && v.isBeforePruned:
		return nil, crawl.Usagef("the window before was pruned, so there is nothing to compare with; keep two windows next time")
	}
	return &v, nil
}

func (c *itemLog) loadView(view crawl.View) (View, error) {
	return sqldb.Read(c.db, func(conn sqldb.Conn, v *View) {
		*v = View{itemLog: c, feedCursors: feedCursors{c.handle}, view: view}
		v.load(conn)
	})
}

func (v *View) load(c sqldb.Conn) {
	current := currentWindow(c)
	v.last, v.prunedWindows = c.SQL("SELECT last_item FROM crawls WHERE id = :crawl").Number(), countPrunedWindows(c)
	c.SQL("SELECT label, id FROM windows WHERE " + inCrawl("id") + " AND pruned = 0").Each(func(r *sqldb.Row) {
		label, id := r.Text(), r.Int64()
		v.labels = append(v.labels, label)
		if label == v.view.Window || v.view.Window == "" && id == current {
			v.win = id
		}
	})
	v.before = windowBefore(c, v.win)
	v.beforeLabel = windowLabel(c, v.before)
	s := readCounts(c, v.win)
	v.finished = s.Requests.Finished()
	v.clean, v.hasDrops = s.Complete() && s.Requests.Failed == s.Gone && s.Partial == 0, s.Requests.Dropped > 0
	if v.clean && v.view.Changes {
		v.hasCollapsed = readCounts(c, v.before).Items.Stored >= 4*max(s.Items.Stored, 1)
	}
	v.isBeforePruned = c.SQL("SELECT pruned FROM windows WHERE id = ?").Int64(v.before).Number() == 1
}

// WindowBefore returns the label of the window that a view of changes compares with, or "" if there is none.
func (v *View) WindowBefore() string { return v.beforeLabel }

// HasCollapsed reports whether a view of changes has so few items that the site may have shown a maintenance page.
func (v *View) HasCollapsed() bool { return v.hasCollapsed }

// LastRecord returns the position in the log at which the view ends.
func (v *View) LastRecord() (int64, error) { return v.last, nil }

// inOtherWindow is a subquery for a column of item i's current record in another window. Win is the condition on that window.
func inOtherWindow(column, win string) string {
	return "(SELECT " + column + " FROM items o WHERE o.tag = i.tag AND o.win " +
		win + " AND o.seq + 0 <= ?1 AND " + isCurrent("o") + " LIMIT 1)"
}

// recordPage is some records of a view.
type recordPage struct {
	records []crawl.Record
	// through is the last record that was looked at, if some of those may have been left out. Otherwise it is 0.
	through int64
}

// Records returns the view's next few records within (after, through], or none if there are no more.
func (v *View) Records(after, through int64) ([]crawl.Record, error) {
	for {
		page, err := sqldb.Read(v.itemLog.db, func(c sqldb.Conn, page *recordPage) {
			if countPrunedWindows(c) != v.prunedWindows {
				c.Fail(errors.New("a window was pruned during the export; export again"))
			}
			v.readPage(c, after, min(through, v.last), inOrder, page)
		})
		if err != nil || len(page.records) > 0 || page.through == 0 {
			return page.records, err
		}
		after = page.through
	}
}

// Earlier returns the view's next few records whose positions are below before, newest first. Next is the value of before with
// which to go on, or 0 at the end. Each call takes only a short time, so it may return no record although there are more.
func (v *View) Earlier(before int64) (_ []crawl.Record, next int64, _ error) {
	const span = 10_000
	through := min(before-1, v.last)
	after := max(through-span, 0)
	page, err := sqldb.Read(v.itemLog.db, func(c sqldb.Conn, page *recordPage) {
		v.readPage(c, after, through, " ORDER BY i.seq DESC LIMIT ?4 + 0", page)
	})
	switch {
	case page.through != 0:
		next = page.through
	case len(page.records) > 0:
		next = page.records[len(page.records)-1].Seq
	default:
		next = after + 1
	}
	if next <= 1 {
		next = 0
	}
	return page.records, next, err
}

// Latest returns the records for a corpus. In the default view, an item that was logged as removed comes as its removal.
func (v *View) Latest(after, through int64) ([]crawl.Record, error) {
	if v.view == (crawl.View{}) && !v.itemLog.db.IsOutdated() {
		return v.itemLog.Latest(after, min(through, v.last))
	}
	return v.Records(after, through)
}

func (v *View) readPage(c sqldb.Conn, after, through int64, order string, page *recordPage) {
	query := func(moreColumns, condition string) sqldb.Query {
		return c.SQL(v.selectRecord() + moreColumns + fromRecords + condition + " AND " + isCurrent("i") + order).
			Int64(v.last).Int64(after).Int64(through).Int64(v.nextRecordLimit())
	}
	switch {
	case v.view.Changes:
		var comparisons []comparison
		// Of the two windows ?5 and ?6, the sum picks the one that the record is not from.
		q := query(", i.win, i.request, "+inOtherWindow(v.fieldsOf("o"), "= ?5 + (?6 - i.win)"),
			"AND i.win + 0 IN (?5, ?6)").Int64(v.win).Int64(v.before)
		v.readRecords(q, &page.records, func(r *sqldb.Row) {
			comparisons = append(comparisons, comparison{r.Int64(), r.Int64(), scanItem(r).Fields})
		})
		c.Wait()
		if len(page.records) > 0 {
			page.through = page.records[len(page.records)-1].Seq
			page.records = v.keepChanges(c, page.records, comparisons)
		}
	case v.view.Window != "":
		v.readRecords(query("", "AND i.win + 0 = ?5").Int64(v.win), &page.records, nil)
	case v.view.History:
		v.readRecords(query("", ""), &page.records, nil)
	default:
		v.readRecords(query("", "AND "+inOtherWindow("1", "> i.win")+" IS NULL"), &page.records, nil)
	}
}
