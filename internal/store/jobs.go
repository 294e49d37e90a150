package store

import (
	"cmp"
	"math"
	"sync/atomic"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// Queue is a store's job queue. Its writers take turns, as a crawl's do. It is safe for concurrent use.
type Queue struct {
	handle
	server          atomic.Int64 // run, for other goroutines than the launcher's
	orders          chan *order
	closing, closed chan struct{}
}

// OwnJobs opens the queue for a server, creating or migrating it as needed. Unless the store is shared, it can have only one.
func (s *Store) OwnJobs(o Options) (*Queue, error) {
	db, err := s.driver.OpenJobsForServer(o.forDriver())
	return s.jobs(db, o, err)
}

// OpenJobs opens a queue that exists, or returns [ErrNoCrawl]. It never migrates.
func (s *Store) OpenJobs() (*Queue, error) {
	db, err := s.driver.OpenJobs()
	return s.jobs(db, Options{}, err)
}

func (s *Store) jobs(db driver.Database, o Options, err error) (*Queue, error) {
	if err != nil {
		return nil, err
	}
	q := &Queue{orders: make(chan *order), closing: make(chan struct{}), closed: make(chan struct{})}
	q.open(s, db, o)
	go q.takeOrders()
	return q, nil
}

// Close releases the queue.
func (q *Queue) Close() error {
	close(q.closing)
	<-q.closed
	return q.handle.Close()
}

// queueTx is a transaction that changes the queue.
type queueTx struct {
	conn
	q   *Queue
	now time.Time
	counters
	stored   counters
	tallies  map[projectState]int64
	versions map[versionKey]*job.Version
}

type counters struct{ lastJob, lastPlace, lastStart, lastEnding, lastServer int64 }

type projectState struct {
	project string
	state   job.State
}

// changeJobs runs body as one transaction, which is committed even if body returns a refusal.
func changeJobs[T any](q *Queue, mode driver.Mode, now time.Time, body func(*queueTx) (T, error)) (result T, err error) {
	var refusal error
	err = q.transact(mode, func(w conn) {
		t := &queueTx{conn: w, q: q, now: now, tallies: map[projectState]int64{}, versions: map[versionKey]*job.Version{}}
		t.SQL("SELECT last_job, last_place, last_start, last_ending, last_server FROM queue").
			Each(func(r *row) { t.stored = counters{r.Int64(), r.Int64(), r.Int64(), r.Int64(), r.Int64()} })
		t.counters = t.stored
		result, refusal = body(t)
		t.settle()
	})
	return result, cmp.Or(err, refusal)
}

// alter is changeJobs for a body with no result.
func (q *Queue) alter(body func(*queueTx) error) error {
	_, err := changeJobs(q, driver.Write, time.Now(), func(t *queueTx) (struct{}, error) { return struct{}{}, body(t) })
	return err
}

func (t *queueTx) settle() {
	for key, n := range t.tallies {
		if n != 0 {
			t.SQL(`INSERT INTO job_counts VALUES (?, ?, ?)
				ON CONFLICT (project, state) DO UPDATE SET n = job_counts.n + excluded.n`).
				Text(key.project).Int(int(key.state)).Int64(n).Exec()
		}
	}
	clear(t.tallies)
	if t.counters != t.stored {
		t.SQL("UPDATE queue SET last_job = ?, last_place = ?, last_start = ?, last_ending = ?, last_server = ?").
			Int64(t.lastJob).Int64(t.lastPlace).Int64(t.lastStart).Int64(t.lastEnding).Int64(t.lastServer).Exec()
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

func (t *queueTx) bind(text string, j *job.Job) query {
	var kept []byte
	if j.Ending > 0 && !j.Cleared {
		kept = t.Tag(j.Project, j.Spider)
	}
	var upload string
	if j.Pinned != nil && !j.State.Over() {
		upload = j.Pinned.Upload
	}
	return t.SQL(text).Int64(j.Seq).Int(int(j.State)).Int(int(j.Lane)).Int64(rankOf(j.Priority)).Int64(j.Position).Int64(j.Ending).
		Blob(kept).Text(upload).Text(encode(t.conn, j))
}

// save stores a job whose state has not changed, or has by move.
func (t *queueTx) save(j *job.Job) {
	t.bind("UPDATE jobs SET state = ?2, lane = ?3, rank = ?4, place = ?5, ending = ?6, kept = ?7, upload = nullif(?8, ''), doc = ?9 WHERE seq = ?1", j).Exec()
}

func (t *queueTx) move(j *job.Job, to job.State) {
	t.tallies[projectState{j.Project, j.State}]--
	t.tallies[projectState{j.Project, to}]++
	j.State, j.Sweep = to, 0
}

// end gives a job its outcome. The caller saves it.
func (t *queueTx) end(j *job.Job, outcome job.State, reason string) {
	if outcome == job.Cancelled && len(j.Starts) == 0 {
		outcome = job.Dropped
	} else {
		t.lastEnding++
		j.Ending = t.lastEnding
	}
	t.move(j, outcome)
	j.Reason, j.Ended, j.Started = reason, t.now, cmp.Or(j.Started, t.now)
	j.Signals, j.Cancelling = nil, false
	if outcome == job.Dropped {
		j.Started = time.Time{}
	}
}

func (c conn) job(seq int64) *job.Job {
	return only[job.Job](c.SQL("SELECT doc FROM jobs WHERE seq = ?").Int64(seq))
}
