package feed

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// delimited is CSV as RFC 4180 has it, but with the line ends of Unix.
type delimited struct {
	comma byte
	raw   bool
}

func (delimited) tabular() bool { return true }

func (d delimited) head(out []byte, columns []string) []byte {
	if len(columns) == 0 {
		return out
	}
	cells := make([]string, len(columns))
	for i, name := range columns {
		cells[i] = d.text(name)
	}
	return d.row(out, cells)
}

func (d delimited) record(out, object []byte, columns []string) []byte {
	cells, at := make([]string, len(columns)), -1
	eachField(object, func(name string, value gjson.Result) {
		if at++; at >= len(columns) || columns[at] != name { // fields mostly come in the columns' order
			at = slices.Index(columns, name)
		}
		switch {
		case at < 0 || value.Type == gjson.Null:
		case value.Type == gjson.String:
			cells[at] = d.text(value.Str)
		default:
			cells[at] = value.Raw
		}
	})
	return d.row(out, cells)
}

// harmless is a number or a phone number, which starts as a formula does but can call nothing.
var harmless = regexp.MustCompile(`^[+-][0-9 ().,/-]*([0-9][eE][+-]?[0-9]+|%)?$`)

// text keeps a spreadsheet from running s.
func (d delimited) text(s string) string {
	start := strings.TrimLeft(s, " \n")
	if d.raw || start == "" || !strings.ContainsAny(start[:1], "=+-@\t\r") || harmless.MatchString(start) {
		return s
	}
	return "'" + s
}

// row is written by hand because encoding/csv writes a row of one empty cell as
// a blank line, which readers skip, and leaves a ; bare, at which a spreadsheet
// in much of the world starts a new cell that could be a formula.
func (d delimited) row(out []byte, cells []string) []byte {
	for i, cell := range cells {
		if i > 0 {
			out = append(out, d.comma)
		}
		if strings.ContainsAny(cell, ",;\t\"\r\n") || cell == "" && len(cells) == 1 {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		out = append(out, cell...)
	}
	return append(out, '\n')
}
