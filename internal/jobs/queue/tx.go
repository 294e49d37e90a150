package queue

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"math"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// queueTx is a transaction that changes the queue.
type queueTx struct {
	conn
	now time.Time
	counters
	stored      counters
	countDeltas map[projectState]int64
	versions    versionCache
}

type counters struct{ lastJob, lastPosition, lastStart, lastEndNumber, lastServer int64 }

type projectState struct {
	project string
	state   job.State
}

// changeJobs runs body as one transaction, which is committed even if body returns a refusal.
func changeJobs[T any](q *Queue, mode driver.Mode, now time.Time, body func(*queueTx) (T, error)) (result T, err error) {
	var bodyErr error
	err = q.transact(mode, func(w conn) {
		t := &queueTx{conn: w, now: now, countDeltas: map[projectState]int64{}, versions: newVersionCache(w)}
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

// rankOf sorts as the priorities do, the highest first.
func rankOf(priority float64) int64 {
	bits := int64(math.Float64bits(priority + 0)) // which makes -0 a 0
	if bits < 0 {
		bits = math.MinInt64 - bits
	}
	return -bits
}

func (t *queueTx) bindJob(text string, j *job.Job) sqldb.Query {
	var kept []byte
	if j.EndNumber > 0 && !j.Cleared {
		kept = t.Tag(j.Project, j.Spider)
	}
	var upload string
	if j.Pinned != nil && !j.State.IsTerminal() {
		upload = j.Pinned.Upload
	}
	return t.SQL(text).Int64(j.Seq).Int(int(j.State)).Int(int(j.Lane)).Int64(rankOf(j.Priority)).Int64(j.Position).Int64(j.EndNumber).
		Blob(kept).Text(upload).Text(encode(t.conn, j))
}

func (t *queueTx) add(spec job.Spec, id, schedule string) *job.Job {
	t.lastJob++
	t.lastPosition++
	var random [16]byte
	_, _ = rand.Read(random[:]) // it never fails
	j := &job.Job{
		Seq: t.lastJob, ID: cmp.Or(id, fmt.Sprintf("%x", random)), Spec: spec, Schedule: schedule,
		Lane: job.LaneNormal, Position: t.lastPosition, Scheduled: t.now,
	}
	j.Version = job.VersionName(spec.Version)
	if spec.Crawl == "" { // the random part keeps it from a crawl that an earlier queue left
		j.OwnCrawl = fmt.Sprintf("%s%d-%.2x", OwnCrawlPrefix, j.Seq, random)
	}
	t.countDeltas[projectState{j.Project, job.Pending}]++
	t.bindJob(`INSERT INTO jobs (seq, state, lane, rank, place, ending, kept, upload, doc, tag, project)
		VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?)`, j).
		Blob(t.Tag(j.ID)).Text(j.Project).Exec()
	return j
}

// OwnCrawlPrefix starts the name of a crawl that a job has to itself.
const OwnCrawlPrefix = "job-"

// save stores a job whose state has not changed, or has by move.
func (t *queueTx) save(j *job.Job) {
	t.bindJob("UPDATE jobs SET state = ?2, lane = ?3, rank = ?4, place = ?5, ending = ?6, kept = ?7, upload = nullif(?8, ''), doc = ?9 WHERE seq = ?1", j).Exec()
}

func (t *queueTx) setState(j *job.Job, to job.State) {
	t.countDeltas[projectState{j.Project, j.State}]--
	t.countDeltas[projectState{j.Project, to}]++
	j.State, j.Sweep = to, 0
}

// end gives a job its outcome. The caller saves it.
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
}

// A job fails after this many crashes in a row. A crawl needs seven runs to give up a page that
// kills it, and its count starts again whenever it gets further. An egg only ever starts over.
const maxCrashes, maxEggCrashes = 10, 5

// recordExit takes the news that a job's process is gone.
func (t *queueTx) recordExit(j *job.Job, u job.Update) {
	limit := maxEggCrashes
	j.Counts, j.PID = u.Counts, 0
	if j.Pinned.Kind != job.Egg {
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
		j.Lane, j.Reason, j.Signals = job.LaneResumed, "to start again: "+u.Reason, nil
	}
	t.save(j)
	for _, waiting := range documents[job.Job](t.SQL(`SELECT doc FROM jobs INDEXED BY jobs_next
		WHERE state = :pending AND lane = :behind ORDER BY rank, place`)) {
		if waiting.CrawlName() == j.CrawlName() {
			waiting.Lane = job.LaneNormal
			t.save(waiting)
		}
	}
}
