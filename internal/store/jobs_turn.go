package store

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// Join makes this process one of the queue's servers. The jobs of those that are dead become the first to start.
func (q *Jobs) Join(node string, slots int) error {
	q.dropLease()
	if err := q.lookTwice(conn.serverPresences); err != nil {
		return err
	}
	id, err := changeJobs(q, driver.Write, time.Now(), func(t *jobTx) (int64, error) {
		dead := t.sql("SELECT run FROM servers").numbers() // where a queue has one owner, that is now us
		if q.shared {
			dead = t.lapsed(t.serverPresences(), 0, true)
		}
		t.dismiss(dead, t.running())
		t.lastServer++
		t.sql("INSERT INTO servers VALUES (?, ?, ?, ?, ?)").int64(t.lastServer).text(node).int(slots).text(realm()).int(os.Getpid()).exec()
		if q.shared {
			t.grantLease(t.lastServer, &q.lease)
		}
		return t.lastServer, nil
	})
	q.server.Store(id)
	if q.run = id; err == nil && q.shared {
		q.keepLease()
	}
	return err
}

// Leave ends this server's time. It must have no job running.
func (q *Jobs) Leave() error {
	return q.alter(func(t *jobTx) error {
		t.dismiss([]int64{q.run}, t.running())
		return nil
	})
}

// ServerID is how the jobs of this server are marked.
func (q *Jobs) ServerID() int64 { return q.server.Load() }

func (c conn) serverPresences() map[int64]presence {
	return c.presences("SELECT w.run, w.realm, w.pid, " + hasLapsed + ", l.term FROM servers w LEFT JOIN leases l ON l.run = w.run")
}

const selectRunning = "SELECT doc FROM jobs INDEXED BY jobs_running WHERE state = 1"

func (c conn) running() []*job.Job { return documents[job.Job](c.sql(selectRunning)) }

// dismiss removes servers, and takes back those of the running jobs that were theirs.
func (t *jobTx) dismiss(servers []int64, running []*job.Job) {
	for _, id := range servers {
		t.sql("DELETE FROM servers WHERE run = ?").int64(id).exec()
	}
	for _, j := range running {
		if slices.Contains(servers, j.Server) && j.State == job.Running {
			t.stopped(j, job.Update{State: job.Pending, Crashed: true, Reason: "its server died", Counts: j.Counts})
		}
	}
}

// A job fails after this many crashes in a row. A crawl needs seven runs to give up a page that
// kills it, and its count starts again whenever it gets further. An egg only ever starts over.
const mostCrashes, mostEggCrashes = 10, 5

