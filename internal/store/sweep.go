package store

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/sweep"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// sweepSize is how many requests one step of a sweep looks at. Tests make it small.
var sweepSize = 5000

const selectSweep = `SELECT s.id, w.label, s.definition, s.reason, s.started, s.ended, s.changed, s.cursor
	FROM sweeps s CROSS JOIN windows w ON w.id = s.win WHERE s.crawl = :crawl `

func scanSweep(r *sqldb.Row) crawl.Sweep {
	return crawl.Sweep{
		ID: r.Int64(), Window: r.Text(), Definition: r.Text(), Reason: r.Text(),
		Started: r.Time(), Ended: r.OptionalTime(), Changed: r.Int64(), Cursor: r.Int64(),
	}
}

// BeginSweep records a sweep of the current window or, if one with that
// definition has not ended, returns that. A dry one is not recorded, and has no ID.
func (c *Crawl) BeginSweep(now time.Time, definition, reason string, dry bool) (*crawl.Sweep, error) {
	mode := driver.Write
	if dry {
		mode = driver.Read
	}
	s, err := gather(c, mode, func(w conn, s *crawl.Sweep) {
		e := w.extent()
		s.Started, s.Cursor = now, e.first
		if !dry {
			const open = " AND s.win = ?1 AND s.definition = ?2 AND s.ended = 0"
			w.SQL("UPDATE sweeps SET ended = active WHERE crawl = :crawl AND ended = 0 AND active < ?").
				Time(now.Add(-sweep.ResumeWithin)).Exec()
			w.SQL("UPDATE sweeps AS s SET reason = ?3 WHERE s.crawl = :crawl" + open + " AND ?3 <> ''").
				Int64(e.win).Text(definition).Text(reason).Exec()
			w.SQL(`INSERT INTO sweeps (crawl, id, win, definition, reason, started, active, cursor)
				SELECT :crawl, (SELECT coalesce(max(id), 0) + 1 FROM sweeps WHERE crawl = :crawl), ?1, ?2, ?3, ?4, ?4, ?5
				WHERE NOT EXISTS (SELECT 1 FROM sweeps s WHERE s.crawl = :crawl` + open + ")").
				Int64(e.win).Text(definition).Text(reason).Time(now).Int64(e.first).Exec()
			w.SQL(selectSweep + open).Int64(e.win).Text(definition).Each(func(r *sqldb.Row) { *s = scanSweep(r) })
		}
		s.WindowID, s.First, s.Last = e.win, e.first, e.last
	})
	return &s, err
}

