package seed

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// table is a file of seeds, and how it is laid out.
type table struct {
	path       string
	separator  rune
	names      []string // of the columns; those past the header are numbered
	urlColumn  int      // the column of the URL, or -1
	headerLine int      // the last line before the rows
}

func (t *table) records() iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		for r, err := range readRecords(t.path, t.separator) {
			if (err != nil || r.line > t.headerLine && !isComment(r) && !slices.EqualFunc(r.cells, t.names, strings.EqualFold)) &&
				!yield(r, err) {
				return
			}
		}
	}
}

// isComment takes a row for data if a later cell has a URL, since a name may start with a # too.
func isComment(r record) bool {
	return strings.HasPrefix(r.cells[0], "#") && !slices.ContainsFunc(r.cells[1:], looksLikeURL) &&
		(len(r.cells) == 1 || strings.HasPrefix(r.cells[0], "# ") || weburl.HasScheme(r.cells[0][1:]))
}

// isTooWide reports whether a row has cells that the header has no name for, as when a comma in a URL has cut it.
func (t *table) isTooWide(r record) bool {
	return len(t.names) > 0 && len(r.cells) > len(t.names) && countNonEmpty(record{cells: r.cells[len(t.names):]}) > 0
}

func (t *table) columnName(column int) string {
	if column < len(t.names) && t.names[column] != "" && slices.Index(t.names, t.names[column]) == column {
		return t.names[column]
	}
	return "column" + strconv.Itoa(column+1)
}

// split returns a row's URL, and its other cells as a JSON object.
func (t *table) split(cells []string) (url string, data []byte) {
	for i, cell := range cells {
		if i == t.urlColumn {
			url = cell
		} else if cell != "" {
			data = rawjson.AppendString(append(rawjson.AppendString(append(data, ','), t.columnName(i)), ':'), cell)
		}
	}
	if data != nil {
		data = append(data, '}')
		data[0] = '{'
	}
	return url, data
}
