// Package queue holds the transactions of the job queue. As with a crawl, they are written once for both
// databases, and their writers take turns.
package queue

import (
	"cmp"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/lease"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// ErrNoQueue means that no server has ever used the store.
var ErrNoQueue = errors.New("the store has no job queue")

// Queue is a store's job queue. It is safe for concurrent use.
type Queue struct {
	db    *sqldb.DB
	lease *lease.Lease
	// run is this process's id among the servers, once it has joined. Server is a copy for goroutines other than the launcher's.
	run    int64
	server atomic.Int64

	orders          chan *order
	closing, closed chan struct{}
}

// OpenForServer opens the queue, creating or migrating it as needed. Unless the store is shared, it can have only one server.
func OpenForServer(s *store.Store, o store.Options) (*Queue, error) {
	db, err := s.Driver().OpenJobsForServer(o.ForDriver())
	if err != nil {
		return nil, err
	}
	return newQueue(s, db, o), nil
}

// Open opens a queue that exists, or returns [ErrNoQueue]. It never migrates.
func Open(s *store.Store) (*Queue, error) {
	db, err := s.Driver().OpenJobs()
	if errors.Is(err, driver.ErrNoCrawl) {
		return nil, ErrNoQueue
	} else if err != nil {
		return nil, err
	}
	return newQueue(s, db, store.Options{}), nil
}

var constants = sqldb.NewConstants(map[string]int{
	":pending": int(job.Pending), ":running": int(job.Running), ":behind": int(job.Behind),
})

func newQueue(s *store.Store, database driver.Database, o store.Options) *Queue {
	db := &sqldb.DB{Database: database, Shared: s.Shared(), Constants: constants}
	q := &Queue{
		db: db, lease: lease.New(db, o.Lease),
		orders: make(chan *order), closing: make(chan struct{}), closed: make(chan struct{}),
	}
	go q.takeOrders()
	return q
}

// Close releases the queue. If this server has not left it, the others now take the server for dead.
func (q *Queue) Close() error {
	close(q.closing)
	<-q.closed
	q.lease.Release()
	return q.db.Close()
}

// pageSize is how many jobs one transaction of a long scan reads. Tests make it small.
var pageSize = 500

// conn is a transaction with the queue's own ways to read.
type conn struct{ sqldb.Conn }

func (q *Queue) transact(mode driver.Mode, body func(conn)) error {
	return q.db.Do(mode, func(c sqldb.Conn) { body(conn{c}) })
}

func read[T any](q *Queue, body func(conn, *T)) (T, error) {
	return sqldb.Read(q.db, func(c sqldb.Conn, result *T) { body(conn{c}, result) })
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
			Each(func(r *sqldb.Row) { t.stored = counters{r.Int64(), r.Int64(), r.Int64(), r.Int64(), r.Int64()} })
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

func (t *queueTx) bind(text string, j *job.Job) sqldb.Query {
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
