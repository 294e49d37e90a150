package queue

import (
	"cmp"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// Poll stores a server's updates, fires the schedules that are due, and assigns jobs to the server's free slots, all in one
// transaction. If other servers have taken over this server's jobs, Poll changes nothing and returns [crawl.ErrLeaseLost].
func (q *Queue) Poll(poll *job.Poll) (*job.PollResult, error) {
	return changeJobs(q, driver.Write, poll.Now, func(t *queueTx) (*job.PollResult, error) {
		p, present := &poller{tx: t, server: q.serverID}, false
		var due []*job.Schedule
		t.SQL("SELECT node FROM servers WHERE run = ?").Int64(q.serverID).
			Later(func(r *sqldb.Row) { p.node, present = r.Text(), true })
		collect(t.SQL("SELECT doc FROM schedules WHERE due <= ? ORDER BY due LIMIT 100").Time(t.now), &due)
		p.Running = t.running()
		if !present {
			return nil, crawl.ErrLeaseLost
		}
		for _, u := range poll.Updates {
			p.applyUpdate(u, poll.Keep)
		}
		if q.db.Shared && q.lease.MayExpireOthers() {
			removeServers(t, readServers(t.Conn).Expire(t.Conn, q.serverID, false), p.Running)
		}
		p.Running = slices.DeleteFunc(p.Running, func(j *job.Job) bool { return j.State != job.Running })
		fireSchedules(t, due)
		t.flush() // the choice of jobs below reads the counts
		p.fillSlots(poll.FreeSlots, poll.Shares)
		return &p.PollResult, nil
	})
}

// poller builds the result of one server's poll, within its transaction.
type poller struct {
	tx     *queueTx
	server int64
	node   string
	job.PollResult
}

// applyUpdate ignores an update about a job that is not running on this server.
func (p *poller) applyUpdate(u job.Update, keep int) {
	i := slices.IndexFunc(p.Running, func(j *job.Job) bool { return j.Seq == u.Seq && j.Server == p.server })
	if i < 0 {
		return
	}
	j := p.Running[i]
	if u.State == job.Running {
		j.PID, j.Counts, j.PagesBefore, j.Resumes = u.PID, u.Counts, u.PagesBefore, j.Resumes || u.Resumes
		p.tx.save(j)
		return
	}
	p.tx.recordExit(j, u)
	if keep != 0 {
		p.clearOldJobs(j.Project, j.Spider, keep)
	}
}

// clearOldJobs marks a spider's finished jobs as cleared, except for the newest keep of them.
func (p *poller) clearOldJobs(project, spider string, keep int) {
	older := p.tx.SQL("SELECT doc FROM jobs WHERE kept = ? ORDER BY ending DESC LIMIT 100 OFFSET ?").
		Blob(p.tx.Tag(project, spider)).Int(keep)
	for _, old := range documents[job.Job](older) {
		old.Cleared = true
		p.tx.save(old)
		p.Clear = append(p.Clear, old)
	}
}

func (p *poller) fillSlots(free int, shares job.Shares) {
	// A job that turns out to be unable to start takes no slot, so the tries are limited to keep the transaction short.
	for tries := 0; len(p.Start) < free && tries < free+100; tries++ {
		j := cmp.Or(p.tx.nextJobs(shares, p.Running, 1)...)
		if j == nil || j.Lane == job.LaneBlocked {
			break
		}
		p.start(j)
		p.tx.save(j)
	}
}

// start assigns a job to this server, unless it has to wait for its crawl or can no longer run. The caller saves the job.
func (p *poller) start(j *job.Job) {
	t := p.tx
	if slices.ContainsFunc(p.Running, func(other *job.Job) bool { return other.CrawlName() == j.CrawlName() }) {
		j.Lane = job.LaneBlocked
		return
	}
	if j.Pinned == nil {
		v, err := t.versions.resolve(&j.Spec, nil)
		if err != nil {
			t.end(j, job.Failed, err.Error())
			return
		}
		j.Pinned = new(v.Pin)
		j.Pinned.File = v.Spiders[j.Spider].File
	}
	if len(j.Starts) == 0 {
		j.DuplicateID = slices.ContainsFunc(t.jobsWithID(j.ID, j.Project), j.SharesFiles)
	}
	t.lastStart++
	t.setState(j, job.Running)
	j.Starts = append(j.Starts, t.lastStart)
	j.Server, j.Node = p.server, p.node
	j.Reason, j.PagesBefore = "", j.Counts.Pages
	j.Started = cmp.Or(j.Started, t.now)
	p.Start, p.Running = append(p.Start, j), append(p.Running, j)
}
