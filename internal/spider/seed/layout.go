package seed

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// sampleRows is how many rows are read to detect a file's layout.
const sampleRows = 200

var (
	urlHeading = regexp.MustCompile(`(?i)^(?:(?:start|seed|page)[ _-]?)?(?:urls?|uri|links?|href|web ?site|homepage|domain)$`)
	// Excel declares the separator on a first line such as sep=;
	separatorLine = regexp.MustCompile(`(?i)^sep=(.)$`)
)

// readSample returns up to sampleRows rows, without comments. After an error, it also returns the rows read so far.
func readSample(path string, separator rune) (rows []record, _ error) {
	for r, err := range readRecords(path, separator) {
		if err != nil || len(rows) == sampleRows {
			return rows, err
		}
		if !isComment(r) {
			rows = append(rows, r)
		}
	}
	return rows, nil
}

// detectLayout detects a file's separator, header and URL column. column names the URL column; if it is empty and needsURL is
// set, the column is detected from the cells. needed names other columns that the file must have.
func detectLayout(path, column string, needsURL bool, needed []string) (*table, error) {
	lines, err := readSample(path, 0)
	if err != nil {
		return nil, err
	}
	if len(lines) == 0 {
		return nil, errors.New("it is empty")
	}
	t := &table{path: path, urlColumn: -1, separator: detectSeparator(path, lines)}
	rows, err := readSample(path, t.separator)
	if len(rows) == 0 {
		return nil, errors.Join(err, errors.New("it has no rows"))
	}
	if column != "" {
		needed = append(needed, column)
	}
	if header := findHeader(rows, needed); header >= 0 && !isSeedRow(rows[header], needed) {
		t.names, t.headerLine = rows[header].cells, rows[header].line
		rows = slices.DeleteFunc(rows, func(r record) bool { return !t.isData(r) || t.isNote(r) })
	}
	if len(rows) == 0 {
		return nil, errors.Join(err, errors.New("it has a header and no rows"))
	}
	for _, name := range needed { // headings match whatever their case
		i := slices.IndexFunc(t.names, func(heading string) bool { return strings.EqualFold(heading, name) })
		if i >= 0 && !slices.Contains(t.names, name) {
			t.names[i] = name
		}
	}
	var names []string
	for i := range max(len(t.names), commonWidth(rows)) {
		names = append(names, t.columnName(i))
	}
	for _, name := range needed {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("it has no column %q; %s", name, suggest.Hint(name, names))
		}
	}
	if column != "" {
		t.urlColumn = slices.Index(names, column)
	} else if needsURL {
		t.urlColumn, err = detectURLColumn(names, rows)
		return t, err
	}
	return t, nil
}

// commonWidth returns the most frequent number of cells in a row. In a tie, the larger number wins.
func commonWidth(rows []record) (width int) {
	counts := map[int]int{}
	for _, r := range rows {
		counts[len(r.cells)]++
		if n := len(r.cells); counts[n] > counts[width] || counts[n] == counts[width] && n > width {
			width = n
		}
	}
	return width
}

