package queue

import (
	"context"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/sweep"
)

// Sweep applies a plan to the jobs with [sweep.Run]. Jobs that are added after the sweep began are left alone.
func (q *Queue) Sweep(ctx context.Context, p *job.Plan, report func(sweep.Progress)) (sweep.Result[*job.Job], error) {
	target := &sweepTarget{queue: q, plan: p, mode: driver.BackgroundWrite}
	if p.Dry {
		target.mode = driver.Read
	}
	return sweep.Run(ctx, target, report)
}

// sweepTarget is the job queue as [sweep.Run] needs it.
type sweepTarget struct {
	queue *Queue
	plan  *job.Plan
	mode  driver.Mode
	sweep job.Sweep
}

func (s *sweepTarget) Begin(now time.Time) (sweep.Progress, error) {
	return s.transact(now, func(t *queueTx) *job.Sweep { return beginSweep(t, s.plan) })
}

func (s *sweepTarget) Step(now time.Time) (_ sweep.Progress, changed []*job.Job, _ error) {
	progress, err := s.transact(now, func(t *queueTx) (next *job.Sweep) {
		next, changed = sweepPage(t, s.plan, s.sweep)
		return next
	})
	return progress, changed, err
}

// transact runs body in a transaction and, only if that commits, keeps the progress that body returned.
func (s *sweepTarget) transact(now time.Time, body func(*queueTx) *job.Sweep) (sweep.Progress, error) {
	next, err := changeJobs(s.queue, s.mode, now, func(t *queueTx) (*job.Sweep, error) { return body(t), nil })
	if err != nil {
		return sweep.Progress{}, err
	}
	s.sweep = *next
	return sweep.Progress{ID: next.ID, Cursor: next.Cursor, Last: next.LastSeq, Changed: next.Changed, Resumed: next.Resumed}, nil
}

// beginSweep resumes a recent, unfinished sweep that has the same definition, or else starts a new one.
func beginSweep(t *queueTx, p *job.Plan) *job.Sweep {
	s := &job.Sweep{
		Definition: p.Definition(), Reason: p.Reason, Drops: p.Drop, Reprioritises: p.Priority != nil, Previewed: p.Previewed,
		Started: t.now, LastActive: t.now, LastSeq: t.lastJob,
	}
	if p.Dry {
		return s
	}
	if !p.Previewed.IsZero() { // a second click gets the sweep of the first, finished or not
		for _, earlier := range documents[job.Sweep](t.SQL("SELECT doc FROM job_sweeps ORDER BY id DESC LIMIT 100")) {
			if earlier.Previewed.Equal(p.Previewed) && earlier.Definition == s.Definition {
				return earlier
			}
		}
	}
	for _, open := range documents[job.Sweep](t.SQL("SELECT doc FROM job_sweeps WHERE open = 1")) {
		// A sweep that is being undone is closed, because resuming it later would skip the jobs that are now put back.
		switch undone := p.Undo == open.ID || p.Retry && slices.Contains(p.Sweeps, open.ID); {
		case undone || t.now.Sub(open.LastActive) > sweep.ResumeWithin:
			open.Ended = open.LastActive
			saveSweep(t.conn, open)
		case open.Definition == s.Definition && open.Previewed.Equal(p.Previewed):
			s, open.Resumed = open, true
		}
	}
	if s.ID == 0 {
		s.ID = 1 + t.SQL("SELECT id FROM job_sweeps ORDER BY id DESC LIMIT 1").Number()
		saveSweep(t.conn, s)
	}
	return s
}

func saveSweep(c conn, s *job.Sweep) {
	c.SQL("INSERT INTO job_sweeps VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET open = ?2, doc = ?3").
		Int64(s.ID).Bool(s.Ended.IsZero()).Text(encode(c, s)).Exec()
}

// sweepPage applies the plan to the next page of jobs. It returns the new progress, and the changed jobs as they were before.
func sweepPage(t *queueTx, p *job.Plan, s job.Sweep) (_ *job.Sweep, changed []*job.Job) {
	if stored := firstDocument[job.Sweep](t.SQL("SELECT doc FROM job_sweeps WHERE id = ?").Int64(s.ID)); stored != nil {
		s.Cursor, s.Changed = stored.Cursor, stored.Changed // the same command may be running twice
	}
	through := min(s.LastSeq, s.Cursor+int64(pageSize))
	page := t.SQL("SELECT doc FROM jobs NOT INDEXED WHERE seq > ? AND seq <= ? AND " + sqldb.InStates("?") + " ORDER BY seq").
		Int64(s.Cursor).Int64(through).Int(sqldb.StateMask(p.States, len(job.StateNames)))
	for _, j := range documents[job.Job](page) {
		if !p.WouldChange(j, s.Started) {
			continue
		}
		s.Changed++
		changed = append(changed, new(*j))
		if !p.Dry {
			sweepJob(t, p, &s, j)
		}
	}
	s.Cursor, s.LastActive = through, t.now
	if through == s.LastSeq {
		s.Ended = t.now
	}
	if !p.Dry {
		saveSweep(t.conn, &s)
	}
	return &s, changed
}

func sweepJob(t *queueTx, p *job.Plan, s *job.Sweep, j *job.Job) {
	const maxOldPriorities = 10
	if old := j.OldPriorities; p.UndoesPriority(j) {
		j.Priority, j.OldPriorities = old[len(old)-1].Priority, old[:len(old)-1]
	} else if p.Priority != nil && *p.Priority != j.Priority {
		old = append(old, job.OldPriority{Sweep: s.ID, Priority: j.Priority})
		j.Priority, j.OldPriorities = *p.Priority, old[max(0, len(old)-maxOldPriorities):]
	}
	j.Changed = t.now
	switch {
	case p.Drop:
		t.end(j, job.Cancelled, sweep.Explain("dropped", s.ID, s.Reason))
		j.Sweep = s.ID
	case p.Retry || p.UndoesDrop(j):
		if j.State != job.Dropped { // a dropped job keeps its position, so undoing a drop restores the order
			t.lastPosition++
			j.Position, j.Retried = t.lastPosition, true
		}
		t.setState(j, job.Pending)
		// The version is chosen again at the next start, since the reason for a retry is often a new version.
		j.Pinned, j.Lane, j.StartedOver = nil, job.LaneNormal, ""
		j.Started, j.Ended = time.Time{}, time.Time{}
		j.EndNumber, j.Crashes, j.Cleared = 0, 0, false
		j.Reason, j.Sweep = sweep.Explain("retried", s.ID, s.Reason), s.ID
	}
	t.save(j)
}

// Sweeps returns the latest sweeps whose numbers are below before, newest first.
func (q *Queue) Sweeps(before int64, limit int) ([]*job.Sweep, error) {
	return read(q, func(r conn, all *[]*job.Sweep) {
		collect(r.SQL("SELECT doc FROM job_sweeps WHERE id < ? ORDER BY id DESC LIMIT ?").Int64(before).Int(limit), all)
	})
}
