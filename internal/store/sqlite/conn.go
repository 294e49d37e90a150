package sqlite

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

// conn is one connection. It is also the [driver.Session] of the transaction that is using it.
type conn struct {
	path string

	// inUse is a mutex made of a channel. SQLite may sleep while it is held, and the fake clock of testing/synctest
	// advances while goroutines wait for a channel, but not while they wait for a sync.Mutex.
	inUse chan struct{}
	db    *sqlite3.Conn
	stmts map[string]*statement
	err   error
	// writeErr is the first failed write, which every later write returns too. After a failure the state of the disk is
	// unknown, and a repeated sync could falsely report success.
	writeErr error
	closed   bool
	// files are as they were when the database was opened. Private means that the connection takes no locks, so what it reads
	// is right only as long as the files do not change.
	files   fileStates
	private bool
}

// A transaction survives power loss only with synchronous=FULL and, on macOS, fullfsync.
const writerPragmas = `
	PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
	PRAGMA cache_size = -24000; PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432`

const readerPragmas = `PRAGMA query_only = ON`

func openConn(path string, flags sqlite3.OpenFlag, pragmas string) (*conn, error) {
	return openConnWith(func(path string) (*sqlite3.Conn, error) { return disk.OpenSQLite(path, flags) }, path, pragmas)
}

func openConnWith(open func(path string) (*sqlite3.Conn, error), path, pragmas string) (*conn, error) {
	c := &conn{path: path, inUse: make(chan struct{}, 1), stmts: map[string]*statement{}}
	db, err := open(path)
	if err != nil {
		return nil, c.wrapError("open", err)
	}
	c.db = db
	if err := errors.Join(db.BusyTimeout(time.Minute), db.Exec(pragmas)); err != nil {
		_ = db.Close()
		return nil, c.wrapError("open", err)
	}
	return c, nil
}

func (c *conn) lock()   { c.inUse <- struct{}{} }
func (c *conn) unlock() { <-c.inUse }

func (c *conn) wrapError(action string, err error) error {
	return addRemedy(fmt.Errorf("%s %s: %w", action, c.path, err))
}

// addRemedy adds what the user can do about an error, if that is known.
func addRemedy(err error) error {
	const orMove = "or copy the store's whole folder to another disk and name that with --store"
	withRemedy := func(remedy string) error {
		return &crawl.StoreError{Err: crawl.WithRemedy(err, remedy+", then run the same command again")}
	}
	switch {
	case disk.IsFullOrFailing(err):
		return withRemedy("what was committed is safe, and 'export' can read it; " + disk.Remedy +
			" ('delete' removes a crawl, and 'prune' removes old windows once some 20 MB are free), " + orMove)
	case errors.Is(err, sqlite3.CANTOPEN), errors.Is(err, sqlite3.READONLY),
		errors.Is(err, syscall.EROFS), errors.Is(err, os.ErrPermission):
		return withRemedy("check that its folder can be written, " + orMove)
	case errors.Is(err, sqlite3.NOTADB), errors.Is(err, sqlite3.CORRUPT):
		return crawl.WithRemedy(err, "restore the file from a backup, or delete the crawl")
	}
	return err
}

func (c *conn) close() error {
	c.lock()
	defer c.unlock()
	c.closed = true
	for _, s := range c.stmts {
		_ = s.stmt.Close() // Close could only repeat an error that was already reported
	}
	if err := c.db.Close(); err != nil {
		return c.wrapError("close", err)
	}
	return nil
}

// read runs body on one snapshot.
func (c *conn) read(body func()) error {
	c.lock()
	defer c.unlock()
	err := c.transact("BEGIN", body)
	if c.private {
		err = cmp.Or(c.files.checkUnchanged(), err)
	}
	if err != nil {
		return c.wrapError("read", err)
	}
	return nil
}

// write runs body in a transaction, which is on disk when it returns nil.
func (c *conn) write(body func()) error {
	c.lock()
	defer c.unlock()
	return c.writeLocked(body)
}

// writeInBulk is write for statements that insert many rows. SQLite copies each page that such a statement changes, to be able
// to undo the statement alone. Those copies usually go to a temporary file, which would double the cost, so they stay in memory.
// Other transactions cannot afford that, since one of their statements may change a whole table.
func (c *conn) writeInBulk(body func()) error {
	c.lock()
	defer c.unlock()
	if c.closed {
		return c.writeLocked(body)
	}
	return cmp.Or(c.db.Exec("PRAGMA temp_store = MEMORY"), c.writeLocked(body), c.db.Exec("PRAGMA temp_store = DEFAULT"))
}

func (c *conn) writeLocked(body func()) error {
	if c.writeErr == nil {
		if err := c.transact("BEGIN IMMEDIATE", body); err != nil {
			c.writeErr = c.wrapError("write", err)
		}
		c.writeErr = cmp.Or(c.files.checkInPlace(), c.writeErr)
	}
	return c.writeErr
}

func (c *conn) transact(begin string, body func()) error {
	c.err = nil
	if c.closed {
		return os.ErrClosed
	}
	defer func() {
		if !c.db.GetAutocommit() {
			_ = c.db.Exec("ROLLBACK") // the error or panic that led here matters more
		}
	}()
	c.Prepare(begin).Exec(nil)
	body()
	c.Prepare("COMMIT").Exec(nil)
	return c.err
}

func (c *conn) Wait()      {}
func (c *conn) Err() error { return c.err }

func (c *conn) Fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *conn) queryInt(sql string) (n int64) {
	c.Prepare(sql).Query(func(r driver.Row) bool {
		n = r.Int64(0)
		return false
	})
	return n
}
