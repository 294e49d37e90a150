package extract

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Row holds named values, in the order of the page: a table's row by its headings, or values by their labels.
type Row struct {
	Names  []string
	Values []Node // a value that the row lacks is the zero Node
}

// Get returns the value with a name. If no name matches exactly, case is ignored.
func (r Row) Get(name string) (_ Node, found bool) {
	i := slices.Index(r.Names, name)
	if i < 0 {
		i = slices.IndexFunc(r.Names, func(has string) bool { return strings.EqualFold(has, name) })
	}
	if i < 0 {
		return Node{}, false
	}
	return r.Values[i], true
}

// maxSpan is the most columns that one cell spans, as in browsers.
const maxSpan = 1000

var errNoTable = errors.New("it is not a table; select a <table> element")

// Table returns the rows of a table by its headings, and the element of each. A cell that spans several rows or columns is
// repeated in each. The headings are the rows of the thead, or else the first rows that have only th, or else the first row.
// Headings that are stacked in one column are joined by a space.
func (n Node) Table() (rows []Row, elements []Node, _ error) {
	if n.node == nil || n.node.DataAtom != atom.Table {
		return nil, nil, errNoTable
	}
	grid, err := n.doc.tableGrid(n.node)
	if err != nil {
		return nil, nil, err
	}
	headRows := slices.IndexFunc(grid, func(r gridRow) bool { return !r.isHeading(grid[0]) })
	if headRows < 0 {
		headRows = len(grid)
	}
	if headRows == 0 || headRows == len(grid) && len(grid) > 0 && grid[0].element.Parent.DataAtom != atom.Thead {
		headRows = min(1, len(grid))
	}
	names := n.doc.headings(grid, headRows)
	for _, r := range grid[headRows:] {
		if r.isTitle() || r.isHeading(gridRow{}) && len(names) > 1 || r.element.Parent.DataAtom == atom.Tfoot {
			continue
		}
		row := Row{Names: names, Values: make([]Node, len(names))}
		for i, cell := range r.cells {
			if cell != nil {
				row.Values[i] = n.doc.elementNode(cell)
			}
		}
		rows, elements = append(rows, row), append(elements, n.doc.elementNode(r.element))
	}
	return rows, elements, nil
}

// gridRow has a row's cell for each column, or nil.
type gridRow struct {
	element *html.Node
	cells   []*html.Node
}

// isHeading reports whether r is a row of headings. first is the table's first row, or zero to judge r alone. If the table starts
// with a thead, only the rows of a thead are headings.
func (r gridRow) isHeading(first gridRow) bool {
	if first.element != nil && first.element.Parent.DataAtom == atom.Thead {
		return r.element.Parent.DataAtom == atom.Thead
	}
	if c := r.cells; len(c) > 1 && c[0] != nil && c[0].DataAtom == atom.Th && c[1] != nil && c[1].DataAtom == atom.Td {
		return false // it has a heading of its own, even if its other cells are empty
	}
	isData := func(cell *html.Node) bool { return cell != nil && cell.DataAtom == atom.Td && cell.FirstChild != nil }
	isHeading := func(cell *html.Node) bool { return cell != nil && cell.DataAtom == atom.Th }
	return !slices.ContainsFunc(r.cells, isData) && slices.ContainsFunc(r.cells, isHeading) &&
		(first.element == nil || r.element == first.element || !r.isTitle())
}

// isTitle reports whether one cell spans the whole row, as the title of a part of a table does.
func (r gridRow) isTitle() bool {
	return len(r.cells) > 1 && r.cells[0] != nil && r.cells[0] == r.cells[len(r.cells)-1]
}

func (d *Document) tableGrid(table *html.Node) (grid []gridRow, _ error) {
	width := 0
	for group := range table.ChildNodes() {
		// A cell spans rows only within its group. above has the last cell of each column, and rowsLeft says how many
		// more rows that cell spans.
		var above []*html.Node
		var rowsLeft []int
		for tr := range group.ChildNodes() {
			if tr.DataAtom != atom.Tr {
				continue
			}
			cells := make([]*html.Node, len(above))
			for i := range above {
				if rowsLeft[i] > 0 {
					cells[i], rowsLeft[i] = above[i], rowsLeft[i]-1
				}
			}
			column := 0
			for cell := range tr.ChildNodes() {
				if cell.DataAtom != atom.Td && cell.DataAtom != atom.Th {
					continue
				}
				for column < len(cells) && cells[column] != nil {
					column++
				}
				rowSpan := spanOf(cell, "rowspan", math.MaxInt)
				for end := column + min(spanOf(cell, "colspan", 1), maxSpan); column < end && column <= d.MaxNodes; column++ {
					if column == len(cells) {
						cells, above, rowsLeft = append(cells, nil), append(above, nil), append(rowsLeft, 0)
					}
					cells[column], above[column], rowsLeft[column] = cell, cell, rowSpan-1
				}
			}
			for len(cells) > 0 && cells[len(cells)-1] == nil {
				cells = cells[:len(cells)-1]
			}
			if width = max(width, len(above)); width*(len(grid)+1) > d.MaxNodes {
				return nil, crawl.Limitf("a table has more than %d cells; raise --max-nodes to read it", d.MaxNodes)
			}
			if len(cells) > 0 {
				grid = append(grid, gridRow{tr, cells})
			}
		}
	}
	width = 0
	for _, r := range grid {
		width = max(width, len(r.cells))
	}
	for i, r := range grid {
		grid[i].cells = append(grid[i].cells, make([]*html.Node, width-len(r.cells))...)
	}
	return grid, nil
}

// spanOf returns ifZero for a span of 0, and 1 for one that is no number.
func spanOf(cell *html.Node, name string, ifZero int) int {
	text, _ := Node{node: cell}.Attr(name)
	span, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || span < 0 {
		return 1
	}
	return cmp.Or(span, ifZero)
}

func (d *Document) headings(grid []gridRow, headRows int) []string {
	if len(grid) == 0 {
		return nil
	}
	var names uniqueNames
	for column := range grid[0].cells {
		var words []string
		var last *html.Node
		for _, r := range grid[:headRows] {
			if r.cells[column] != nil && r.cells[column] != last && (!r.isTitle() || headRows == 1) {
				last = r.cells[column]
				words = append(words, d.elementNode(last).Text())
			}
		}
		names.add(cmp.Or(strings.Join(strings.Fields(strings.Join(words, " ")), " "), fmt.Sprint("column ", column+1)))
	}
	return names.all
}

// uniqueNames adds a number to a repeated name, as in "Price 2".
type uniqueNames struct {
	all    []string
	counts map[string]int
}

func (u *uniqueNames) add(name string) {
	if u.counts == nil {
		u.counts = map[string]int{}
	}
	for given := name; u.counts[name] > 0; name = fmt.Sprint(given, " ", u.counts[given]) {
		u.counts[given]++
	}
	u.all, u.counts[name] = append(u.all, name), 1
}
