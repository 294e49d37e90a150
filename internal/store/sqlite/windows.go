package sqlite

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/oslock"
)

func (c *conn) currentWindow() int64 { return c.sql("SELECT win FROM crawl").number() }
func (c *conn) newestWindow() int64  { return c.sql("SELECT max(id) FROM windows").number() }

// windows returns them all, oldest first.
func (c *conn) windows() []crawl.Window {
	all, newest := []crawl.Window{}, c.newestWindow()
	for r := range c.sql("SELECT label, opened, reason, version, pruned, last_item, id FROM windows ORDER BY id").rows() {
		w := crawl.Window{Label: r.text(), Opened: r.time(), Reason: r.text(), Version: r.text(), Pruned: r.bool(), LastItem: r.int64()}
		var s crawl.Status
		id := r.int64()
		switch c.readCounts(&s, id); {
		case s.Requests.Finished():
			w.State = crawl.Finished
		case id == newest:
			w.State = "open"
		default:
			w.State = crawl.Abandoned
		}
		w.Items, w.Whole = s.Items.Stored, s.Whole()
		all = append(all, w)
	}
	return all
}

// openWindow makes a new window the current one, and returns the label of one that this leaves unfinished.
func (t *tx) openWindow(label, reason string) (abandoned string) {
	t.settle()
	if all := t.windows(); len(all) > 0 && all[len(all)-1].State != crawl.Finished {
		abandoned = all[len(all)-1].Label
	}
	t.sql("INSERT INTO windows (label, opened, reason, first_place) VALUES (?, ?, ?, ?)").
		text(label).time(t.now).text(reason).int64(t.lastPlace).exec()
	t.switchTo(t.db.LastInsertRowID())
	return abandoned
}

// switchTo makes a window the current one. No request may be in flight.
func (t *tx) switchTo(win int64) {
	if t.win != win {
		t.settle()
		t.win = win
		t.sql("UPDATE hosts SET priority = (" + firstPriority + ") WHERE priority IS NOT (" + firstPriority + ")").int64(win).exec()
	}
}

// enter makes current the window that a run asks for.
func (t *tx) enter(label string, found *crawl.Resumption) error {
	win, pruned := t.newestWindow(), false
	if label != "" {
		win = 0
		for r := range t.sql("SELECT id, pruned FROM windows WHERE label = ?").text(label).rows() {
			win, pruned = r.int64(), r.bool()
		}
	}
	switch {
	case pruned:
		return crawl.Usagef("window %q was pruned; choose a new label", label)
	case win != 0:
		t.switchTo(win)
	case found.Fresh:
		t.openWindow(cmp.Or(label, "1"), "the first crawl")
	default:
		found.Abandoned = t.openWindow(label, "a new --window")
	}
	found.Opened = t.sql("SELECT version = '' FROM windows WHERE id = ?").int64(t.win).number() == 1
	for r := range t.sql("SELECT label FROM windows WHERE id = ?").int64(t.win).rows() {
		found.Window = r.text()
	}
	return nil
}

// Refresh opens the next window and returns its label, for the next run to work.
// It refuses while the crawl runs and, unless forced, while a window is unfinished.
func (c *Crawl) Refresh(now time.Time, reason string, force bool) (label string, err error) {
	var refusal error
	err = c.change(now, func(t *tx) {
		all := t.windows()
		switch {
		case t.lastRunIsOpen() && oslock.Held(c.base+lockSuffix):
			refusal = fmt.Errorf("crawl %q is running; stop it or wait for it", c.name)
		case len(all) == 0:
			refusal = ErrNoCrawl
		case all[len(all)-1].State != crawl.Finished && !force:
			refusal = fmt.Errorf("window %s of crawl %q is not finished; run its crawl command, or pass --force to abandon it",
				all[len(all)-1].Label, c.name)
		default:
			for n := len(all) + 1; label == "" || slices.ContainsFunc(all, func(w crawl.Window) bool { return w.Label == label }); n++ {
				label = strconv.Itoa(n)
			}
			t.reclaim(0)
			t.openWindow(label, reason)
		}
	})
	return label, cmp.Or(err, refusal)
}

func (t *tx) lastRunIsOpen() bool {
	return t.sql("SELECT ended = 0 FROM runs ORDER BY id DESC LIMIT 1").number() == 1
}
