package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxSpan is the most columns that one cell spans.
const maxSpan = 100

// table collects rows, with each cell in its column. A cell that spans others leaves those empty.
type table struct {
	hasHeader bool
	rows      [][]string
	// spannedTo has, for each column, the number of the first row that no cell from above reaches into.
	spannedTo []int
	rowCount  int
	size      int
}

// writeTable writes a table's rows. A cell of Markdown has one line, so a row that holds a code block or another table is written
// as blocks, and the table starts again after it. So are the rows of a table that only lays a page out.
func (w *writer) writeTable(n *html.Node) {
	t := &table{hasHeader: hasHeaderRow(n)}
	rows := w.rowsOf(n)
	isLayout := !t.hasHeader && (attr(n, "role") == "presentation" || len(rows) == 1 && hasOneCell(rows[0]))
	// A title above a block of code is no table either.
	isLayout = isLayout || len(rows) == 2 && hasOneCell(rows[0]) && needsBlocks(rows[1], true)
	for _, row := range rows {
		if t.size+len(w.out) > w.MaxBytes {
			break
		}
		if isLayout || row.DataAtom == atom.Caption || needsBlocks(row, t.hasHeader) {
			w.writeRows(t)
			w.visit(row)
		} else {
			w.addRow(t, row)
		}
		if row.DataAtom == atom.Tr {
			t.rowCount++
		}
	}
	w.writeRows(t)
}

func hasOneCell(row *html.Node) bool {
	cell := firstElement(row)
	return cell == nil || nextElement(cell) == nil
}

// rowsOf returns a table's caption and rows.
func (w *writer) rowsOf(parent *html.Node) (rows []*html.Node) {
	for n := firstElement(parent); n != nil; n = nextElement(n) {
		switch {
		case w.omits(n):
		case n.DataAtom == atom.Thead || n.DataAtom == atom.Tbody || n.DataAtom == atom.Tfoot:
			rows = append(rows, w.rowsOf(n)...)
		case n.DataAtom == atom.Tr || n.DataAtom == atom.Caption:
			rows = append(rows, n)
		}
	}
	return rows
}

// needsBlocks stops at the first table in a row, so it passes over each node of a page only once.
func needsBlocks(row *html.Node, isData bool) bool {
	const longRow = 1500
	length := 0
	for n := range row.Descendants() {
		if n.Type == html.TextNode {
			length += int(visibleLength(n.Data))
		}
		isLayout := length > longRow || headingLevel(n) > 0 || n.DataAtom == atom.Blockquote || n.DataAtom == atom.Li
		if n.DataAtom == atom.Table || isPreformatted(n) || isLayout && !isData {
			return true
		}
	}
	return false
}

func (w *writer) addRow(t *table, row *html.Node) {
	var cells []string
	for cell := firstElement(row); cell != nil; cell = nextElement(cell) {
		if w.omits(cell) {
			continue
		}
		for len(cells) < len(t.spannedTo) && t.spannedTo[len(cells)] > t.rowCount {
			cells = append(cells, "")
		}
		text := w.cellText(cell)
		for range min(max(number(cell, "colspan", 1), 1), maxSpan) {
			if len(cells) == len(t.spannedTo) {
				t.spannedTo = append(t.spannedTo, 0)
			}
			t.spannedTo[len(cells)] = t.rowCount + number(cell, "rowspan", 1)
			t.size += len(text)
			cells, text = append(cells, text), ""
		}
		if t.size+len(cells) > w.MaxBytes {
			break
		}
	}
	isHeader := t.hasHeader && t.rowCount == 0
	if len(t.rows) == 0 && !isHeader { // Markdown has no table without a header
		t.rows = [][]string{nil}
	}
	if t.size += len(cells); isHeader || strings.Join(cells, "") != "" {
		t.rows = append(t.rows, cells)
	}
}

func (w *writer) cellText(cell *html.Node) string {
	if w.Format == Markdown {
		return strings.ReplaceAll(w.oneLine(cell, "<br>"), "|", `\|`)
	}
	return w.oneLine(cell, " ")
}

// writeRows writes the rows so far as a table of their own.
func (w *writer) writeRows(t *table) {
	var lines []string
	width := 0
	for _, cells := range t.rows {
		width = max(width, len(cells))
	}
	for i, cells := range t.rows {
		switch {
		case w.Format == Text:
			lines = append(lines, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
		case i > 0:
			lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
		case len(t.rows) > 1 || strings.Join(cells, "") != "":
			cells = append(cells, make([]string, width-len(cells))...)
			lines = append(lines, "| "+strings.Join(cells, " | ")+" |", "|"+strings.Repeat(" --- |", width))
		}
	}
	w.writeBlock(strings.Trim(strings.Join(lines, "\n"), "\n"))
	t.rows, t.size = nil, 0
}
