package queue

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

const selectRunning = "SELECT doc FROM jobs INDEXED BY jobs_running WHERE state = :running"

func (c conn) running() []*job.Job { return documents[job.Job](c.SQL(selectRunning)) }

// A job fails after this many crashes in a row. A crawl needs seven runs to give up a page that
// kills it, and its count starts again whenever it gets further. An egg only ever starts over.
const mostCrashes, mostEggCrashes = 10, 5

// stopped takes the news that a job's process is gone.
func (t *queueTx) stopped(j *job.Job, u job.Update) {
	most := mostEggCrashes
	j.Counts, j.PID = u.Counts, 0
	if j.Pinned.Kind != job.Egg {
		most = mostCrashes
		if j.Counts.Pages > j.CrashedAt {
			j.Crashes, j.CrashedAt = 0, j.Counts.Pages
		}
	}
	if u.Crashed {
		j.Crashes++
	}
	switch {
	case j.Cancelling && u.State != job.Succeeded:
		t.end(j, job.Cancelled, "cancelled while it was running")
	case u.State != job.Pending:
		t.end(j, u.State, u.Reason)
	case j.Crashes >= most:
		t.end(j, job.Failed, fmt.Sprintf("it crashed %d times in a row; the last time, %s", j.Crashes, u.Reason))
	default:
		t.move(j, job.Pending)
		j.Lane, j.Reason, j.Signals = job.Resumed, "to start again: "+u.Reason, nil
	}
	t.save(j)
	for _, waiting := range documents[job.Job](t.SQL(`SELECT doc FROM jobs INDEXED BY jobs_next
		WHERE state = :pending AND lane = :behind ORDER BY rank, place`)) {
		if waiting.CrawlName() == j.CrawlName() {
			waiting.Lane = job.Ordinary
			t.save(waiting)
		}
	}
}

// Turn records a server's news, fires the schedules that are due, and gives it
// jobs for its free slots, in one transaction. If others have taken its jobs over,
// it does nothing and returns [crawl.ErrLeaseLost].
func (q *Queue) Turn(turn *job.Turn) (*job.Duties, error) {
	return changeJobs(q, driver.Write, turn.Now, func(t *queueTx) (*job.Duties, error) {
		d, node, present := &job.Duties{}, "", false
		var due []*job.Schedule
		t.SQL("SELECT node FROM servers WHERE run = ?").Int64(q.run).Later(func(r *sqldb.Row) { node, present = r.Text(), true })
		collect(t.SQL("SELECT doc FROM schedules WHERE due <= ? ORDER BY due LIMIT 100").Time(t.now), &due)
		d.Running = t.running()
		if !present {
			return nil, crawl.ErrLeaseLost
		}
		for _, u := range turn.Updates {
			if i := slices.IndexFunc(d.Running, func(j *job.Job) bool { return j.Seq == u.Seq && j.Server == q.run }); i >= 0 {
				d.Clear = append(d.Clear, t.applyUpdate(d.Running[i], u, turn.Keep)...)
			}
		}
		if q.db.Shared && q.lease.MayExpireOthers() {
			t.dismiss(readServers(t.Conn).Expire(t.Conn, q.run, false), d.Running)
		}
		d.Running = slices.DeleteFunc(d.Running, func(j *job.Job) bool { return j.State != job.Running })
		t.fire(due)
		t.settle()
		// Jobs that turn out to be unable to start take no slot, but must not make the transaction long.
		for tries := 0; len(d.Start) < turn.Free && tries < turn.Free+100; tries++ {
			j := cmp.Or(t.next(turn.Shares, d.Running, 1)...)
			if j == nil || j.Lane == job.Behind {
				break
			}
			t.start(j, node, d.Running)
			if j.State == job.Running {
				d.Start = append(d.Start, j)
				d.Running = append(d.Running, j)
			}
			t.save(j)
		}
		return d, nil
	})
}

// applyUpdate returns the jobs whose files are to go.
func (t *queueTx) applyUpdate(j *job.Job, u job.Update, keep int) (cleared []*job.Job) {
	if u.State == job.Running {
		j.PID, j.Counts = u.PID, u.Counts
		t.save(j)
		return nil
	}
	t.stopped(j, u)
	if keep == 0 {
		return nil
	}
	cleared = documents[job.Job](t.SQL("SELECT doc FROM jobs WHERE kept = ? ORDER BY ending DESC LIMIT 100 OFFSET ?").
		Blob(t.Tag(j.Project, j.Spider)).Int(keep))
	for _, old := range cleared {
		old.Cleared = true
		t.save(old)
	}
	return cleared
}

// start makes a job this server's, unless it has to wait for its crawl or can no longer run.
func (t *queueTx) start(j *job.Job, node string, running []*job.Job) {
	if slices.ContainsFunc(running, func(other *job.Job) bool { return other.CrawlName() == j.CrawlName() }) {
		j.Lane = job.Behind
		return
	}
	if j.Pinned == nil {
		v, err := t.version(j.Project, j.Version)
		if err == nil {
			err = v.Check(&j.Order)
		}
		if err != nil {
			t.end(j, job.Failed, err.Error())
			return
		}
		j.Pinned = new(v.Pin)
		j.Pinned.File = v.Spiders[j.Spider].File
	}
	if len(j.Starts) == 0 {
		j.Namesake = slices.ContainsFunc(t.jobsNamed(j.ID, j.Project), j.SharesFiles)
	}
	t.lastStart++
	t.move(j, job.Running)
	j.Starts = append(j.Starts, t.lastStart)
	j.Server = t.q.run
	j.Node = node
	j.Reason = ""
	j.Started = cmp.Or(j.Started, t.now)
}
