package feed

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"

	"github.com/tidwall/gjson"
)

// maxColumns is as many as a spreadsheet opens.
const maxColumns = 16384

// column is a field in a format that names them all up front.
type column struct {
	Name string `json:"name"`
	Seen seen   `json:"seen,omitempty"`
}

// seen is the set of kinds of value that a column has held. Stores keep the numbers.
type seen uint8

const (
	seenBool     seen = 1 << iota
	seenInt           // one that a float holds exactly
	seenBigInt        // any other int64
	seenUnsigned      // past int64, within uint64
	seenNegative
	seenFloat
	seenText // or an integer past 64 bits
	seenNested
)

func kindOf(v gjson.Result) seen {
	switch {
	case v.Type == gjson.Null:
		return 0
	case v.IsBool():
		return seenBool
	case v.Type == gjson.String:
		return seenText
	case v.Type == gjson.JSON:
		return seenNested
	case strings.ContainsAny(v.Raw, ".eE"):
		return seenFloat
	}
	// JSON writes a float such as 1e17 as an integer.
	couldBeFloat := len(v.Raw) < 16 || strconv.FormatFloat(v.Num, 'f', -1, 64) == v.Raw
	n, err := strconv.ParseInt(v.Raw, 10, 64)
	if err != nil {
		if _, err := strconv.ParseUint(v.Raw, 10, 64); err == nil {
			return seenUnsigned
		}
		if couldBeFloat {
			return seenFloat
		}
		return seenText
	}
	kind := seenInt
	if !couldBeFloat {
		kind = seenBigInt
	}
	if n < 0 {
		kind |= seenNegative
	}
	return kind
}

// columns only ever grow, and at the far end, so that none moves.
type columns []column

func namedColumns(names []string) (c columns) {
	for _, name := range names {
		c = append(c, column{Name: name})
	}
	return c
}

// index finds a column, trying first the one after the last, as fields mostly come in order.
func (c columns) index(name string, last int) int {
	if last+1 < len(c) && c[last+1].Name == name {
		return last + 1
	}
	return slices.IndexFunc(c, func(c column) bool { return c.Name == name })
}

// addFields takes in the fields of one record.
func (c *columns) addFields(object []byte) error {
	at := -1
	rawjson.EachField(object, func(name string, value gjson.Result) {
		if len(*c) > maxColumns {
			return
		}
		if at = c.index(name, at); at < 0 {
			at = len(*c)
			*c = append(*c, column{Name: name})
		}
		(*c)[at].Seen |= kindOf(value)
	})
	if len(*c) > maxColumns {
		return fmt.Errorf("the items have more than %d different fields; nest those that vary, choose some with #fields=, or use JSON Lines", maxColumns)
	}
	return nil
}

// values lays the fields of a record out by column. A missing one is null.
func (c columns) values(object []byte) []gjson.Result {
	values, at := make([]gjson.Result, len(c)), -1
	rawjson.EachField(object, func(name string, value gjson.Result) {
		if at = c.index(name, at); at >= 0 {
			values[at] = value
		}
	})
	return values
}

// initialColumns are the columns known before any record is read.
func (o outputOptions) initialColumns(declared []crawl.ItemType) columns {
	fields := o.declaredFields(declared)
	switch {
	case !o.tabular():
		return nil
	case len(o.Fields) > 0:
		return namedColumns(o.Fields)
	case len(fields) == 0 || o.NoMeta:
		return namedColumns(fields)
	}
	return namedColumns(slices.Concat(fields, crawl.MetaFields))
}

// extendColumns returns c with the fields of objects taken in.
func (o outputOptions) extendColumns(c columns, objects objects) (columns, error) {
	if !o.tabular() {
		return nil, nil
	}
	c = slices.Clone(c)
	err := objects(c.addFields)
	return c, err
}

// metaLast moves our fields behind the items' own, unless the user gave an order.
func (o outputOptions) metaLast(c columns) columns {
	if ours := append(slices.Clone(crawl.MetaFields), "_change"); len(o.Fields) == 0 {
		slices.SortStableFunc(c, func(a, b column) int {
			return slices.Index(ours, a.Name) - slices.Index(ours, b.Name)
		})
	}
	return c
}