// detectSeparator returns the separator that splits the most rows into the same number of cells, or 0 for a plain list.
//
// A URL can itself contain a separator, as in ?ids=1,2. So any separator but a tab needs more evidence: a header, a first
// cell that is not a URL, or a .csv or .tsv file whose rows all split evenly and not all inside a query.
func detectSeparator(path string, lines []record) (best rune) {
	if match := separatorLine.FindStringSubmatch(lines[0].cells[0]); match != nil {
		return []rune(match[1])[0]
	}
	hasTableExt := slices.Contains([]string{".csv", ".tsv"}, filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")))
	bestCount := 0
	for _, separator := range "\t;|," {
		rows, err := readSample(path, separator)
		width, sameWidth, hasHeader, splitsQueries := commonWidth(rows), 0, false, true
		for _, r := range rows {
			if len(r.cells) == width {
				sameWidth++
				hasHeader = hasHeader || !looksLikeURL(r.cells[0])
				splitsQueries = splitsQueries && strings.Contains(r.cells[0], "?")
			}
			hasHeader = hasHeader || len(r.cells) > 1 && isHeader(r)
		}
		if err != nil { // bad quoting is reported later, when the rows are read
			sameWidth = len(rows)
		}
		if width > 1 && sameWidth > bestCount &&
			(hasHeader || separator == '\t' || hasTableExt && sameWidth == len(rows) && !splitsQueries) {
			best, bestCount = separator, sameWidth
		}
	}
	return best
}

func isHeader(r record) bool {
	return slices.ContainsFunc(r.cells, urlHeading.MatchString) && !slices.ContainsFunc(r.cells, looksLikeURL)
}

// isSeedRow reports whether a row cannot be the header, because it has a URL. A heading such as shop.id looks like a URL without
// a scheme, so that kind counts only if the row has none of the needed columns.
func isSeedRow(r record, needed []string) bool {
	return slices.ContainsFunc(r.cells, weburl.HasScheme) || !slices.ContainsFunc(needed, r.hasHeading) && hasURL(r)
}

func (r record) hasHeading(name string) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool { return strings.EqualFold(cell, name) })
}

// findHeader returns the index of the row that names the columns, or -1. The rows above it that have no URL are titles.
func findHeader(rows []record, needed []string) int {
	const maxTitleRows = 10
	top, width := rows[:min(len(rows), maxTitleRows)], commonWidth(rows)
	if i := slices.IndexFunc(top, func(r record) bool { return len(needed) > 0 && r.hasHeading(needed[0]) }); i >= 0 {
		return i
	}
	if i := slices.IndexFunc(top, isHeader); i >= 0 {
		return i
	}
	// Otherwise the header is the last full row without numbers that comes before the first URL. A misspelt URL counts too.
	header := -1
	for i, r := range top {
		isFull := len(r.cells) >= width && countNonEmpty(r) >= max(width-1, min(width, 2))
		if isFull && slices.ContainsFunc(r.cells, mayBeURL) {
			return header
		}
		if isFull && !slices.ContainsFunc(r.cells, isNumber) {
			header = i
		}
	}
	if len(needed) > 0 && strings.HasPrefix(needed[0], "column") {
		return -1
	}
	return 0 // no URLs were seen, so the first row is taken as the header
}

// mayBeURL is looksLikeURL that also accepts a misspelt URL, such as htp:/example.com.
func mayBeURL(cell string) bool { return looksLikeURL(cell) || strings.Contains(cell, ":/") }

func isNumber(cell string) bool { return cell != "" && strings.Trim(cell, "0123456789") == "" }

func countNonEmpty(r record) int {
	return len(slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" }))
}

// detectURLColumn returns the index of the column that holds URLs. If several do, exactly one of them must have a heading
// such as url or website; otherwise it returns an error and does not guess.
func detectURLColumn(names []string, rows []record) (int, error) {
	var withURLs, withURLHeading []int
	var choices []string
	for i, name := range names {
		urls, cells := 0, 0
		for _, r := range rows {
			if i < len(r.cells) && r.cells[i] != "" {
				cells++
				if looksLikeURL(r.cells[i]) {
					urls++
				}
			}
		}
		if urls > 0 && (2*urls > cells || len(names) == 1 || urlHeading.MatchString(name)) {
			withURLs = append(withURLs, i)
			choices = append(choices, name)
			if urlHeading.MatchString(name) {
				withURLHeading = append(withURLHeading, i)
			}
		}
	}
	switch {
	case len(withURLHeading) == 1:
		return withURLHeading[0], nil
	case len(withURLs) == 1:
		return withURLs[0], nil
	case len(withURLs) == 0:
		return 0, errors.New("no column holds mostly URLs; name one with column, or build them with url, as in https://example.com/${id}")
	}
	return 0, fmt.Errorf("several columns hold URLs; name one with column: %s", strings.Join(choices, ", "))
}
