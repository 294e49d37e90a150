package sqldb

import (
	"encoding/json"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// Row is a row of a result. Each of its methods reads the next column, as the [Query] method of the same name stored it.
// NULL reads as a zero value.
type Row struct {
	session driver.Session
	columns driver.Row
	last    int // the column that was read last
}

func (r *Row) next() int { r.last++; return r.last }

// Int64 reads the next column.
func (r *Row) Int64() int64 { return r.columns.Int64(r.next()) }

// Int reads the next column.
func (r *Row) Int() int { return int(r.Int64()) }

// Text reads the next column.
func (r *Row) Text() string { return r.columns.Text(r.next()) }

// Blob reads the next column, and returns nil for an empty one.
func (r *Row) Blob() []byte { return r.columns.Blob(r.next()) }

// Priority reads what [Query.Rank] stored.
func (r *Row) Priority() int { return ^r.Int() }

// Bool reads the next column.
func (r *Row) Bool() bool { return r.Int64() != 0 }

// Duration reads the next column.
func (r *Row) Duration() time.Duration { return time.Duration(r.Int64()) * time.Microsecond }

// Time reads the next column, in UTC.
func (r *Row) Time() time.Time {
	if micros := r.Int64(); micros != 0 {
		return time.UnixMicro(micros).UTC()
	}
	return time.Time{}
}

// OptionalTime is Time, with nil for the zero time.
func (r *Row) OptionalTime() *time.Time {
	if t := r.Time(); !t.IsZero() {
		return &t
	}
	return nil
}

// JSON decodes the next column into v, unless it is empty. Malformed JSON fails the transaction.
func (r *Row) JSON(v any) {
	if data := r.Blob(); len(data) > 0 {
		r.session.Fail(json.Unmarshal(data, v))
	}
}
