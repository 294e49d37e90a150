package queue

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// queueTx is a transaction that changes the queue. Every change of a job's state goes through it, so
// that the counts by state stay right.
type queueTx struct {
	conn
	now time.Time
	counters
	stored      counters               // as the database has them
	countDeltas map[projectState]int64 // not yet written to job_counts
	versions    versionCache
	alerts      bool // as in [ServerOptions]
}

// counters are the last numbers that the queue has handed out.
type counters struct{ lastJob, lastPosition, lastStart, lastEndNumber, lastServer int64 }

type projectState struct {
	project string
	state   job.State
}

// changeJobs runs body as one transaction. An error from body is returned, but does not roll the transaction back.
func changeJobs[T any](q *Queue, mode driver.Mode, now time.Time, body func(*queueTx) (T, error)) (result T, err error) {
	var bodyErr error
	err = q.transact(mode, func(w conn) {
		t := &queueTx{
			conn: w, now: now, alerts: q.options.Alerts,
			countDeltas: map[projectState]int64{}, versions: newVersionCache(w),
		}
		t.SQL("SELECT last_job, last_place, last_start, last_ending, last_server FROM queue").
			Each(func(r *sqldb.Row) { t.stored = counters{r.Int64(), r.Int64(), r.Int64(), r.Int64(), r.Int64()} })
		t.counters = t.stored
		result, bodyErr = body(t)
		t.flush()
	})
	return result, cmp.Or(err, bodyErr)
}

// change is changeJobs for a body with no result.
func (q *Queue) change(body func(*queueTx) error) error {
	_, err := changeJobs(q, driver.Write, time.Now(), func(t *queueTx) (struct{}, error) { return struct{}{}, body(t) })
	return err
}

// flush writes the changes to the counts by state and to the counters.
func (t *queueTx) flush() {
	for key, n := range t.countDeltas {
		if n != 0 {
			t.SQL(`INSERT INTO job_counts VALUES (?, ?, ?)
				ON CONFLICT (project, state) DO UPDATE SET n = job_counts.n + excluded.n`).
				Text(key.project).Int(int(key.state)).Int64(n).Exec()
		}
	}
	clear(t.countDeltas)
	if t.counters != t.stored {
		t.SQL("UPDATE queue SET last_job = ?, last_place = ?, last_start = ?, last_ending = ?, last_server = ?").
			Int64(t.lastJob).Int64(t.lastPosition).Int64(t.lastStart).Int64(t.lastEndNumber).Int64(t.lastServer).Exec()
		t.stored = t.counters
	}
}

// rankOf turns a priority into an integer for the index. A higher priority gives a lower rank.
func rankOf(priority float64) int64 {
	bits := int64(math.Float64bits(priority + 0)) // adding 0 turns -0 into 0
	if bits < 0 {
		bits = math.MinInt64 - bits
	}
	return -bits
}

// bindJob gives a statement its first nine parameters: seq, state, lane, rank, place, ending, kept, upload and doc.
func (t *queueTx) bindJob(text string, j *job.Job) sqldb.Query {
	var kept []byte
	if j.EndNumber > 0 && !j.Cleared {
		kept = t.Tag(j.Project, j.Spider)
	}
	var upload string
	if j.Pinned != nil && !j.State.IsTerminal() {
		upload = j.Pinned.Upload
	}
	return t.SQL(text).Int64(j.Seq).Int(int(j.State)).Int(int(j.Lane)).Int64(rankOf(j.Priority)).Int64(j.Position).
		Int64(j.EndNumber).Blob(kept).Text(upload).Text(encode(t.conn, j))
}

