package format

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// delimited is CSV as RFC 4180 has it, but with the line ends of Unix.
type delimited struct {
	separator  byte
	needQuotes string // the characters that call for quotes
	raw        bool
}

func newCSV(raw bool) textFormat {
	return delimited{separator: ',', needQuotes: ",;\t\"\r\n", raw: raw}
}
func newTSV(raw bool) textFormat { return delimited{separator: '\t', needQuotes: "\t\"\r\n", raw: raw} }

func (delimited) tail() string { return "" }

func (d delimited) head(out []byte, c Columns) []byte {
	if len(c) == 0 {
		return out
	}
	cells := make([]string, len(c))
	for i := range c {
		cells[i] = d.escapeFormula(c[i].Name)
	}
	return d.row(out, cells)
}

func (d delimited) record(out, object []byte, c Columns, _ bool) []byte {
	cells := make([]string, len(c))
	for i, value := range c.values(object) {
		cells[i] = rawjson.Text(value)
		if value.Type == gjson.String {
			cells[i] = d.escapeFormula(cells[i])
		}
	}
	return d.row(out, cells)
}

// numberLike is a number or a phone number, which starts as a formula does but can call nothing.
var numberLike = regexp.MustCompile(`^[+-][0-9 \x{A0}().,/-]*([0-9][eE][+-]?[0-9]+|%)?$`)

// escapeFormula keeps a spreadsheet from running s.
func (d delimited) escapeFormula(s string) string {
	start := strings.TrimLeft(s, " \n")
	if d.raw || start == "" || !strings.ContainsAny(start[:1], "=+-@\t\r") || numberLike.MatchString(start) {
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
			out = append(out, d.separator)
		}
		if strings.ContainsAny(cell, d.needQuotes) || cell == "" && len(cells) == 1 {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		out = append(out, cell...)
	}
	return append(out, '\n')
}
