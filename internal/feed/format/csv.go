package format

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// delimited is CSV or TSV, quoted as in RFC 4180 but with Unix line endings.
type delimited struct {
	separator  byte
	needQuotes string // a cell that has any of these characters is quoted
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

// numberLike matches a number or phone number, such as -5 or +49 30 1234. It starts like a formula, but cannot call a
// function.
var numberLike = regexp.MustCompile(`^[+-][0-9 \x{A0}().,/-]*([0-9][eE][+-]?[0-9]+|%)?$`)

// escapeFormula puts a ' before text that a spreadsheet would run as a formula.
func (d delimited) escapeFormula(s string) string {
	start := strings.TrimLeft(s, " \n")
	if d.raw || start == "" || !strings.ContainsAny(start[:1], "=+-@\t\r") || numberLike.MatchString(start) {
		return s
	}
	return "'" + s
}

// row appends one line. It does not use encoding/csv, for two reasons. That package writes a row of one empty cell as a
// blank line, which readers skip. It also leaves a semicolon unquoted, and in many locales a spreadsheet starts a new cell
// there, which could be a formula.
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
