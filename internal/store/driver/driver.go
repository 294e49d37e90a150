// Package driver defines what a database must provide to run the store's transactions.
//
// The transactions are written once, in the SQL that SQLite and PostgreSQL share, plus three forms that a driver
// translates:
//
//	?, ?2                     parameters, numbered as in SQLite
//	:crawl                    the crawl's [Database.ID]
//	= ANY(?1)                 any element of a list; no ORDER BY, LIMIT or aggregate may span the elements
//
// INDEXED BY and NOT INDEXED are hints for SQLite, and CROSS JOIN fixes the order of a join. A column is written
// "state + 0" to keep the planner from using an index on it. A limit is written "? + 0" because SQLite would otherwise
// plan the statement again for each value.
package driver

import (
	"errors"
	"log/slog"
	"time"
)

// ErrNoCrawl means that a store has no crawl of that name.
var ErrNoCrawl = errors.New("no such crawl")

// IDsPerCrawl is the size of each crawl's range of ids. The ids of a crawl's windows, runs, hosts and requests count up
// from the crawl's own id, so each is unique in the whole store.
const IDsPerCrawl = 1 << 40

// Store holds crawls by name.
type Store interface {
	// String returns the store's location, without any password.
	String() string
	Names() ([]string, error)
	// OpenForRun opens a crawl for a run, creating or migrating it as needed.
	OpenForRun(name string, o Options) (Database, error)
	// Open opens a crawl that exists, whether or not it is running. It never migrates.
	Open(name string) (Database, error)
	// OpenJobsForServer and OpenJobs are the job queue's counterparts of OpenForRun and Open.
	OpenJobsForServer(Options) (Database, error)
	OpenJobs() (Database, error)
}

// Options control how a run waits for a database that it shares with other processes.
type Options struct {
	// StallTimeout is how long a frozen writer may block the other writers.
	StallTimeout time.Duration
	// Closing GiveUp ends the wait for a database that is down. If GiveUp is nil, the wait ends after a minute.
	GiveUp <-chan struct{}
	Log    *slog.Logger
}

// Database is one crawl's part of a store. It is safe for concurrent use.
type Database interface {
	ID() int64
	// Transact runs body in a transaction. If the connection is lost, body may run again, and only its last run takes
	// effect.
	Transact(mode Mode, body func(Session)) error
	// IsOutdated reports whether the database was opened without being migrated, and is in the format of release 0.1.0.
	IsOutdated() bool
	// Locked reports whether some process holds the crawl's exclusive lock.
	Locked() bool
	// Check runs the database's own integrity check, and describes any damage that it finds.
	Check() ([]string, error)
	// Shrink reclaims the space of deleted rows.
	Shrink() error
	Size() (bytes int64, _ error)
	Close() error
}

// Mode is the kind of a transaction.
type Mode int

const (
	// Read sees one snapshot, and waits for no writer.
	Read Mode = iota
	// WriterRead is a Read that may use the writer's connection. It is for the run's own loop, which does not write at the
	// same time.
	WriterRead
	// Write excludes the crawl's other writers, and is on disk when it returns.
	Write
	// BulkWrite is a Write whose statements each insert many rows, but never more than a few hundred.
	BulkWrite
	// BackgroundWrite is a Write that is long or one of a series, and is not urgent. It may yield to other writers.
	BackgroundWrite
	// LeaseWrite is for renewing a lease. It does not wait for the crawl's other writers, and is not retried.
	LeaseWrite
)

// Session is an open transaction. After its first error, which Err returns, all later statements do nothing.
type Session interface {
	Prepare(sql string) Statement
	// Wait returns when every statement that was sent has run.
	Wait()
	Fail(error)
	Err() error
}

// Statement is a prepared statement. Bind its parameters in order, then call Exec or Query.
type Statement interface {
	Int64(int64)
	Text(string)
	// Blob binds NULL for nil.
	Blob([]byte)
	Int64s([]int64)
	Blobs([][]byte)
	// Exec and Query may defer the statement until the next Wait, to share a round trip with others. Statements run in the
	// order in which they were sent. The callbacks must not use the session. changed, which may be nil, is told whether any
	// row changed.
	Exec(changed func(bool))
	Query(each func(Row) (more bool))
}

// Row is valid only during the callback that receives it. NULL reads as a zero value.
type Row interface {
	Int64(column int) int64
	Text(column int) string
	// Blob returns nil for an empty blob.
	Blob(column int) []byte
}
