package seed

import (
	"errors"
	"iter"
	"regexp"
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

// records yields the rows that hold data.
func (t *table) records() iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		for r, err := range readRecords(t.path, t.separator) {
			if (err != nil || t.isData(r)) && !yield(r, err) {
				return
			}
		}
	}
}

// isData reports whether a row is not a title, a comment, the header or a repeat of it. A row with a URL is never a title.
func (t *table) isData(r record) bool {
	return (r.line > t.headerLine || hasURL(r)) && !isComment(r) && !slices.EqualFunc(r.cells, t.names, strings.EqualFold)
}

// isNote reports whether a row above the header only mentions a URL, as "Source: https://example.com/" does.
func (t *table) isNote(r record) bool {
	return r.line < t.headerLine && (strings.HasSuffix(r.cells[0], ":") || !slices.ContainsFunc(r.cells, looksLikeURL))
}

func hasURL(r record) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool { return mayBeURL(cell) || strings.Contains(cell, "www.") })
}

// secondURL matches a cell in which another URL follows the first. A query may list URLs, so there only a space counts.
var secondURL = regexp.MustCompile(`(?i)(?:\s|^[^?#]*[,;|])"?https?://`)

// check returns the reason why a row cannot be trusted to give a seed, or nil. url is the cell of its URL column.
func (t *table) check(r record, url string) error {
	switch {
	case t.isNote(r):
		return errors.New("it is above the header, and only mentions a URL; if that is a seed, give it a row of its own")
	case t.isTooWide(r):
		return errors.New("it has more cells than the header; put quotes round a cell that holds the separator")
	case strings.Count(url, "://") > 1 && secondURL.MatchString(url):
		return errors.New("it has several URLs; give each a row of its own")
	}
	return nil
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
