package store

import (
	"encoding/json"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// row is a result whose columns are being read, in order.
type row struct {
	c       conn
	columns driver.Row
	n       int
}

func (r *row) next() int               { r.n++; return r.n }
func (r *row) Int64() int64            { return r.columns.Int64(r.next()) }
func (r *row) Text() string            { return r.columns.Text(r.next()) }
func (r *row) Blob() []byte            { return r.columns.Blob(r.next()) }
func (r *row) Int() int                { return int(r.Int64()) }
func (r *row) Priority() int           { return ^r.Int() }
func (r *row) Bool() bool              { return r.Int64() != 0 }
func (r *row) Duration() time.Duration { return time.Duration(r.Int64()) * time.Microsecond }

func (r *row) Time() time.Time {
	if micros := r.Int64(); micros != 0 {
		return time.UnixMicro(micros).UTC()
	}
	return time.Time{}
}

func (r *row) OptionalTime() *time.Time {
	if t := r.Time(); !t.IsZero() {
		return &t
	}
	return nil
}

// stringMap is what the JSON columns hold: strings only, so encoding cannot fail.
type stringMap interface {
	~map[string]string | ~map[string][]string
}

func toJSON[T stringMap](v T) []byte {
	if len(v) == 0 {
		return nil
	}
	data, _ := json.Marshal(v)
	return data
}

func fromJSON[T stringMap](r *row) T {
	var none T
	data := r.Blob()
	if len(data) == 0 {
		return none
	}
	var v T
	r.c.Fail(json.Unmarshal(data, &v))
	return v
}
