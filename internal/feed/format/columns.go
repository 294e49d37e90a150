package format

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// maxColumns is the most columns that a spreadsheet can open.
const maxColumns = 16384

// Column is a column of a tabular format. Its JSON is part of a feed's stored progress.
type Column struct {
	Name  string `json:"name"`
	Kinds Kinds  `json:"seen,omitempty"`
}

// Kinds is a set of kinds of JSON value, such as those that a column has held. The numbers are stored, so they must not
// change.
type Kinds uint8

// The kinds of value.
const (
	KindBool     Kinds = 1 << iota
	KindInt            // an integer that a float64 holds exactly
	KindBigInt         // any other int64
	KindUnsigned       // too large for an int64, but fits a uint64
	KindNegative
	KindFloat
	KindText // a string, or an integer that fits neither 64 bits nor a float64
	KindNested
)

// KindOf classifies a JSON value. Null has no kind, and a negative integer has KindNegative as well as its size.
func KindOf(v gjson.Result) Kinds {
	switch {
	case v.Type == gjson.Null:
		return 0
	case v.IsBool():
		return KindBool
	case v.Type == gjson.String:
		return KindText
	case v.Type == gjson.JSON:
		return KindNested
	case strings.ContainsAny(v.Raw, ".eE"):
		return KindFloat
	}
	// A float such as 1e17 is written in JSON with no point or exponent, so it looks like an integer.
	couldBeFloat := len(v.Raw) < 16 || strconv.FormatFloat(v.Num, 'f', -1, 64) == v.Raw
	n, err := strconv.ParseInt(v.Raw, 10, 64)
	if err != nil {
		if _, err := strconv.ParseUint(v.Raw, 10, 64); err == nil {
			return KindUnsigned
		}
		if couldBeFloat {
			return KindFloat
		}
		return KindText
	}
	kind := KindInt
	if !couldBeFloat {
		kind = KindBigInt
	}
	if n < 0 {
		kind |= KindNegative
	}
	return kind
}

// Columns are the columns of a feed, in order. New columns are added at the end, so that no column ever moves.
type Columns []Column

// index returns the position of the named column, or -1. Fields mostly come in column order, so it first tries the column
// after last, which is the position of the previous field.
func (c Columns) index(name string, last int) int {
	if last+1 < len(c) && c[last+1].Name == name {
		return last + 1
	}
	return slices.IndexFunc(c, func(c Column) bool { return c.Name == name })
}

// AddFields adds a column for each new field of a JSON object, and notes the kind of each value. It fails if there would
// be too many columns.
func (c *Columns) AddFields(object []byte) error {
	at := -1
	rawjson.EachField(object, func(name string, value gjson.Result) {
		if len(*c) > maxColumns {
			return
		}
		if at = c.index(name, at); at < 0 {
			at = len(*c)
			*c = append(*c, Column{Name: name})
		}
		(*c)[at].Kinds |= KindOf(value)
	})
	if len(*c) > maxColumns {
		return fmt.Errorf("the items have more than %d different fields; nest those that vary, choose some with #fields=, or use JSON Lines", maxColumns)
	}
	return nil
}

// WithEmptyAsText returns a copy of c in which each column that has had no value counts as text. That is the type in which
// such a column is written, and it can hold whatever comes later.
func (c Columns) WithEmptyAsText() Columns {
	c = slices.Clone(c)
	for i := range c {
		if c[i].Kinds == 0 {
			c[i].Kinds = KindText
		}
	}
	return c
}

// values returns the value of each column in a JSON object. A missing field is null.
func (c Columns) values(object []byte) []gjson.Result {
	values, at := make([]gjson.Result, len(c)), -1
	rawjson.EachField(object, func(name string, value gjson.Result) {
		if at = c.index(name, at); at >= 0 {
			values[at] = value
		}
	})
	return values
}
