package format

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// maxColumns is as many as a spreadsheet opens.
const maxColumns = 16384

// Column is a field in a format that names them all up front.
type Column struct {
	Name  string `json:"name"`
	Kinds Kinds  `json:"seen,omitempty"`
}

// Kinds is the set of kinds of value that a column has held. Stores keep the numbers.
type Kinds uint8

// The kinds of value.
const (
	KindBool     Kinds = 1 << iota
	KindInt            // one that a float holds exactly
	KindBigInt         // any other int64
	KindUnsigned       // past int64, within uint64
	KindNegative
	KindFloat
	KindText // or an integer past 64 bits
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
	// JSON writes a float such as 1e17 as an integer.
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

// Columns only ever grow, and at the far end, so that none moves.
type Columns []Column

// index finds a column, trying first the one after the last, as fields mostly come in order.
func (c Columns) index(name string, last int) int {
	if last+1 < len(c) && c[last+1].Name == name {
		return last + 1
	}
	return slices.IndexFunc(c, func(c Column) bool { return c.Name == name })
}

// AddFields takes in the fields of one record.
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

// values lays the fields of a record out by column. A missing one is null.
func (c Columns) values(object []byte) []gjson.Result {
	values, at := make([]gjson.Result, len(c)), -1
	rawjson.EachField(object, func(name string, value gjson.Result) {
		if at = c.index(name, at); at >= 0 {
			values[at] = value
		}
	})
	return values
}
