package sqldb

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// Query is a statement whose parameters are being bound, in order.
//
// Sending it may be put off until the transaction's next Wait, so that PostgreSQL gets many statements in one
// round trip. Exec, OnChange, Later and While allow that. The other methods that send it wait for the result.
type Query struct {
	Conn      Conn
	statement driver.Statement
}

// SQL starts a query.
func (c Conn) SQL(text string) Query { return Query{c, c.Prepare(c.constants.expand(text))} }

// Int64 binds the next parameter.
func (q Query) Int64(v int64) Query { q.statement.Int64(v); return q }

// Int binds the next parameter.
func (q Query) Int(v int) Query { return q.Int64(int64(v)) }

// Text binds the next parameter.
func (q Query) Text(v string) Query { q.statement.Text(v); return q }

// Blob binds the next parameter, which is NULL for nil.
func (q Query) Blob(v []byte) Query { q.statement.Blob(v); return q }

// Int64s binds the list of an "= ANY(?1)".
func (q Query) Int64s(v []int64) Query { q.statement.Int64s(v); return q }

// Blobs binds the list of an "= ANY(?1)".
func (q Query) Blobs(v [][]byte) Query { q.statement.Blobs(v); return q }

// Duration binds a number of microseconds.
func (q Query) Duration(v time.Duration) Query { return q.Int64(v.Microseconds()) }

// Rank binds a priority as it is stored: inverted, so that an ascending index has the highest first.
func (q Query) Rank(priority int) Query { return q.Int(^priority) }

// Bool binds 1 or 0.
func (q Query) Bool(v bool) Query {
	if v {
		return q.Int64(1)
	}
	return q.Int64(0)
}

// Time binds the microseconds since 1970, or 0 for the zero time.
func (q Query) Time(v time.Time) Query {
	if v.IsZero() {
		return q.Int64(0)
	}
	return q.Int64(v.UnixMicro())
}

// Exec sends a statement that has no result.
func (q Query) Exec() { q.statement.Exec(nil) }

// OnChange is Exec, and tells report by the next Wait whether the statement changed a row.
func (q Query) OnChange(report func(changed bool)) { q.statement.Exec(report) }

// Changed runs the statement now, and reports whether it changed a row.
func (q Query) Changed() (changed bool) {
	q.OnChange(func(c bool) { changed = c })
	q.Conn.Wait()
	return changed
}

// Later visits the rows by the next Wait, or by the end of the transaction. Visit must not run queries.
func (q Query) Later(visit func(*Row)) {
	q.While(func(r *Row) bool {
		visit(r)
		return true
	})
}

// While is Later, but stops when visit returns false.
func (q Query) While(visit func(*Row) bool) {
	r := &Row{session: q.Conn.Session}
	q.statement.Query(func(columns driver.Row) bool {
		r.columns, r.last = columns, -1
		return visit(r)
	})
}

// Each visits the rows now. Visit must not run queries.
func (q Query) Each(visit func(*Row)) {
	q.Later(visit)
	q.Conn.Wait()
}

// Number returns the first column of the only row, or 0 if there is no row.
func (q Query) Number() (n int64) {
	q.Each(func(r *Row) { n = r.Int64() })
	return n
}

// Numbers returns the first column of each row.
func (q Query) Numbers() (all []int64) {
	q.Each(func(r *Row) { all = append(all, r.Int64()) })
	return all
}
