// Package store keeps crawls. Its transactions are written once, and run on
// SQLite, where a crawl has one process, and on PostgreSQL, where it has many.
//
// On both, a crawl's writers take turns. So what a transaction has read stays
// true until it commits, and items enter the log in the order they are committed.
package store

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/postgres"
	"github.com/dogged-crawler/dogged/internal/store/sqlite"
)

// ErrNoCrawl means that a store has no crawl of that name.
var ErrNoCrawl = driver.ErrNoCrawl

// Store is a folder or a PostgreSQL schema. It holds nothing open.
type Store struct {
	location string
	driver   driver.Store
	folder   sqlite.Folder // empty if the store is shared
}

var nearlyPostgres = regexp.MustCompile(`^postgres(ql)?:|(^|\s)(host|dbname|user|password|service) ?=`)

// At returns the store at a location, which is by default $DOGGED_STORE, or else .dogged.
func At(location string) (*Store, error) {
	location = cmp.Or(location, os.Getenv("DOGGED_STORE"), ".dogged")
	switch scheme, _, isURL := strings.Cut(location, "://"); {
	case postgres.IsURL(location):
		server, err := postgres.At(location)
		if err != nil {
			return nil, crawl.Usagef("the store: %w", err)
		}
		return &Store{location: location, driver: server}, nil
	case isURL:
		return nil, crawl.Usagef("a store is a folder or a postgres:// URL; there is no %s store", scheme)
	case nearlyPostgres.MatchString(location):
		return nil, crawl.Usagef("a PostgreSQL store is written as postgres://USER@HOST/DATABASE")
	}
	return &Store{location: location, driver: sqlite.Folder(location), folder: sqlite.Folder(location)}, nil
}

// Beside returns a store for crawls that are not the user's own, which in a folder are thus not listed.
func (s *Store) Beside(name string) *Store {
	if s.Shared() {
		return s
	}
	folder := filepath.Join(s.location, name)
	return &Store{location: folder, driver: sqlite.Folder(folder), folder: sqlite.Folder(folder)}
}

// String is the store's location, without any password.
func (s *Store) String() string { return s.driver.String() }

// Shared reports whether many processes can work one crawl.
func (s *Store) Shared() bool { return s.folder == "" }

// Home is the store's folder, which a shared one does not have.
func (s *Store) Home() string { return string(s.folder) }

// ServerFolder is where a server keeps its files, unless it is told otherwise.
func (s *Store) ServerFolder() string { return filepath.Join(cmp.Or(s.Home(), ".dogged"), "server") }

// Location is for another process to find the store by, wherever it works. It may hold a password.
func (s *Store) Location() (string, error) {
	if s.Shared() {
		return s.location, nil
	}
	return filepath.Abs(s.location)
}

// PartsFolder is where a crawl keeps the downloads that are on their way to a bucket.
func (s *Store) PartsFolder(name string) string {
	if !s.Shared() {
		return s.folder.PartsFolder(name)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return ".dogged-parts-" + name
	}
	return filepath.Join(cache, "dogged", name+".parts")
}

// Names lists the crawls.
func (s *Store) Names() ([]string, error) { return s.driver.Names() }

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
	h.dropLease()
	return h.db.Close()
}

// Crawl is one crawl of a store. It is safe for concurrent use.
type Crawl struct {
	handle
	name    string
	seen    seen
	stretch atomic.Int64 // how many records to ask for at once
}

// Own opens a crawl for a run, creating or migrating it as needed. Unless the
// store is shared, no other process can own it until Close, or until this one dies.
func (s *Store) Own(name string, o Options) (*Crawl, error) {
	db, err := s.driver.Own(name, o.forDriver())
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