// add inserts a pending job. An empty id gets a random one.
func (t *queueTx) add(spec job.Spec, id, schedule string) *job.Job {
	t.lastJob++
	t.lastPosition++
	random := job.NewID()
	j := &job.Job{
		Seq: t.lastJob, ID: cmp.Or(id, random), Spec: spec, Schedule: schedule,
		Lane: job.LaneNormal, Position: t.lastPosition, Scheduled: t.now, Changed: t.now,
	}
	j.Version = job.VersionName(spec.Version)
	if spec.Crawl == "" { // the random part avoids a crawl left in the store by an earlier queue
		j.OwnCrawl = fmt.Sprintf("job-%d-%.4s", j.Seq, random)
	}
	t.countDeltas[projectState{j.Project, job.Pending}]++
	t.bindJob(`INSERT INTO jobs (seq, state, lane, rank, place, ending, kept, upload, doc, tag, project, crawl)
		VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?)`, j).
		Blob(t.Tag(j.ID)).Text(j.Project).Text(j.CrawlName()).Exec()
	return j
}

var ownCrawl = regexp.MustCompile(`^job-\d+-[0-9a-f]{4}$`)

// IsOwnCrawl reports whether a name is that of a crawl which a job got because its spec named none.
func IsOwnCrawl(name string) bool { return ownCrawl.MatchString(name) }

// save stores a job. Any change of its state must have been made with setState.
func (t *queueTx) save(j *job.Job) {
	t.bindJob("UPDATE jobs SET state = ?2, lane = ?3, rank = ?4, place = ?5, ending = ?6, kept = ?7, upload = nullif(?8, ''), doc = ?9 WHERE seq = ?1", j).Exec()
}

func (t *queueTx) setState(j *job.Job, to job.State) {
	t.countDeltas[projectState{j.Project, j.State}]--
	t.countDeltas[projectState{j.Project, to}]++
	j.State, j.Sweep, j.Changed = to, 0, t.now
}

// end puts a job in a terminal state. A job that is cancelled before its first start becomes Dropped. The caller saves the job.
func (t *queueTx) end(j *job.Job, outcome job.State, reason string) {
	if outcome == job.Cancelled && len(j.Starts) == 0 {
		outcome = job.Dropped
	} else {
		t.lastEndNumber++
		j.EndNumber = t.lastEndNumber
	}
	t.setState(j, outcome)
	j.Reason, j.Ended, j.Started = reason, t.now, cmp.Or(j.Started, t.now)
	j.Signals, j.Cancelling = nil, false
	if outcome == job.Dropped {
		j.Started = time.Time{}
	}
	if t.alerts && (outcome == job.Failed || outcome == job.Short) {
		t.SQL("INSERT INTO alerts VALUES (?, 0, ?)").Int64(j.EndNumber).Text(encode(t.conn, j)).Exec()
	}
}

// A job fails after this many crashes in a row. A dogged crawl needs seven runs to give up on a page that kills it, and
// its count is reset whenever it makes progress. The count of an egg that starts over each time is never reset.
const maxCrashes, maxEggCrashes = 10, 5

// recordExit ends a job whose process is gone, or makes it pending again. It also unblocks the jobs that wait for the same crawl.
func (t *queueTx) recordExit(j *job.Job, u job.Update) {
	limit := maxEggCrashes
	j.Counts, j.PID, j.Resumes = u.Counts, 0, j.Resumes || u.Resumes
	if j.HasCrawl() {
		limit = maxCrashes
		if j.Counts.Pages > j.PagesAtCrash {
			j.Crashes, j.PagesAtCrash = 0, j.Counts.Pages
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
	case j.Crashes >= limit:
		t.end(j, job.Failed, fmt.Sprintf("it crashed %d times in a row; the last time, %s", j.Crashes, u.Reason))
	default:
		t.setState(j, job.Pending)
		if !j.HasCrawl() && u.Ran {
			j.StartedOver = u.Reason
		}
		j.Lane, j.Reason, j.Signals = job.LaneResumed, "to start again: "+u.Reason, nil
	}
	t.save(j)
	blocked := t.SQL(`SELECT doc FROM jobs INDEXED BY jobs_next
		WHERE state = :pending AND lane = :behind ORDER BY rank, place`)
	for _, waiting := range documents[job.Job](blocked) {
		if waiting.CrawlName() == j.CrawlName() {
			waiting.Lane = job.LaneNormal
			t.save(waiting)
		}
	}
}
