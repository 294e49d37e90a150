// Package driver says what a database has to offer for the store's transactions to run on it.
//
// They are written once, in the SQL that SQLite and PostgreSQL share, and with
// three things that a driver translates:
//
//	?, ?2                     parameters, numbered as in SQLite
//	:crawl                    the crawl's [Database.ID]
//	= ANY(?1)                 one of a list; no order, limit or sum may span the list
//
// INDEXED BY and NOT INDEXED are hints for SQLite, and CROSS JOIN keeps the order of a join.
// A column is written as "state + 0" where no index on it is to be used, and a limit as
// "? + 0" because SQLite would otherwise plan the statement anew for each value.
package driver

import (
	"errors"
	"log/slog"
	"time"
)

// ErrNoCrawl means that a store has no crawl of that name.
var ErrNoCrawl = errors.New("no such crawl")

// IDsPerCrawl is how many ids a crawl has. Those of its windows, runs, hosts and
// requests lie just above its own, so an id is unique in a whole store.
const IDsPerCrawl = 1 << 40

// Store holds crawls by name.
type Store interface {
	// String holds no password.
	String() string
	Names() ([]string, error)
	// OpenForRun opens a crawl for a run, creating or migrating it as needed.
	OpenForRun(name string, o Options) (Database, error)
	// Open opens a crawl that exists, whether or not it is running. It never migrates.
	Open(name string) (Database, error)
	// OpenJobsForServer and OpenJobs do the same for the job queue.
	OpenJobsForServer(Options) (Database, error)
	OpenJobs() (Database, error)
}

// Options say how a run bears with a database that others share.
type Options struct {
	// Stall is how long a writer that has stopped may hold the others up.
	Stall time.Duration
	// GiveUp ends the wait for a database that is down. If it is nil, a minute does.
	GiveUp <-chan struct{}
	Log    *slog.Logger
}

// Database is one crawl's part of a store. It is safe for concurrent use.
type Database interface {
	ID() int64
	// Transact may run body more than once, if a connection is lost. Only the last time counts.
	Transact(mode Mode, body func(Session)) error
	// Locked reports whether some process has the crawl to itself.
	Locked() bool
	// Check describes any damage that the database itself can find.
	Check() ([]string, error)
	// Shrink frees the room of deleted rows.
	Shrink() error
	Size() (bytes int64, _ error)
	Close() error
}

// Mode is the kind of a transaction.
type Mode int

const (
	// Read sees one snapshot, and waits for no writer.
	Read Mode = iota
	// WriterRead is a Read by the run's own loop, which is not writing meanwhile.
	WriterRead
	// Write runs alone among the crawl's writers, and is on disk when it returns.
	Write
	// BackgroundWrite is a Write that is one of many, or long, and is in no hurry.
	BackgroundWrite
	// LeaseWrite writes without waiting for the crawl's writers, and is tried once.
	LeaseWrite
)

// Session is an open transaction. Its first error sticks and turns the rest into nothing.
type Session interface {
	Prepare(sql string) Statement
	// Wait returns when every statement that was sent has run.
	Wait()
	Fail(error)
	Err() error
}

// Statement takes its parameters in order, and is then sent.
type Statement interface {
	Int64(int64)
	Text(string)
	// Blob binds NULL for nil.
	Blob([]byte)
	Int64s([]int64)
	Blobs([][]byte)
	// Exec and Query may put the statement off until a Wait, to share a round
	// trip with others. Statements run in the order they were sent. The functions
	// must not use the session; changed may be nil.
	Exec(changed func(bool))
	Query(each func(Row) (more bool))
}

// Row is good only during the call that it is given to. NULL reads as a zero value.
type Row interface {
	Int64(column int) int64
	Text(column int) string
	// Blob returns nil for an empty one.
	Blob(column int) []byte
}
