package store

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

func currentWindow(c sqldb.Conn) int64 {
	return c.SQL("SELECT win FROM crawls WHERE id = :crawl").Number()
}

func newestWindow(c sqldb.Conn) int64 {
	return c.SQL("SELECT id FROM windows WHERE " + inCrawl("id") + " ORDER BY id DESC LIMIT 1").Number()
}

func windowLabel(c sqldb.Conn, win int64) (label string) {
	c.SQL("SELECT label FROM windows WHERE id = ?").Int64(win).Each(func(r *sqldb.Row) { label = r.Text() })
	return label
}

func countPrunedWindows(c sqldb.Conn) int64 {
	return c.SQL("SELECT count(*) FROM windows WHERE " + inCrawl("id") + " AND pruned = 1").Number()
}

// windowBefore returns the window to compare win with: the last complete one before it or, if none is complete, the one just
// before it. Beside a window that was cut short, most items would look new and none would look removed.
func windowBefore(c sqldb.Conn, win int64) int64 {
	earlier := c.SQL("SELECT id FROM windows WHERE id > :crawl AND id < ? ORDER BY id DESC").Int64(win).Numbers()
	if len(earlier) == 0 {
		return 0
	}
	return earlier[max(0, slices.IndexFunc(earlier, func(id int64) bool { return readCounts(c, id).Complete() }))]
}

// readWindows returns all the windows, oldest first.
func readWindows(c sqldb.Conn) []crawl.Window {
	all := []crawl.Window{}
	var ids []int64
	c.SQL("SELECT label, opened, reason, version, pruned, last_item, id FROM windows WHERE " + inCrawl("id") + " ORDER BY id").
		Each(func(r *sqldb.Row) {
			all = append(all, crawl.Window{
				Label: r.Text(), Opened: r.Time(), Reason: r.Text(), Version: r.Text(), Pruned: r.Bool(), LastItem: r.Int64(),
			})
			ids = append(ids, r.Int64())
		})
	counts := make([]crawl.Status, len(ids))
	for i, id := range ids {
		readCountsLater(c, &counts[i], id)
	}
	c.Wait()
	for i, s := range counts {
		w := &all[i]
		w.Items, w.Complete = s.Items.Distinct(), s.Complete()
		switch {
		case s.Requests.Finished():
			w.State = crawl.Finished
		case i == len(all)-1:
			w.State = crawl.Open
		default:
			w.State = crawl.Abandoned
		}
	}
	return all
}

// openWindow adds a window and makes it current. If that leaves the window before it unfinished, it returns that one's label.
func openWindow(t *tx, label, reason string) (abandoned string) {
	t.flush()
	if all := readWindows(t.Conn); len(all) > 0 && all[len(all)-1].State != crawl.Finished {
		abandoned = all[len(all)-1].Label
	}
	win := max(newestWindow(t.Conn), t.BaseID) + 1
	t.SQL("INSERT INTO windows (id, label, opened, reason, first_place) VALUES (?, ?, ?, ?, ?)").
		Int64(win).Text(label).Time(t.now).Text(reason).Int64(t.lastID).Exec()
	t.SQL("DELETE FROM widened WHERE crawl = :crawl").Exec() // the seeds may redirect elsewhere this time
	switchWindow(t, win)
	return abandoned
}

// switchWindow makes a window current. The crawl must have no worker.
func switchWindow(t *tx, win int64) {
	if t.win != win {
		t.flush()
		t.win, t.seeding = win, seeding{}
		t.SQL(selectSeeding + "?").Int64(win).Each(t.seeding.scan)
		t.hosts.resetAllHeads()
	}
}

// enterWindow makes current the window that a run asks for, opening it if it is new. An empty label means the newest window.
func enterWindow(t *tx, label string, start *crawl.RunStart) error {
	win, pruned := newestWindow(t.Conn), false
	if label != "" {
		win = 0
		t.SQL("SELECT id, pruned FROM windows WHERE " + inCrawl("id") + " AND label = ?").Text(label).Each(func(r *sqldb.Row) {
			win, pruned = r.Int64(), r.Bool()
		})
	}
	switch {
	case pruned:
		return crawl.Usagef("window %q was pruned; choose a new label", label)
	case win != t.win && len(t.workers.all) > 0:
		return t.workers.busyError("working window " + windowLabel(t.Conn, t.win))
	case win != 0:
		switchWindow(t, win)
	case start.FirstRun:
		openWindow(t, cmp.Or(label, "1"), "the first crawl")
	default:
		start.Abandoned = openWindow(t, label, "a new --window")
	}
	t.SQL("SELECT label, version = '' FROM windows WHERE id = ?").Int64(t.win).Each(func(r *sqldb.Row) {
		start.Window, start.NewWindow = r.Text(), r.Bool()
	})
	return nil
}

// Refresh opens the next window and returns its label, for the next run to work.
// It fails while the crawl runs and, unless forced, while a window is unfinished.
func (c *Crawl) Refresh(now time.Time, reason string, force bool) (label string, err error) {
	err = c.changeAlone(now, func(t *tx) error {
		all := readWindows(t.Conn)
		if len(all) == 0 {
			return ErrNoCrawl
		}
		if last := all[len(all)-1]; last.State != crawl.Finished && !force {
			return fmt.Errorf("window %s of crawl %q is not finished; run its crawl command, or pass --force to abandon it",
				last.Label, c.name)
		}
		label = nextLabel(all)
		openWindow(t, label, reason)
		return nil
	})
	return label, err
}

// nextLabel is the next window's number or, if a user has given a window that label, the first free number after it.
func nextLabel(all []crawl.Window) string {
	for n := len(all) + 1; ; n++ {
		if label := strconv.Itoa(n); !slices.ContainsFunc(all, func(w crawl.Window) bool { return w.Label == label }) {
			return label
		}
	}
}
