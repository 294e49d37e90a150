package store

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// Options are for a run on a shared store.
type Options struct {
	// Lease is how soon the others take over when the run falls silent.
	Lease time.Duration
	// GiveUp ends the wait for a database that is down. If it is nil, a minute does.
	GiveUp <-chan struct{}
	Log    *slog.Logger
}

// DefaultLease is the lease of a run that sets none.
const DefaultLease = 15 * time.Second

// CheckLease refuses a lease that leaves no time for its renewals.
func CheckLease(lease time.Duration) error {
	if lease < time.Second {
		return errors.New("a lease is at least 1s")
	}
	return nil
}

// AfterGrace returns a channel for [Options.GiveUp], which is closed a few seconds after ctx ends.
func AfterGrace(ctx context.Context) (_ <-chan struct{}, stop func() bool) {
	over := make(chan struct{})
	return over, context.AfterFunc(ctx, func() { time.AfterFunc(5*time.Second, func() { close(over) }) })
}

func (o Options) forDriver() driver.Options {
	return driver.Options{Stall: cmp.Or(o.Lease, DefaultLease) / 5, GiveUp: o.GiveUp, Log: o.Log}
}

// handle is an open crawl or job queue.
type handle struct {
	db     driver.Database
	shared bool
	// run is this process's id as a worker or a server, once it is one.
	run   int64
	lease lease
}

func (h *handle) open(s *Store, db driver.Database, o Options) {
	h.db, h.shared, h.lease.length = db, s.Shared(), cmp.Or(o.Lease, DefaultLease)
}

// Close releases the handle. A run that has not ended is then dead to the others.
func (h *handle) Close() error {
	h.stopRenewing()
	return h.db.Close()
}

// Crawl is one crawl of a store. It is safe for concurrent use.
type Crawl struct {
	handle
	name        string
	seen        runMemory
	recordLimit atomic.Int64 // how many records to ask for at once
}

// OpenForRun opens a crawl for a run, creating or migrating it as needed. Unless the
// store is shared, no other process can own it until Close, or until this one dies.
func (s *Store) OpenForRun(name string, o Options) (*Crawl, error) {
	db, err := s.driver.OpenForRun(name, o.forDriver())
	return s.crawl(name, db, o, err)
}

// Open opens a crawl that exists, whether or not it is running. It never migrates.
func (s *Store) Open(name string) (*Crawl, error) {
	db, err := s.driver.Open(name)
	return s.crawl(name, db, Options{}, err)
}

func (s *Store) crawl(name string, db driver.Database, o Options, err error) (*Crawl, error) {
	if err != nil {
		return nil, err
	}
	c := &Crawl{name: name}
	c.open(s, db, o)
	return c, nil
}

// Size returns the bytes that the crawl's file takes or, if the store is shared, all of its tables.
func (c *Crawl) Size() (int64, error) { return c.db.Size() }
