package store

import (
	"cmp"
	"math"
	"sync/atomic"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// Jobs is a store's job queue. Its writers take turns, as a crawl's do. It is safe for concurrent use.
type Jobs struct {
	handle
	server          atomic.Int64 // run, for other goroutines than the launcher's
	orders          chan *order
	closing, closed chan struct{}
}

// OwnJobs opens the queue for a server, creating or migrating it as needed. Unless the store is shared, it can have only one.
func (s *Store) OwnJobs(o Options) (*Jobs, error) {
	db, err := s.driver.OpenJobsForServer(o.forDriver())
	return s.jobs(db, o, err)
}

// OpenJobs opens a queue that exists, or returns [ErrNoCrawl]. It never migrates.
func (s *Store) OpenJobs() (*Jobs, error) {
	db, err := s.driver.OpenJobs()
	return s.jobs(db, Options{}, err)
}

func (s *Store) jobs(db driver.Database, o Options, err error) (*Jobs, error) {
	if err != nil {
		return nil, err
	}
	q := &Jobs{orders: make(chan *order), closing: make(chan struct{}), closed: make(chan struct{})}
	q.open(s, db, o)
	go q.takeOrders()
	return q, nil
}

// Close releases the queue.
func (q *Jobs) Close() error {
	close(q.closing)
	<-q.closed
	return q.handle.Close()
}

// jobTx is a transaction that changes the queue.
type jobTx struct {
	conn
	q   *Jobs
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
func changeJobs[T any](q *Jobs, mode driver.Mode, now time.Time, body func(*jobTx) (T, error)) (result T, err error) {
	var refusal error
	err = q.transact(mode, func(w conn) {
		t := &jobTx{conn: w, q: q, now: now, tallies: map[projectState]int64{}, versions: map[versionKey]*job.Version{}}
		t.sql("SELECT last_job, last_place, last_start, last_ending, last_server FROM queue").
			each(func(r *row) { t.stored = counters{r.int64(), r.int64(), r.int64(), r.int64(), r.int64()} })
		t.counters = t.stored
		result, refusal = body(t)
		t.settle()
	})
	return result, cmp.Or(err, refusal)
}

// alter is changeJobs for a body with no result.
func (q *Jobs) alter(body func(*jobTx) error) error {
	_, err := changeJobs(q, driver.Write, time.Now(), func(t *jobTx) (struct{}, error) { return struct{}{}, body(t) })
	return err
}

func (t *jobTx) settle() {
	for key, n := range t.tallies {
		if n != 0 {
			t.sql(`INSERT INTO job_counts VALUES (?, ?, ?)
				ON CONFLICT (project, state) DO UPDATE SET n = job_counts.n + excluded.n`).
				text(key.project).int(int(key.state)).int64(n).exec()
		}
	}
	clear(t.tallies)
	if t.counters != t.stored {
		t.sql("UPDATE queue SET last_job = ?, last_place = ?, last_start = ?, last_ending = ?, last_server = ?").
			int64(t.lastJob).int64(t.lastPlace).int64(t.lastStart).int64(t.lastEnding).int64(t.lastServer).exec()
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

func (t *jobTx) bind(text string, j *job.Job) query {
	var kept []byte
	if j.Ending > 0 && !j.Cleared {
		kept = t.tag(j.Project, j.Spider)
	}
	var upload string
	if j.Pinned != nil && !j.State.Over() {
		upload = j.Pinned.Upload
	}
	return t.sql(text).int64(j.Seq).int(int(j.State)).int(int(j.Lane)).int64(rankOf(j.Priority)).int64(j.Position).int64(j.Ending).
		blob(kept).text(upload).text(encode(t.conn, j))
}

// save stores a job whose state has not changed, or has by move.
func (t *jobTx) save(j *job.Job) {
	t.bind("UPDATE jobs SET state = ?2, lane = ?3, rank = ?4, place = ?5, ending = ?6, kept = ?7, upload = nullif(?8, ''), doc = ?9 WHERE seq = ?1", j).exec()
}

func (t *jobTx) move(j *job.Job, to job.State) {
	t.tallies[projectState{j.Project, j.State}]--
	t.tallies[projectState{j.Project, to}]++
	j.State, j.Sweep = to, 0
}

// end gives a job its outcome. The caller saves it.
func (t *jobTx) end(j *job.Job, outcome job.State, reason string) {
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
	return only[job.Job](c.sql("SELECT doc FROM jobs WHERE seq = ?").int64(seq))
}
