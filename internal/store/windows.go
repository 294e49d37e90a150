package store

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/lease"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

func (c conn) currentWindow() int64 {
	return c.SQL("SELECT win FROM crawls WHERE id = :crawl").Number()
}

func (c conn) newestWindow() int64 {
	return c.SQL("SELECT id FROM windows WHERE " + inCrawl("id") + " ORDER BY id DESC LIMIT 1").Number()
}

func (c conn) label(win int64) (label string) {
	c.SQL("SELECT label FROM windows WHERE id = ?").Int64(win).Each(func(r *sqldb.Row) { label = r.Text() })
	return label
}

// windows returns them all, oldest first.
func (c conn) windows() []crawl.Window {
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
		c.readCounts(&counts[i], id)
	}
	c.Wait()
	for i, s := range counts {
		w := &all[i]
		w.Items, w.Complete = s.Items.Stored, s.Complete()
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

// openWindow makes a new window the current one, and returns the label of one that this leaves unfinished.
func (t *tx) openWindow(label, reason string) (abandoned string) {
	t.settle()
	if all := t.windows(); len(all) > 0 && all[len(all)-1].State != crawl.Finished {
		abandoned = all[len(all)-1].Label
	}
	win := max(t.newestWindow(), t.BaseID) + 1
	t.SQL("INSERT INTO windows (id, label, opened, reason, first_place) VALUES (?, ?, ?, ?, ?)").
		Int64(win).Text(label).Time(t.now).Text(reason).Int64(t.lastID).Exec()
	t.switchTo(win)
	return abandoned
}

// switchTo makes a window the current one. The crawl must have no worker.
func (t *tx) switchTo(win int64) {
	if t.win == win {
		return
	}
	t.settle()
	t.win = win
	clear(t.hosts)
	clear(t.arrivals)
	due := dueAt("hosts.id", "?2", "0") + "ORDER BY r.rank, r.place LIMIT 1"
	t.SQL("UPDATE hosts SET (rank, place) = (SELECT r.rank, r.place " + due + ") WHERE " + inCrawl("id") +
		" AND coalesce(place, (SELECT r.place " + due + ")) IS NOT NULL").Int64(win).Rank(math.MaxInt).Exec()
}

// enter makes current the window that a run asks for.
func (t *tx) enter(label string, found *crawl.RunStart) error {
	win, pruned := t.newestWindow(), false
	if label != "" {
		win = 0
		t.SQL("SELECT id, pruned FROM windows WHERE " + inCrawl("id") + " AND label = ?").Text(label).Each(func(r *sqldb.Row) {
			win, pruned = r.Int64(), r.Bool()
		})
	}
	switch {
	case pruned:
		return crawl.Usagef("window %q was pruned; choose a new label", label)
	case win != t.win && len(t.workers) > 0:
		return t.busy("working window " + t.label(t.win))
	case win != 0:
		t.switchTo(win)
	case found.FirstRun:
		t.openWindow(cmp.Or(label, "1"), "the first crawl")
	default:
		found.Abandoned = t.openWindow(label, "a new --window")
	}
	t.SQL("SELECT label, version = '' FROM windows WHERE id = ?").Int64(t.win).Each(func(r *sqldb.Row) {
		found.Window, found.NewWindow = r.Text(), r.Bool()
	})
	return nil
}

// Refresh opens the next window and returns its label, for the next run to work.
// It refuses while the crawl runs and, unless forced, while a window is unfinished.
func (c *Crawl) Refresh(now time.Time, reason string, force bool) (label string, err error) {
	if err := lease.WaitOneRenewal(c.db, readLeaseHolders); err != nil {
		return "", err
	}
	err = c.changeOrRefuse(driver.BackgroundWrite, now, nil, func(t *tx) error {
		if err := t.alone(); err != nil {
			return err
		}
		t.settle()
		all := t.windows()
		if len(all) == 0 {
			return ErrNoCrawl
		}
		if last := all[len(all)-1]; last.State != crawl.Finished && !force {
			return fmt.Errorf("window %s of crawl %q is not finished; run its crawl command, or pass --force to abandon it",
				last.Label, c.name)
		}
		label = nextLabel(all)
		t.openWindow(label, reason)
		return nil
	})
	return label, err
}

// nextLabel is the next window's number, or the first after it that no window has for a label.
func nextLabel(all []crawl.Window) string {
	for n := len(all) + 1; ; n++ {
		if label := strconv.Itoa(n); !slices.ContainsFunc(all, func(w crawl.Window) bool { return w.Label == label }) {
			return label
		}
	}
}

func (c conn) prunedWindows() int64 {
	return c.SQL("SELECT count(*) FROM windows WHERE " + inCrawl("id") + " AND pruned = 1").Number()
}

// windowBefore returns the window to compare with: the last whole one, if there
// is any. Against one that was cut short, most items would look new and none closed.
func (c conn) windowBefore(win int64) int64 {
	earlier := c.SQL("SELECT id FROM windows WHERE id > :crawl AND id < ? ORDER BY id DESC").Int64(win).Numbers()
	if len(earlier) == 0 {
		return 0
	}
	return earlier[max(0, slices.IndexFunc(earlier, func(id int64) bool { return c.countsOf(id).Complete() }))]
}