// SweepSome takes a sweep one short step on, and returns what it changed. The
// changes are committed with the sweep's cursor. Decide is not given a request in
// flight, and is asked again about one that changes before the commit.
func (c *Crawl) SweepSome(s *crawl.Sweep, now time.Time, states []crawl.State, decide crawl.Decider) ([]crawl.Swept, error) {
	ask := func(requests []*crawl.Request) (swept []crawl.Swept) {
		for _, r := range requests {
			if r.State != crawl.InFlight && slices.Contains(states, r.State) {
				if d := decide(r); d.Acts() {
					swept = append(swept, crawl.Swept{Request: r, Decision: d})
				}
			}
		}
		return swept
	}
	page, err := s.NextPage, error(nil)
	if page.Through == 0 || page.After != s.Cursor {
		page, err = c.sweepPage(s, states, s.Cursor)
	}
	if err != nil {
		return nil, err
	}
	decided := ask(page.Requests)
	if s.ID == 0 {
		s.Cursor, s.Changed = page.Through, s.Changed+int64(len(decided))
		return decided, nil
	}
	// Reading takes half as long as writing, so the next page is read meanwhile. If that fails, the next step says so.
	var reading sync.WaitGroup
	reading.Go(func() { s.NextPage, _ = c.sweepPage(s, states, page.Through) })
	defer reading.Wait()
	var swept []crawl.Swept
	var cursor, changed int64
	err = c.changeOrRefuse(driver.BackgroundWrite, now, func(t *tx) {
		t.SQL("SELECT cursor, changed FROM sweeps WHERE crawl = :crawl AND id = ?").Int64(s.ID).Later(func(r *sqldb.Row) {
			cursor, changed = r.Int64(), r.Int64()
		})
		t.readHosts(mapSlice(decided, func(s crawl.Swept) string { return hostOf(s.Request) }))
	}, func(t *tx) error {
		if t.win != s.WindowID {
			return errors.New("another window was opened during the sweep; run it again to sweep that one")
		}
		swept = nil
		if cursor == s.Cursor { // or else the same command is running twice, and the other has done these
			swept = t.sweep(s.ID, decided, ask)
			cursor, changed = page.Through, changed+int64(len(swept))
		}
		t.SQL(`UPDATE sweeps SET cursor = ?1, changed = ?2, active = ?4, ended = CASE WHEN ?1 >= ?3 THEN ?4 ELSE ended END
			WHERE crawl = :crawl AND id = ?5`).Int64(cursor).Int64(changed).Int64(s.Last).Time(now).Int64(s.ID).Exec()
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.Cursor, s.Changed = cursor, changed
	return swept, nil
}

func (c *Crawl) sweepPage(s *crawl.Sweep, states []crawl.State, after int64) (crawl.RequestPage, error) {
	size := sweepSize
	if c.db.Shared { // a row costs more there, and a whole fleet waits for the step
		size = min(size, 1000)
	}
	page, err := read(c, func(r conn, page *crawl.RequestPage) { *page = r.page(s.WindowID, states, after, s.Last, size) })
	if err != nil {
		return crawl.RequestPage{}, err
	}
	return page, nil
}

// sweep carries out the decisions, and returns those that it did.
func (t *tx) sweep(id int64, decided []crawl.Swept, ask func([]*crawl.Request) []crawl.Swept) []crawl.Swept {
	done, moved := t.carryOut(id, decided)
	if len(moved) > 0 {
		var fresh []*crawl.Request
		t.SQL(selectBrief + "WHERE r.id = ANY(?1)").Int64s(moved).Each(func(r *sqldb.Row) { fresh = append(fresh, scanBrief(r)) })
		more, _ := t.carryOut(id, ask(fresh))
		done = append(done, more...)
	}
	undone := map[int64]bool{}
	for _, s := range done {
		earlier := s.Request.Sweep
		if earlier != 0 && s.Retry && !undone[earlier] { // continuing that one would skip what is being put back
			undone[earlier] = true
			t.SQL("UPDATE sweeps SET ended = active WHERE crawl = :crawl AND id = ? AND ended = 0").Int64(earlier).Exec()
		}
	}
	if len(done) > 0 {
		t.sweeps++
		t.wakeAll()
	}
	return done
}

// carryOut leaves alone a request that is no longer as it was read, and returns its id in moved.
func (t *tx) carryOut(id int64, decided []crawl.Swept) (done []crawl.Swept, moved []int64) {
	done = make([]crawl.Swept, 0, len(decided))
	for _, s := range decided {
		change, state := t.changeFor(id, s)
		change.OnChange(func(changed bool) {
			if r := s.Request; !changed {
				moved = append(moved, r.ID)
			} else if done = append(done, s); state != r.State {
				t.tally(r, r.State, -1)
				t.tally(r, state, 1)
			}
		})
	}
	t.Wait()
	return done, moved
}

// changeFor returns the statement for a decision, and the state in which it leaves the request.
func (t *tx) changeFor(id int64, s crawl.Swept) (sqldb.Query, crawl.State) {
	const (
		set       = "UPDATE requests SET rank = ?5"
		swept     = set + ", sweep = ?6, updated = ?7, reason = '', category = ''"
		unchanged = " WHERE id = ?1 AND state + 0 = ?2 AND updated = ?3 AND rank = ?4"
	)
	r, priority := s.Request, s.Request.Priority
	if s.Priority != nil {
		priority = *s.Priority
	}
	bind := func(text string) sqldb.Query {
		return t.SQL(text).Int64(r.ID).Int(int(r.State)).Time(r.Updated).Rank(r.Priority).Rank(priority)
	}
	switch h := t.host(hostOf(r)); {
	case s.Drop:
		h.dirty = true
		return bind(swept + ", state = :dropped" + unchanged).Int64(id).Time(t.now), crawl.Dropped
	case s.Retry:
		// One that never had its turn keeps its place, so undoing a drop restores the order.
		first := t.host(weburl.URL(r.URL).Host())
		keepsPlace := r.State == crawl.Pending || r.State == crawl.Dropped && r.Sweep != 0
		h.dirty = true
		t.shuffle(first)
		const afresh = `, state = :pending, status = 0, host = ?8, place = CASE WHEN ?9 = 1 THEN place ELSE ?10 END,
			not_before = CASE WHEN state = :dropped THEN not_before ELSE 0 END, attempts = 0,
			refusals = 0, refused_at = 0, crashes = 0, kills = 0, marked_by = 0, hops = 0, hop_url = NULL, hop_key = NULL`
		return bind(swept + afresh + unchanged).
			Int64(id).Time(t.now).Int64(first.id).Bool(keepsPlace).Int64(t.nextID()), crawl.Pending
	default:
		t.shuffle(h)
		return bind(set + unchanged), r.State
	}
}
