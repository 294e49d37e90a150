package sqlite

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"syscall"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/disk"
)

// conn is one connection. Its first error sticks and turns the rest of the
// transaction into nothing, so code inside one reads as plain SQL.
type conn struct {
	path string

	// inUse is a lock. SQLite may sleep while it is held, and a test's fake clock
	// moves on past goroutines that wait for a channel, but not for a mutex.
	inUse chan struct{}
	db    *sqlite3.Conn
	stmts map[string]*sqlite3.Stmt
	err   error
	// broken is a failed write. After one, what is on disk is unknown, and
	// trying a sync again could report a success that is none.
	broken error
}

// A transaction survives power loss only with synchronous=FULL and, on macOS, fullfsync.
const writerPragmas = `
	PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
	PRAGMA cache_size = -24000; PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432`

const readerPragmas = `PRAGMA query_only = ON`

func dial(path string, flags sqlite3.OpenFlag, pragmas string) (*conn, error) {
	c := &conn{path: path, inUse: make(chan struct{}, 1), stmts: map[string]*sqlite3.Stmt{}}
	db, err := disk.OpenSQLite(path, flags)
	if err != nil {
		return nil, c.explain("open", err)
	}
	c.db = db
	if err := errors.Join(db.BusyTimeout(time.Minute), db.Exec(pragmas)); err != nil {
		_ = db.Close()
		return nil, c.explain("open", err)
	}
	return c, nil
}

func (c *conn) lock()   { c.inUse <- struct{}{} }
func (c *conn) unlock() { <-c.inUse }

func (c *conn) explain(action string, err error) error {
	switch {
	case errors.Is(err, sqlite3.FULL), errors.Is(err, sqlite3.IOERR), errors.Is(err, syscall.EIO), errors.Is(err, syscall.ENOSPC):
		return &crawl.StoreError{Err: fmt.Errorf("%s %s: %w; make room on the disk or mend it, then run the same command again", action, c.path, err)}
	case errors.Is(err, sqlite3.CANTOPEN), errors.Is(err, sqlite3.READONLY):
		return &crawl.StoreError{Err: fmt.Errorf("%s %s: %w; check that its folder can be written, then run the same command again", action, c.path, err)}
	case errors.Is(err, sqlite3.NOTADB), errors.Is(err, sqlite3.CORRUPT):
		return fmt.Errorf("%s %s: %w; restore the file from a backup, or delete the crawl", action, c.path, err)
	}
	return fmt.Errorf("%s %s: %w", action, c.path, err)
}

func (c *conn) close() error {
	c.lock()
	defer c.unlock()
	for _, stmt := range c.stmts {
		_ = stmt.Close() // it could only repeat an error already reported
	}
	if err := c.db.Close(); err != nil {
		return c.explain("close", err)
	}
	return nil
}

// read runs body on one snapshot.
func (c *conn) read(body func()) error {
	c.lock()
	defer c.unlock()
	if err := c.transact("BEGIN", body); err != nil {
		return c.explain("read", err)
	}
	return nil
}

// write runs body in a transaction, which is on disk when it returns nil.
func (c *conn) write(body func()) error {
	c.lock()
	defer c.unlock()
	if c.broken == nil {
		if err := c.transact("BEGIN IMMEDIATE", body); err != nil {
			c.broken = c.explain("write", err)
		}
	}
	return c.broken
}

func (c *conn) transact(begin string, body func()) error {
	c.err = nil
	defer func() {
		if !c.db.GetAutocommit() {
			_ = c.db.Exec("ROLLBACK") // the error or panic that led here matters more
		}
	}()
	c.sql(begin).exec()
	body()
	c.sql("COMMIT").exec()
	return c.err
}

func (c *conn) note(err error) {
	if c.err == nil {
		c.err = err
	}
}

// query is a statement whose parameters are being bound, in order.
type query struct {
	c    *conn
	stmt *sqlite3.Stmt
	n    int
}

func (c *conn) sql(text string) query {
	stmt := c.stmts[text]
	if stmt == nil && c.err == nil {
		if stmt, _, c.err = c.db.PrepareFlags(text, sqlite3.PREPARE_PERSISTENT); c.err == nil {
			c.stmts[text] = stmt
		}
	}
	return query{c: c, stmt: stmt}
}

func (q query) int64(v int64) query {
	if q.n++; q.c.err == nil {
		q.c.err = q.stmt.BindInt64(q.n, v)
	}
	return q
}

func (q query) text(v string) query {
	if q.n++; q.c.err == nil {
		q.c.err = q.stmt.BindText(q.n, v)
	}
	return q
}

// blob binds NULL for nil.
func (q query) blob(v []byte) query {
	if q.n++; q.c.err == nil {
		q.c.err = q.stmt.BindBlob(q.n, v)
	}
	return q
}

func (q query) int(v int) query { return q.int64(int64(v)) }

func (q query) bool(v bool) query {
	if v {
		return q.int64(1)
	}
	return q.int64(0)
}

func (q query) time(v time.Time) query {
	if v.IsZero() {
		return q.int64(0)
	}
	return q.int64(v.UnixMicro())
}

func (q query) duration(v time.Duration) query { return q.int64(v.Microseconds()) }

// exec runs the statement and reports whether it changed a row.
func (q query) exec() bool {
	if q.c.err == nil {
		q.c.err = q.stmt.Exec()
	}
	return q.c.err == nil && q.c.db.Changes() > 0
}

func (q query) rows() iter.Seq[*row] {
	return func(yield func(*row) bool) {
		if q.c.err != nil {
			return
		}
		r := row{c: q.c, stmt: q.stmt}
		for q.stmt.Step() {
			if r.n = -1; !yield(&r) {
				break
			}
		}
		q.c.note(q.stmt.Err())
		q.c.note(q.stmt.Reset())
	}
}

// number returns the first column of the first row, or 0.
func (q query) number() (n int64) {
	for r := range q.rows() {
		return r.int64()
	}
	return 0
}

// row is a result whose columns are being read, in order.
type row struct {
	c    *conn
	stmt *sqlite3.Stmt
	n    int
}

func (r *row) next() int               { r.n++; return r.n }
func (r *row) int64() int64            { return r.stmt.ColumnInt64(r.next()) }
func (r *row) int() int                { return int(r.int64()) }
func (r *row) bool() bool              { return r.int64() != 0 }
func (r *row) text() string            { return r.stmt.ColumnText(r.next()) }
func (r *row) blob() []byte            { return r.stmt.ColumnBlob(r.next(), nil) }
func (r *row) duration() time.Duration { return time.Duration(r.int64()) * time.Microsecond }
func (r *row) time() time.Time         { return toTime(r.int64()) }

func (r *row) optionalTime() *time.Time {
	if t := r.time(); !t.IsZero() {
		return &t
	}
	return nil
}

func toTime(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}

// strung is what the JSON columns hold: strings only, so encoding cannot fail.
type strung interface {
	~map[string]string | ~map[string][]string
}

func toJSON[T strung](v T) []byte {
	if len(v) == 0 {
		return nil
	}
	data, _ := json.Marshal(v)
	return data
}

func fromJSON[T strung](r *row) T {
	var none T
	data := r.blob()
	if len(data) == 0 {
		return none
	}
	var v T
	r.c.note(json.Unmarshal(data, &v))
	return v
}
