// Package queue holds the transactions of the job queue. Like a crawl's, they are written once for
// both databases, and only one writer runs at a time.
package queue

import (
	"errors"
	"sync/atomic"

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
	Schedules Schedules
	Projects  Projects

	db      *sqldb.DB
	lease   *lease.Lease
	options ServerOptions
	// serverID is this process's id among the servers, once it has joined. Only the launcher's goroutine
	// may use it; other goroutines read the copy in publishedServerID.
	serverID          int64
	publishedServerID atomic.Int64

	scheduleCalls   chan *scheduleCall
	closing, closed chan struct{}
}

// ServerOptions are for a server's use of the queue.
type ServerOptions struct {
	store.Options
	// Check, if set, is called with each new spec and the version that would run it now. Its error rejects the spec.
	Check func(*job.Version, *job.Spec) error
	// Alerts has an alert stored for each job that fails or falls short; see [Queue.ClaimAlert].
	Alerts bool
}

// OpenForServer opens the queue, creating or migrating it as needed. A store that is not shared can have only one server.
func OpenForServer(s *store.Store, o ServerOptions) (*Queue, error) {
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
	return newQueue(s, db, ServerOptions{}), nil
}

var constants = sqldb.NewConstants(map[string]int{
	":pending": int(job.Pending), ":running": int(job.Running), ":behind": int(job.LaneBlocked),
})

func newQueue(s *store.Store, database driver.Database, o ServerOptions) *Queue {
	db := &sqldb.DB{Database: database, Shared: s.Shared(), Constants: constants}
	q := &Queue{
		db: db, lease: lease.New(db, o.Lease), options: o,
		scheduleCalls: make(chan *scheduleCall), closing: make(chan struct{}), closed: make(chan struct{}),
	}
	q.Schedules, q.Projects = Schedules{q}, Projects{q}
	go q.commitScheduleCalls()
	return q
}

// Close releases the queue. If this server has not called [Queue.Leave], the other servers then treat it as dead.
func (q *Queue) Close() error {
	close(q.closing)
	<-q.closed
	q.lease.Release()
	return q.db.Close()
}

// pageSize is how many jobs one transaction of a long scan reads. Tests make it small.
var pageSize = 500

// conn is an open transaction, with the queries that readers and writers share.
type conn struct{ sqldb.Conn }

func (q *Queue) transact(mode driver.Mode, body func(conn)) error {
	return q.db.Do(mode, func(c sqldb.Conn) { body(conn{c}) })
}

func read[T any](q *Queue, body func(conn, *T)) (T, error) {
	return sqldb.Read(q.db, func(c sqldb.Conn, result *T) { body(conn{c}, result) })
}
