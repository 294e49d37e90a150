package sqlite

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// sweepSize is how many requests one step of a sweep looks at. Tests make it small.
var sweepSize = 5000

// resumeWithin is how long a sweep that was cut short can be continued. After
// that the requests that it had passed have moved on, so the command starts a new one.
const resumeWithin = time.Hour

const selectSweep = `SELECT s.id, w.label, s.definition, s.reason, s.started, s.ended, s.changed, s.cursor
	FROM sweeps s JOIN windows w ON w.id = s.win `

func scanSweep(r *row) crawl.Sweep {
	return crawl.Sweep{
		ID: r.int64(), Window: r.text(), Definition: r.text(), Reason: r.text(),
		Started: r.time(), Ended: r.optionalTime(), Changed: r.int64(), Cursor: r.int64(),
	}
}

// BeginSweep records a sweep of the current window or, if one with that
// definition has not ended, returns that. A dry one is not recorded, and has no ID.
func (c *Crawl) BeginSweep(now time.Time, definition, reason string, dry bool) (*crawl.Sweep, error) {
	var s crawl.Sweep
	w, transact := c.writer, c.writer.write
	if dry {
		transact = w.read
	}
	err := transact(func() {
		win, first, last := w.extent()
		s.Started, s.Cursor = now, first
		if !dry {
			const open = "WHERE s.win = ?1 AND s.definition = ?2 AND s.ended = 0"
			w.sql("UPDATE sweeps SET ended = active WHERE ended = 0 AND active < ?").time(now.Add(-resumeWithin)).exec()
			w.sql("UPDATE sweeps AS s SET reason = ?3 " + open + " AND ?3 <> ''").int64(win).text(definition).text(reason).exec()
			w.sql("INSERT INTO sweeps (win, definition, reason, started, active, cursor) SELECT ?1, ?2, ?3, ?4, ?4, ?5 WHERE NOT EXISTS (SELECT 1 FROM sweeps s " + open + ")").
				int64(win).text(definition).text(reason).time(now).int64(first).exec()
			for r := range w.sql(selectSweep + open).int64(win).text(definition).rows() {
				s = scanSweep(r)
			}
		}
		s.Win, s.First, s.Last = win, first, last
	})
	return &s, err
}

// SweepSome takes a sweep one short step on, and returns what it changed. The
// changes are committed with the sweep's cursor. Decide is not given a request in
// flight, and is asked again about one that changes before the commit.
func (c *Crawl) SweepSome(s *crawl.Sweep, now time.Time, states []crawl.State, decide func(*crawl.Request) crawl.Decision) ([]crawl.Swept, error) {
	ask := func(r *crawl.Request) (d crawl.Decision) {
		if r.State != crawl.InFlight && slices.Contains(states, r.State) {
			d = decide(r)
		}
		return d
	}
	page, err := s.Ahead, error(nil)
	if page.Through == 0 || page.After != s.Cursor {
		page, err = c.sweepPage(s, states, s.Cursor)
	}
	if err != nil {
		return nil, err
	}
	var swept []crawl.Swept
	for _, r := range page.Requests {
		if d := ask(r); d.Acts() {
			swept = append(swept, crawl.Swept{Request: r, Decision: d})
		}
	}
	next := page.Through
	if s.ID == 0 {
		s.Cursor, s.Changed = next, s.Changed+int64(len(swept))
		return swept, nil
	}
	// Reading takes half as long as writing, so the next page is read meanwhile. If that fails, the next step says so.
	var reading sync.WaitGroup
	reading.Go(func() { s.Ahead, _ = c.sweepPage(s, states, page.Through) })
	defer reading.Wait()
	defer c.giveWay()
	var refusal error
	err = c.change(now, func(t *tx) {
		cursor := t.sql("SELECT cursor FROM sweeps WHERE id = ?").int64(s.ID).number()
		switch {
		case t.win != s.Win:
			refusal, swept = errors.New("another window was opened during the sweep; run it again to sweep that one"), nil
			return
		case cursor != s.Cursor: // the same command is running twice, and the other has done these
			next, swept = cursor, nil
		}
		swept = t.sweep(s.ID, swept, ask)
		t.sql("UPDATE sweeps SET cursor = ?1, changed = changed + ?2, active = ?4, ended = iif(?1 >= ?3, ?4, ended) WHERE id = ?5").
			int64(next).int(len(swept)).int64(s.Last).time(now).int64(s.ID).exec()
		s.Cursor, s.Changed = next, t.sql("SELECT changed FROM sweeps WHERE id = ?").int64(s.ID).number()
	})
	return swept, cmp.Or(err, refusal)
}

