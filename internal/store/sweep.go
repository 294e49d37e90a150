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

// BeginSweep records a sweep of the current window or, if a sweep with the same
// definition is unfinished, returns that. A dry run is not recorded, and has no ID.
func (c *Crawl) BeginSweep(now time.Time, plan *sweep.Plan) (*crawl.Sweep, error) {
	mode, definition, reason, dry := driver.Write, plan.Definition, plan.Reason, plan.DryRun
	if dry {
		mode = driver.Read
	}
	s, err := sqldb.Get(c.db, mode, func(conn sqldb.Conn, s *crawl.Sweep) {
		e := readIDRange(conn).only(plan.Only)
		s.Started, s.Cursor = now, e.first
		if !dry {
			open := " AND s.win = ?1 AND s.definition = ?2"
			if !plan.Once {
				open += " AND s.ended = 0"
			}
			conn.SQL("UPDATE sweeps SET ended = active WHERE crawl = :crawl AND ended = 0 AND active < ?").
				Time(now.Add(-sweep.ResumeWithin)).Exec()
			conn.SQL("UPDATE sweeps AS s SET reason = ?3 WHERE s.crawl = :crawl" + open + " AND ?3 <> ''").
				Int64(e.win).Text(definition).Text(reason).Exec()
			conn.SQL(`INSERT INTO sweeps (crawl, id, win, definition, reason, started, active, cursor)
				SELECT :crawl, (SELECT coalesce(max(id), 0) + 1 FROM sweeps WHERE crawl = :crawl), ?1, ?2, ?3, ?4, ?4, ?5
				WHERE NOT EXISTS (SELECT 1 FROM sweeps s WHERE s.crawl = :crawl` + open + ")").
				Int64(e.win).Text(definition).Text(reason).Time(now).Int64(e.first).Exec()
			conn.SQL(selectSweep + open).Int64(e.win).Text(definition).Each(func(r *sqldb.Row) { *s = scanSweep(r) })
		}
		s.WindowID, s.First, s.Last = e.win, e.first, e.last
	})
	return &s, err
}

// SweepSome takes a sweep one short step on, and returns what it changed. The
// changes are committed with the sweep's cursor. Decide is not given a request in
// flight, and is asked again about a request that changes before the commit.
func (c *Crawl) SweepSome(s *crawl.Sweep, now time.Time, states []crawl.State, decide crawl.Decider) ([]crawl.Swept, error) {
	ask := func(requests []*crawl.Request) (swept []crawl.Swept) {
		for _, r := range requests {
			if r.State != crawl.InFlight && slices.Contains(states, r.State) {
				if d := decide(r); d.HasEffect() {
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
	err = c.tryChange(driver.BackgroundWrite, now, func(t *tx) {
		t.SQL("SELECT cursor, changed FROM sweeps WHERE crawl = :crawl AND id = ?").Int64(s.ID).Later(func(r *sqldb.Row) {
			cursor, changed = r.Int64(), r.Int64()
		})
		t.hosts.prefetch(mapSlice(decided, func(s crawl.Swept) string { return hostOf(s.Request) }))
	}, func(t *tx) error {
		if t.win != s.WindowID {
			return errors.New("another window was opened during the sweep; run it again to sweep that one")
		}
		swept = nil
		if cursor == s.Cursor { // otherwise the same command is running twice, and the other has done this page
			swept = sweepStep{t, s.ID}.run(decided, ask)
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
	page, err := sqldb.Read(c.db, func(conn sqldb.Conn, page *crawl.RequestPage) {
		*page = readPage(conn, s.WindowID, states, after, s.Last, size)
	})
	if err != nil {
		return crawl.RequestPage{}, err
	}
	return page, nil
}