// stopped takes the news that a job's process is gone.
func (t *jobTx) stopped(j *job.Job, u job.Update) {
	most := mostEggCrashes
	if j.Counts, j.PID = u.Counts, 0; j.Pinned.Kind != job.Egg {
		if most = mostCrashes; j.Counts.Pages > j.CrashedAt {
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
	for _, waiting := range documents[job.Job](t.sql("SELECT doc FROM jobs INDEXED BY jobs_next WHERE state = 0 AND lane = 2 ORDER BY rank, place")) {
		if waiting.CrawlName() == j.CrawlName() {
			waiting.Lane = job.Ordinary
			t.save(waiting)
		}
	}
}

// Turn records a server's news, fires the schedules that are due, and gives it
// jobs for its free slots, in one transaction. If others have taken its jobs over,
// it does nothing and returns [crawl.ErrLeaseLost].
func (q *Jobs) Turn(turn *job.Turn) (*job.Duties, error) {
	return changeJobs(q, driver.Write, turn.Now, func(t *jobTx) (*job.Duties, error) {
		d, node, present := &job.Duties{}, "", false
		var due []*job.Schedule
		t.sql("SELECT node FROM servers WHERE run = ?").int64(q.run).later(func(r *row) { node, present = r.text(), true })
		collect(t.sql("SELECT doc FROM schedules WHERE due <= ? ORDER BY due LIMIT 100").time(t.now), &due)
		if d.Running = t.running(); !present {
			return nil, crawl.ErrLeaseLost
		}
		for _, u := range turn.Updates {
			if i := slices.IndexFunc(d.Running, func(j *job.Job) bool { return j.Seq == u.Seq && j.Server == q.run }); i >= 0 {
				d.Clear = append(d.Clear, t.hear(d.Running[i], u, turn.Keep)...)
			}
		}
		if q.shared && q.lease.mayJudge() {
			t.dismiss(t.lapsed(t.serverPresences(), q.run, false), d.Running)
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
			if t.start(j, node, d.Running); j.State == job.Running {
				d.Start, d.Running = append(d.Start, j), append(d.Running, j)
			}
			t.save(j)
		}
		return d, nil
	})
}

// hear returns the jobs whose files are to go.
func (t *jobTx) hear(j *job.Job, u job.Update, keep int) (cleared []*job.Job) {
	if u.State == job.Running {
		j.PID, j.Counts = u.PID, u.Counts
		t.save(j)
		return nil
	}
	if t.stopped(j, u); keep == 0 {
		return nil
	}
	cleared = documents[job.Job](t.sql("SELECT doc FROM jobs WHERE kept = ? ORDER BY ending DESC LIMIT 100 OFFSET ?").blob(t.tag(j.Project, j.Spider)).int(keep))
	for _, old := range cleared {
		old.Cleared = true
		t.save(old)
	}
	return cleared
}

// start makes a job this server's, unless it has to wait for its crawl or can no longer run.
func (t *jobTx) start(j *job.Job, node string, running []*job.Job) {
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
	j.Starts, j.Server, j.Node, j.Reason, j.Started = append(j.Starts, t.lastStart), t.q.run, node, "", cmp.Or(j.Started, t.now)
}

const (
	selectNext   = "SELECT doc FROM jobs INDEXED BY jobs_next WHERE state = 0 AND (lane, rank, place) > (?1, ?2, ?3) ORDER BY lane, rank, place LIMIT ?4 + 0"
	selectNextOf = "SELECT doc FROM jobs INDEXED BY jobs_next_of WHERE state < 1 AND project = ?5 AND (lane, rank, place) > (?1, ?2, ?3) " +
		"ORDER BY lane, rank, place LIMIT ?4 + 0"
)

// pending selects the jobs of a project, or of all, that stand behind one, or from the front.
func (c conn) pending(project string, after *job.Job, limit int) query {
	after = cmp.Or(after, &job.Job{Lane: -1})
	bind := func(text string) query {
		return c.sql(text).int(int(after.Lane)).int64(rankOf(after.Priority)).int64(after.Place).int(limit)
	}
	if project == "" {
		return bind(selectNext)
	}
	return bind(selectNextOf).text(project)
}

// next returns the first pending jobs. One whose project has its share, counting those
// ahead of it as started, lets the jobs of other projects pass.
func (c conn) next(shares job.Shares, running []*job.Job, limit int) []*job.Job {
	taken := map[string]int{}
	for _, j := range running {
		taken[j.Project]++
	}
	passedOver := func(j *job.Job) bool { return j.Lane != job.Resumed && shares.Reached(j.Project, taken[j.Project]) }
	jobs := documents[job.Job](c.pending("", nil, limit))
	if len(shares) == 0 || len(jobs) == 0 || limit == 1 && !passedOver(jobs[0]) {
		return jobs
	}
	var projects []string
	c.sql("SELECT project FROM job_counts WHERE state = 0 AND n > 0").each(func(r *row) { projects = append(projects, r.text()) })
	jobs = nil
	for _, project := range projects {
		collect(c.pending(project, nil, min(limit, 1+20*limit/len(projects))), &jobs)
	}
	c.Wait()
	slices.SortFunc(jobs, func(a, b *job.Job) int {
		return cmp.Or(cmp.Compare(a.Lane, b.Lane), cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Place, b.Place))
	})
	var ordered []*job.Job
	for len(ordered) < limit && len(jobs) > 0 {
		i := max(0, slices.IndexFunc(jobs, func(j *job.Job) bool { return j.Lane != job.Behind && !passedOver(j) }))
		taken[jobs[i].Project]++
		ordered, jobs = append(ordered, jobs[i]), slices.Delete(jobs, i, i+1)
	}
	return ordered
}