func (c *Crawl) sweepPage(s *crawl.Sweep, states []crawl.State, after int64) (crawl.Page, error) {
	const mostBytes = 8 << 20
	page, size := crawl.Page{After: after}, 0
	err := c.reader.read(func() {
		page.Through = c.reader.page(s.Win, states, after, s.Last, func(r *crawl.Request) bool {
			page.Requests, size = append(page.Requests, r), size+len(r.URL)+len(r.Data)
			return len(page.Requests) < sweepSize && size < mostBytes
		})
	})
	if err != nil {
		return crawl.Page{}, err
	}
	return page, nil
}

// sweep carries out the decisions, and returns those that it did.
func (t *tx) sweep(id int64, decided []crawl.Swept, ask func(*crawl.Request) crawl.Decision) (done []crawl.Swept) {
	for _, s := range decided {
		if !t.carryOut(id, s) {
			for row := range t.sql(selectBrief + "WHERE r.id = ?").int64(s.Request.ID).rows() {
				s.Request = scanBrief(row)
			}
			if s.Decision = ask(s.Request); !s.Acts() || !t.carryOut(id, s) {
				continue
			}
		}
		if undone := s.Request.Sweep; undone != 0 && s.Retry { // continuing that one would skip what is being put back
			t.sql("UPDATE sweeps SET ended = active WHERE id = ? AND ended = 0").int64(undone).exec()
		}
		done = append(done, s)
	}
	if len(done) > 0 {
		t.sweeps++
	}
	return done
}

// carryOut does nothing, and returns false, if the request is no longer as it was read.
func (t *tx) carryOut(id int64, s crawl.Swept) bool {
	const unchanged = " WHERE id = ?1 AND state = ?2 AND updated = ?3 AND priority = ?4"
	r, priority := s.Request, s.Request.Priority
	if s.Priority != nil {
		priority = *s.Priority
	}
	bind := func(set string) query {
		return t.sql("UPDATE requests SET priority = ?5" + set + unchanged).int64(r.ID).int(int(r.State)).time(r.Updated).int(r.Priority).int(priority)
	}
	const swept = ", sweep = ?6, updated = ?7, reason = '', category = ''"
	state, ok := r.State, false
	t.touched[t.hostID(weburl.URL(r.Target().URL).Host())] = true
	switch {
	case s.Drop:
		state, ok = crawl.Dropped, bind(swept+", state = 4").int64(id).time(t.now).exec()
	case s.Retry:
		// One that never had its turn keeps its place, so undoing a drop restores the order.
		host, keepsPlace := t.hostID(weburl.URL(r.URL).Host()), r.State == crawl.Pending || r.State == crawl.Dropped && r.Sweep != 0
		t.touched[host] = true
		state, ok = crawl.Pending, bind(swept+`, state = 0, status = 0, host = ?8, place = iif(?9, place, ?10), not_before = iif(state = 4, not_before, 0), attempts = 0,
			refusals = 0, refused_at = 0, crashes = 0, kills = 0, marked_by = 0, hops = 0, hop_url = NULL, hop_key = NULL`).
			int64(id).time(t.now).int64(host).bool(keepsPlace).int64(t.nextPlace()).exec()
	default:
		ok = bind("").exec()
	}
	if ok && state != r.State {
		t.tally(r, r.State, -1)
		t.tally(r, state, 1)
	}
	return ok
}
