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

func (q query) Int64(v int64) query            { q.s.Int64(v); return q }
func (q query) Text(v string) query            { q.s.Text(v); return q }
func (q query) Blob(v []byte) query            { q.s.Blob(v); return q }
func (q query) Int64s(v []int64) query         { q.s.Int64s(v); return q }
func (q query) Blobs(v [][]byte) query         { q.s.Blobs(v); return q }
func (q query) Int(v int) query                { return q.Int64(int64(v)) }
func (q query) Duration(v time.Duration) query { return q.Int64(v.Microseconds()) }

// Rank binds a priority as it is stored: the highest first in an ascending index.
func (q query) Rank(priority int) query { return q.Int(^priority) }

func (q query) Bool(v bool) query {
	if v {
		return q.Int64(1)
	}
	return q.Int64(0)
}

func (q query) Time(v time.Time) query {
	if v.IsZero() {
		return q.Int64(0)
	}
	return q.Int64(v.UnixMicro())
}

func (q query) Exec() { q.s.Exec(nil) }

// Changed runs the statement now, and reports whether it changed a row.
func (q query) Changed() (changed bool) {
	q.s.Exec(func(c bool) { changed = c })
	q.c.Wait()
	return changed
}

// Later visits the rows by the next Wait, or the end of the transaction. Visit must not use it.
func (q query) Later(visit func(*row)) {
	q.While(func(r *row) bool {
		visit(r)
		return true
	})
}

// While is later for a visit that may have enough before the end.
func (q query) While(visit func(*row) bool) {
	r := &row{c: q.c}
	q.s.Query(func(columns driver.Row) bool {
		r.columns, r.n = columns, -1
		return visit(r)
	})
}

// Each visits the rows now.
func (q query) Each(visit func(*row)) {
	q.Later(visit)
	q.c.Wait()
}

// Number returns the first column of the only row, or 0.
func (q query) Number() (n int64) {
	q.Each(func(r *row) { n = r.Int64() })
	return n
}

// Numbers returns the first column of each row.
func (q query) Numbers() (all []int64) {
	q.Each(func(r *row) { all = append(all, r.Int64()) })
	return all
}

func (c conn) SQL(text string) query { return query{c, c.Prepare(fillIn(text))} }
