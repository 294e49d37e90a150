package queue

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// OverviewQuery says which jobs an overview lists.
type OverviewQuery struct {
	Project           string // empty for all projects
	Pending, Finished int    // how many of each, at most
	Shares            job.Shares
}

// Overview returns a snapshot of the queue. The time that it takes does not grow with the number of jobs.
func (q *Queue) Overview(o OverviewQuery) (*job.Overview, error) {
	v, err := read(q, func(r conn, v *job.Overview) {
		v.Projects = map[string]job.StateCounts{}
		r.SQL("SELECT project, state, n FROM job_counts WHERE n <> 0").Later(func(r *sqldb.Row) {
			project, state, n := r.Text(), r.Int(), r.Int64()
			counts := v.Projects[project]
			counts[state] = n
			v.Projects[project], v.Total[state] = counts, v.Total[state]+n
		})
		r.SQL("SELECT run, node, slots FROM servers ORDER BY run").Later(func(r *sqldb.Row) {
			v.Servers = append(v.Servers, job.Server{ID: r.Int64(), Node: r.Text(), Slots: r.Int()})
		})
		v.Running = r.running()
		slices.SortFunc(v.Running, func(a, b *job.Job) int {
			return cmp.Compare(a.Starts[len(a.Starts)-1], b.Starts[len(b.Starts)-1])
		})
		if o.Project == "" {
			v.Pending = r.nextJobs(o.Shares, v.Running, o.Pending)
			collect(r.SQL("SELECT doc FROM jobs INDEXED BY jobs_ended WHERE ending > 0 ORDER BY ending DESC LIMIT ?").
				Int(o.Finished), &v.Finished)
			return
		}
		v.Running = slices.DeleteFunc(v.Running, func(j *job.Job) bool { return j.Project != o.Project })
		collect(r.pending(o.Project, nil, o.Pending), &v.Pending)
		collect(r.SQL(`SELECT doc FROM jobs INDEXED BY jobs_ended_of
			WHERE ending <> 0 AND project = ? ORDER BY ending DESC LIMIT ?`).
			Text(o.Project).Int(o.Finished), &v.Finished)
	})
	return &v, err
}

// PendingAfter returns the pending jobs that follow last. It ignores shares, so it can continue only an overview without them.
func (q *Queue) PendingAfter(project string, last *job.Job, limit int) ([]*job.Job, error) {
	return read(q, func(r conn, jobs *[]*job.Job) { collect(r.pending(project, last, limit), jobs) })
}

// Job returns the job with a Seq, or nil if there is none.
func (q *Queue) Job(seq int64) (*job.Job, error) {
	return read(q, func(r conn, j **job.Job) { *j = r.job(seq) })
}

// JobsWithID returns the jobs that have an id, oldest first. An empty project means all projects.
func (q *Queue) JobsWithID(id, project string) ([]*job.Job, error) {
	jobs, err := read(q, func(r conn, jobs *[]*job.Job) { *jobs = r.jobsWithID(id, project) })
	slices.SortFunc(jobs, func(a, b *job.Job) int { return cmp.Compare(a.Seq, b.Seq) })
	return jobs, err
}

// EachJob calls visit for the jobs that match, newest first, until visit returns false. No transaction is open during a call.
func (q *Queue) EachJob(f *job.Filter, visit func(*job.Job) bool) error {
	for before, now := int64(math.MaxInt64), time.Now(); before > 0; {
		jobs, next, err := q.JobsBefore(before, f.States)
		if err != nil {
			return err
		}
		before = next
		for _, j := range jobs {
			if f.Match(j, now) && !visit(j) {
				return nil
			}
		}
	}
	return nil
}

// JobsBefore returns the next few jobs whose Seq is below before, newest first. If there are states, it leaves out the jobs in
// any other. Next is the value of before with which to go on, or 0 at the end. Each call takes only a short time.
func (q *Queue) JobsBefore(before int64, states []job.State) (jobs []*job.Job, next int64, err error) {
	err = q.transact(driver.Read, func(r conn) {
		before = min(before, r.SQL("SELECT last_job FROM queue").Number()+1)
		next = max(before-int64(20*pageSize), 0)
		text := "SELECT doc FROM jobs NOT INDEXED WHERE seq < ? AND seq >= ? AND " + sqldb.InStates("?") +
			" ORDER BY seq DESC LIMIT ?"
		mask := sqldb.StateMask(states, len(job.StateNames))
		jobs = documents[job.Job](r.SQL(text).Int64(before).Int64(next).Int(mask).Int(pageSize))
	})
	if len(jobs) == pageSize {
		next = jobs[pageSize-1].Seq
	}
	return jobs, next, err
}

// LastSeq returns the Seq of the newest job.
func (q *Queue) LastSeq() (int64, error) {
	return read(q, func(r conn, seq *int64) { *seq = r.SQL("SELECT last_job FROM queue").Number() })
}

// LastJobOn returns the newest job that was added for a crawl and not dropped, or nil.
func (q *Queue) LastJobOn(crawl string) (*job.Job, error) {
	return read(q, func(r conn, found **job.Job) {
		*found = nil
		newest := r.SQL("SELECT seq FROM jobs WHERE crawl = ? AND state <> ? ORDER BY seq DESC LIMIT 1")
		for _, seq := range newest.Text(crawl).Int(int(job.Dropped)).Numbers() {
			*found = r.job(seq)
		}
	})
}

// NeedsCrawl reports whether some job on a crawl has yet to end, or still has its files.
func (q *Queue) NeedsCrawl(crawl string) (bool, error) {
	return read(q, func(r conn, needs *bool) {
		*needs = r.SQL("SELECT 1 FROM jobs WHERE crawl = ? AND (state + 0 <= :running OR kept IS NOT NULL) LIMIT 1").
			Text(crawl).Number() == 1
	})
}

func (c conn) jobsWithID(id, project string) []*job.Job {
	jobs := documents[job.Job](c.SQL("SELECT doc FROM jobs WHERE tag = ?").Blob(c.Tag(id)))
	return slices.DeleteFunc(jobs, func(j *job.Job) bool { return project != "" && j.Project != project })
}

func (c conn) job(seq int64) *job.Job {
	return firstDocument[job.Job](c.SQL("SELECT doc FROM jobs WHERE seq = ?").Int64(seq))
}

func (c conn) running() []*job.Job {
	return documents[job.Job](c.SQL("SELECT doc FROM jobs INDEXED BY jobs_running WHERE state = :running"))
}
