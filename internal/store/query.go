package store

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// query is a statement whose parameters are being bound, in order.
type query struct {
	c conn
	s driver.Statement
}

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

func (c conn) sql(text string) query { return query{c, c.Prepare(fillIn(text))} }
