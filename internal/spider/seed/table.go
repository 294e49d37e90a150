package seed

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// table describes the layout of a seed file.
type table struct {
	path       string
	separator  rune
	names      []string // the cells of the header; see columnName
	urlColumn  int      // -1 if the URLs come from a template
	headerLine int      // 0 if there is no header
}

// records yields the rows below the header, without comments and repeats of the header.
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

// isComment reports whether a row is a comment. A value can start with # too, so a row with a URL in a later cell is data.
func isComment(r record) bool {
	return strings.HasPrefix(r.cells[0], "#") && !slices.ContainsFunc(r.cells[1:], looksLikeURL) &&
		(len(r.cells) == 1 || strings.HasPrefix(r.cells[0], "# ") || weburl.HasScheme(r.cells[0][1:]))
}

// isTooWide reports whether a row has values beyond the last column of the header, as when an unquoted comma splits a URL.
func (t *table) isTooWide(r record) bool {
	return len(t.names) > 0 && len(r.cells) > len(t.names) && countNonEmpty(record{cells: r.cells[len(t.names):]}) > 0
}

// columnName returns a column's heading, or a name such as column3 if the heading is missing, empty or a duplicate.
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
