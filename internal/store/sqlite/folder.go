// Package sqlite stores crawls in a folder. Each crawl has its own database file, so two crawls never wait for each other.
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

// Folder is the path of a store. The first crawl creates the folder.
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

// base returns the path of a crawl's files without a suffix. It is absolute, so it stays valid if the working folder
// changes.
func (f Folder) base(name string) string {
	path := filepath.Join(string(f), name)
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// OpenForRun opens a crawl for a run, creating or migrating it as needed. It locks out other runs until Close is called or
// this process dies.
func (f Folder) OpenForRun(name string, _ driver.Options) (driver.Database, error) {
	db, err := f.openExclusive(name, crawlSchema)
	if errors.As(err, new(heldError)) {
		err = crawl.Busyf("%w", err)
	}
	return db, err
}

// The job queue is in a subfolder, so that Names does not list it as a crawl.
const jobsFolder, jobsName = "server", "jobs"

// OpenJobsForServer opens and locks the job queue. A SQLite store can have only one server.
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
	// The folder is private to the user, because the store holds cookies.
	if err := disk.MakeFolder(string(f), 0o700); err != nil {
		return nil, crawl.WithRemedy(fmt.Errorf("create the store %s: %w", f, err),
			"mend that or name another --store, then run the same command again")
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
	c.writer.files = statFiles(c.base + dbSuffix)
	return c, nil
}

// restrictPermissions makes a new database private to the user, even in a folder that others can read, and gives the
// write-ahead log the database's permissions. Errors are ignored, because some file systems have no permissions.
func (c *database) restrictPermissions(fresh bool) {
	if fresh {
		_ = os.Chmod(c.base+dbSuffix, 0o600)
	}
	if info, err := os.Stat(c.base + dbSuffix); err == nil {
		_ = os.Chmod(c.base+dbSuffix+"-wal", info.Mode())
	}
}

// PartsFolder returns the folder in which a crawl keeps downloads until they are uploaded to a bucket.
func (f Folder) PartsFolder(name string) string { return f.base(name) + ".parts" }

// Open opens a crawl that exists, whether or not it is running. It never migrates. On a disk that is read-only or full, the
// crawl can still be read, and each write fails.
func (f Folder) Open(name string) (driver.Database, error) { return f.open(name, crawlSchema) }

func (f Folder) open(name string, schema []string) (_ driver.Database, err error) {
	c := &database{name: name, base: f.base(name)}
	if _, err := os.Stat(c.base + dbSuffix); errors.Is(err, fs.ErrNotExist) {
		return nil, driver.ErrNoCrawl
	}
	if err = c.openForWriting(schema); errors.As(err, new(*crawl.StoreError)) {
		c = &database{name: name, base: c.base, readOnly: err}
		err = c.openForReading(schema)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// roomForLog is more than the write-ahead log grows to between two ordinary checkpoints.
const roomForLog = 64 << 20

func (c *database) openForWriting(schema []string) (err error) {
	defer c.closeOnError(&err)
	path, pragmas := c.base+dbSuffix, writerPragmas
	if c.reader, err = openConn(path, 0, readerPragmas); err != nil {
		return err
	}
	if err := c.checkFormat(schema); err != nil {
		return err
	}
	if !disk.HasRoom(path, roomForLog) { // a prune then needs room for only one of its transactions at a time
		pragmas += "; PRAGMA wal_autocheckpoint = 1"
	}
	if c.writer, err = openConn(path, 0, pragmas); err != nil {
		return err
	}
	c.writer.files = statFiles(path)
	return nil
}

// openForReading needs neither room on the disk nor the right to write. It shares the index of the write-ahead log with
// other processes if it can, since that is what lets it read beside a run.
func (c *database) openForReading(schema []string) error {
	if c.openReader(disk.OpenSQLiteReadOnly, false, schema) == nil {
		return nil
	}
	return c.openReader(disk.OpenSQLitePrivately, true, schema)
}

func (c *database) openReader(open func(string) (*sqlite3.Conn, error), private bool, schema []string) (err error) {
	defer c.closeOnError(&err)
	files := statFiles(c.base + dbSuffix)
	if c.reader, err = openConnWith(open, c.base+dbSuffix, readerPragmas); err != nil {
		return err
	}
	c.reader.files, c.reader.private = files, private
	return c.checkFormat(schema)
}

// Delete removes a crawl that is not running. What its feeds have written is not removed.
func (f Folder) Delete(name string) error {
	c := &database{name: name, base: f.base(name)}
	lock, err := c.acquireLock()
	if err != nil {
		return err
	}
	defer lock.Close()
	// Remove the database first, in case we crash midway. SQLite discards a write-ahead log without a database, but would
	// treat a database without its log as complete.
	for _, suffix := range []string{dbSuffix, dbSuffix + "-wal", dbSuffix + "-shm", summarySuffix} {
		if err := disk.Remove(c.base + suffix); err != nil {
			return fmt.Errorf("delete crawl %q: %w", name, err)
		}
	}
	if err := os.RemoveAll(f.PartsFolder(name)); err != nil {
		return fmt.Errorf("delete crawl %q: %w", name, err)
	}
	_ = os.Remove(lock.Name()) // this fails on Windows, where the file is open; a leftover lock file is harmless
	return disk.SyncFolder(string(f))
}
