package store

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// conn is a transaction on one crawl. Its first error sticks and turns the rest
// into nothing, so code inside one reads as plain SQL.
type conn struct {
	driver.Session
	crawl int64
}

func (c *handle) transact(mode driver.Mode, body func(conn)) error {
	return c.db.Transact(mode, func(s driver.Session) { body(conn{s, c.db.ID()}) })
}

type transactor interface {
	transact(driver.Mode, func(conn)) error
}

// gather runs body, which fills in a result. A body that has to run again starts from an empty one.
func gather[T any](c transactor, mode driver.Mode, body func(conn, *T)) (result T, err error) {
	err = c.transact(mode, func(r conn) {
		result = *new(T)
		body(r, &result)
	})
	return result, err
}

func read[T any](c transactor, body func(conn, *T)) (T, error) { return gather(c, driver.Read, body) }

// mine is the condition that an id is one of this crawl's.
func mine(id string) string {
	return fmt.Sprintf("%s BETWEEN :crawl AND :crawl + %d", id, int64(driver.Span-1))
}

// tag is what a row is found by when its name comes from a page: short enough
// for any index, and different for each crawl.
func (c conn) tag(parts ...string) []byte {
	const longest, hashed = 64, 0
	tag := binary.AppendUvarint(make([]byte, 0, longest), uint64(c.crawl/driver.Span)+1)
	for _, part := range parts {
		tag = append(binary.AppendUvarint(tag, uint64(len(part))), part...)
	}
	if len(tag) <= longest {
		return tag
	}
	sum := sha256.Sum256(tag)
	return append([]byte{hashed}, sum[:20]...)
}

// query is a statement whose parameters are being bound, in order.
type query struct {
	c conn
	s driver.Statement
}

func (c conn) sql(text string) query { return query{c, c.Prepare(text)} }

func (q query) int64(v int64) query            { q.s.Int64(v); return q }
func (q query) text(v string) query            { q.s.Text(v); return q }
func (q query) blob(v []byte) query            { q.s.Blob(v); return q }
func (q query) int64s(v []int64) query         { q.s.Int64s(v); return q }
func (q query) blobs(v [][]byte) query         { q.s.Blobs(v); return q }
func (q query) int(v int) query                { return q.int64(int64(v)) }
func (q query) duration(v time.Duration) query { return q.int64(v.Microseconds()) }

// rank binds a priority as it is stored: the highest first in an ascending index.
func (q query) rank(priority int) query { return q.int(^priority) }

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

func (q query) exec() { q.s.Exec(nil) }

// changed runs the statement now, and reports whether it changed a row.
func (q query) changed() (changed bool) {
	q.s.Exec(func(c bool) { changed = c })
	q.c.Wait()
	return changed
}

// later visits the rows by the next Wait, or the end of the transaction. Visit must not use it.
func (q query) later(visit func(*row)) {
	q.while(func(r *row) bool {
		visit(r)
		return true
	})
}

// while is later for a visit that may have enough before the end.
func (q query) while(visit func(*row) bool) {
	r := &row{c: q.c}
	q.s.Query(func(columns driver.Row) bool {
		r.columns, r.n = columns, -1
		return visit(r)
	})
}

// each visits the rows now.
func (q query) each(visit func(*row)) {
	q.later(visit)
	q.c.Wait()
}

// number returns the first column of the only row, or 0.
func (q query) number() (n int64) {
	q.each(func(r *row) { n = r.int64() })
	return n
}

// numbers returns the first column of each row.
func (q query) numbers() (all []int64) {
	q.each(func(r *row) { all = append(all, r.int64()) })
	return all
}

// row is a result whose columns are being read, in order.
type row struct {
	c       conn
	columns driver.Row
	n       int
}

func (r *row) next() int               { r.n++; return r.n }
func (r *row) int64() int64            { return r.columns.Int64(r.next()) }
func (r *row) text() string            { return r.columns.Text(r.next()) }
func (r *row) blob() []byte            { return r.columns.Blob(r.next()) }
func (r *row) int() int                { return int(r.int64()) }
func (r *row) priority() int           { return ^r.int() }
func (r *row) bool() bool              { return r.int64() != 0 }
func (r *row) duration() time.Duration { return time.Duration(r.int64()) * time.Microsecond }

func (r *row) time() time.Time {
	if micros := r.int64(); micros != 0 {
		return time.UnixMicro(micros).UTC()
	}
	return time.Time{}
}

func (r *row) optionalTime() *time.Time {
	if t := r.time(); !t.IsZero() {
		return &t
	}
	return nil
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
	r.c.Fail(json.Unmarshal(data, &v))
	return v
}
