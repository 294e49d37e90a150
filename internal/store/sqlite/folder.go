// Package sqlite stores crawls in a folder, a database file for each, so that
// two crawls never wait for each other.
package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

const (
	dbSuffix   = ".db"
	lockSuffix = ".lock"
)

// Folder is a store. It is created by the first crawl.
type Folder string

func (f Folder) String() string { return string(f) }

// Names lists the crawls.
func (f Folder) Names() ([]string, error) {
	entries, err := os.ReadDir(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the store: %w", err)
	}
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), dbSuffix); ok {
			names = append(names, name)
		}
	}
	return names, nil
}

// base is absolute, so that it holds if the program changes its working folder.
func (f Folder) base(name string) string {
	path := filepath.Join(string(f), name)
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// OpenForRun opens a crawl for a run, creating or migrating it as needed. No other
// process can own it until Close, or until this one dies.
func (f Folder) OpenForRun(name string, _ driver.Options) (driver.Database, error) {
	db, err := f.openExclusive(name, crawlSchema)
	if errors.As(err, new(heldError)) {
		err = crawl.Busyf("%w", err)
	}
	return db, err
}

// The job queue has a folder of its own, so that it is not taken for a crawl.
const jobsFolder, jobsName = "server", "jobs"

// OpenJobsForServer opens the job queue for the one server that it can have.
func (f Folder) OpenJobsForServer(driver.Options) (driver.Database, error) {
	if err := disk.MakeFolder(string(f), 0o700); err != nil {
		return nil, fmt.Errorf("create the store %s: %w; mend that or name another --store", f, err)
	}
	db, err := Folder(filepath.Join(string(f), jobsFolder)).openExclusive(jobsName, jobsSchema)
	if held, ok := errors.AsType[heldError](err); ok {
		err = fmt.Errorf("the store %s already has a server, in process %s; stop that one, or use PostgreSQL for several",
			f, held.pid)
	}
	return db, err
}

// OpenJobs opens a job queue that exists.
func (f Folder) OpenJobs() (driver.Database, error) {
	return Folder(filepath.Join(string(f), jobsFolder)).open(jobsName, jobsSchema)
}

func (f Folder) openExclusive(name string, schema []string) (_ driver.Database, err error) {
	// Only the user may look inside, because cookies are kept here.
	if err := disk.MakeFolder(string(f), 0o700); err != nil {
		return nil, fmt.Errorf("create the store %s: %w; mend that or name another --store, then run the same command again",
			f, err)
	}
	c := &database{name: name, base: f.base(name)}
	defer c.closeOnError(&err)
	if c.lock, err = c.acquireLock(); err != nil {
		return nil, err
	}
	_, err = os.Stat(c.base + dbSuffix)
	fresh := err != nil
	if c.writer, err = openConn(c.base+dbSuffix, sqlite3.OPEN_CREATE, writerPragmas); err != nil {
		return nil, err
	}
	if err := c.writer.migrate(schema); err != nil {
		return nil, err
	}
	if c.reader, err = openConn(c.base+dbSuffix, 0, readerPragmas); err != nil {
		return nil, err
	}
	c.restrictPermissions(fresh)
	return c, nil
}

// restrictPermissions keeps a new crawl to its owner, even in a folder that is not, and
// gives the log the permissions that the database has. Not every file system has any.
func (c *database) restrictPermissions(fresh bool) {
	if fresh {
		_ = os.Chmod(c.base+dbSuffix, 0o600)
	}
	if info, err := os.Stat(c.base + dbSuffix); err == nil {
		_ = os.Chmod(c.base+dbSuffix+"-wal", info.Mode())
	}
}

// PartsFolder is where a crawl keeps the downloads that are on their way to a bucket.
func (f Folder) PartsFolder(name string) string { return f.base(name) + ".parts" }

// Open opens a crawl that exists, whether or not it is running. It never migrates.
func (f Folder) Open(name string) (driver.Database, error) { return f.open(name, crawlSchema) }

func (f Folder) open(name string, schema []string) (_ driver.Database, err error) {
	c := &database{name: name, base: f.base(name)}
	if _, err := os.Stat(c.base + dbSuffix); errors.Is(err, fs.ErrNotExist) {
		return nil, driver.ErrNoCrawl
	}
	defer c.closeOnError(&err)
	if c.reader, err = openConn(c.base+dbSuffix, 0, readerPragmas); err != nil {
		return nil, err
	}
	if err := c.reader.checkFormat(schema); err != nil {
		return nil, err
	}
	if c.writer, err = openConn(c.base+dbSuffix, 0, writerPragmas); err != nil {
		return nil, err
	}
	return c, nil
}

// Delete forgets a crawl that is not running. Its feeds stay.
func (f Folder) Delete(name string) error {
	c := &database{name: name, base: f.base(name)}
	lock, err := c.acquireLock()
	if err != nil {
		return err
	}
	defer lock.Close()
	// The database goes first: SQLite discards a log that has lost its database,
	// but would take a database that has lost its log for whole.
	for _, suffix := range []string{dbSuffix, dbSuffix + "-wal", dbSuffix + "-shm"} {
		if err := disk.Remove(c.base + suffix); err != nil {
			return fmt.Errorf("delete crawl %q: %w", name, err)
		}
	}
	if err := os.RemoveAll(f.PartsFolder(name)); err != nil {
		return fmt.Errorf("delete crawl %q: %w", name, err)
	}
	_ = os.Remove(lock.Name()) // Windows keeps an open file, and a spare one does no harm
	return disk.SyncFolder(string(f))
}
