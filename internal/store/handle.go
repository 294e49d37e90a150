package store

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/lease"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// Options are for a run or a server on a shared store.
type Options struct {
	// Lease is how soon the others take over when this process falls silent.
	Lease time.Duration
	// GiveUp, once closed, ends the wait for a database that is down. If it is nil, the wait ends after a minute.
	GiveUp <-chan struct{}
	Log    *slog.Logger
}

// AfterGrace returns a channel for [Options.GiveUp], which is closed a few seconds after ctx ends.
func AfterGrace(ctx context.Context) (_ <-chan struct{}, stop func() bool) {
	over := make(chan struct{})
	return over, context.AfterFunc(ctx, func() { time.AfterFunc(4*time.Second, func() { close(over) }) })
}

// ForDriver returns the options as a driver takes them.
func (o Options) ForDriver() driver.Options {
	return driver.Options{StallTimeout: cmp.Or(o.Lease, lease.Default) / 5, GiveUp: o.GiveUp, Log: o.Log}
}

// Crawl is one crawl of a store. It is safe for concurrent use.
//
// Its own methods are what a user does to a crawl, such as a sweep, a prune or a refresh. Each other job is a type of its own.
type Crawl struct {
	*handle
	*runner
	*itemLog
	feedCursors
	spiderState
	reports
}

// handle is an open crawl's database. Every transaction that changes the crawl is made through it.
type handle struct {
	name  string
	db    *sqldb.DB
	lease *lease.Lease
	// run is the id of this process's run, or 0 before Begin.
	run int64
}

// OpenForRun opens a crawl, creating or migrating it as needed. Unless the store is shared,
// no other process can open it for a run until Close, or until this one dies.
func (s *Store) OpenForRun(name string, o Options) (*Crawl, error) {
	db, err := s.driver.OpenForRun(name, o.ForDriver())
	if err != nil {
		return nil, err
	}
	return s.newCrawl(name, db, o), nil
}

// Open opens a crawl that exists, whether or not it is running. It never migrates.
func (s *Store) Open(name string) (*Crawl, error) {
	db, err := s.driver.Open(name)
	if err != nil {
		return nil, err
	}
	return s.newCrawl(name, db, Options{}), nil
}

var constants = sqldb.NewConstants(map[string]int{
	":pending": int(crawl.Pending), ":in_flight": int(crawl.InFlight), ":done": int(crawl.Done),
	":failed": int(crawl.Failed), ":dropped": int(crawl.Dropped), ":reserved": int(reserved),
	":by_download": byDownload, ":by_host": byHost, ":fill_total": fillTotal,
})

func (s *Store) newCrawl(name string, database driver.Database, o Options) *Crawl {
	db := &sqldb.DB{Database: database, Shared: s.Shared(), Constants: constants}
	h := &handle{name: name, db: db, lease: lease.New(db, o.Lease)}
	return &Crawl{h, &runner{handle: h}, &itemLog{handle: h}, feedCursors{h}, spiderState{h}, reports{h}}
}

// Close releases the crawl. If its run has not ended, the other workers now take it for dead.
func (c *handle) Close() error {
	c.lease.Release()
	return c.db.Close()
}

// Size returns the bytes that the crawl's file takes or, if the store is shared, that all of the store's tables take.
func (c *handle) Size() (int64, error) { return c.db.Size() }

// inCrawl is the SQL condition that an id belongs to this crawl.
func inCrawl(id string) string {
	return fmt.Sprintf("%s BETWEEN :crawl AND :crawl + %d", id, int64(driver.IDsPerCrawl-1))
}
