// Package store keeps crawls. Its transactions are written once, and run on
// SQLite, where a crawl has one process, and on PostgreSQL, where it has many.
//
// On both, a crawl's writers take turns. So what a transaction has read stays
// true until it commits, and items enter the log in the order they are committed.
//
// Start with [Crawl.Commit] in commit.go, and with tx.go for how a transaction is put together.
// Some columns have older names than the code: place is a position, heir a successor, and refusals counts rate limits.
package store

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/postgres"
	"github.com/dogged-crawler/dogged/internal/store/sqlite"
	"github.com/dogged-crawler/dogged/internal/sys/pgurl"
)

// ErrNoCrawl means that a store has no crawl of that name.
var ErrNoCrawl = driver.ErrNoCrawl

// Store is a folder or a PostgreSQL schema. It holds nothing open.
type Store struct {
	location string
	driver   driver.Store
	folder   sqlite.Folder // empty if the store is shared
}

var malformedPostgresURL = regexp.MustCompile(`^postgres(ql)?:|(^|\s)(host|dbname|user|password|service) ?=`)

// Locate returns the store at a location, which is by default $DOGGED_STORE, or else .dogged.
func Locate(location string) (*Store, error) {
	location = cmp.Or(location, os.Getenv("DOGGED_STORE"), ".dogged")
	switch scheme, _, isURL := strings.Cut(location, "://"); {
	case pgurl.IsURL(location):
		server, err := postgres.NewServer(location)
		if err != nil {
			return nil, crawl.Usagef("the store: %w", err)
		}
		return &Store{location: location, driver: server}, nil
	case isURL:
		return nil, crawl.Usagef("a store is a folder or a postgres:// URL; there is no %s store", scheme)
	case malformedPostgresURL.MatchString(location):
		return nil, crawl.Usagef("a PostgreSQL store is written as postgres://USER@HOST/DATABASE")
	}
	return &Store{location: location, driver: sqlite.Folder(location), folder: sqlite.Folder(location)}, nil
}

// Sub returns a store for dogged's own crawls, such as the link checker's. In a folder, it is a subfolder, so
// that they are not listed with the user's. A shared store is returned as it is.
func (s *Store) Sub(name string) *Store {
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

// Home is the store's folder. It is empty for a shared store.
func (s *Store) Home() string { return string(s.folder) }

// ServerFolder is where a server keeps its files, unless it is told otherwise.
func (s *Store) ServerFolder() string { return filepath.Join(cmp.Or(s.Home(), ".dogged"), "server") }

// Location is how another process finds the store, whatever its working folder. It may hold a password.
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

// Driver is for the job queue, which keeps its tables in the same store.
func (s *Store) Driver() driver.Store { return s.driver }

// Names lists the crawls.
func (s *Store) Names() ([]string, error) { return s.driver.Names() }
