package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dogged-crawler/dogged/internal/text/human"
)

// writeTable is writeRows with a blank line before the table.
func writeTable(out io.Writer, rows [][]string) {
	if len(rows) > 1 {
		fmt.Fprintln(out)
	}
	writeRows(out, rows)
}

// writeRows writes rows in aligned columns, with no trailing spaces. The first row is the header; if there is no other row,
// nothing is written.
func writeRows(out io.Writer, rows [][]string) {
	if len(rows) < 2 {
		return
	}
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = human.Printable(cell)
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // writing to a strings.Builder cannot fail
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
}

// numberCells formats each number as a table cell.
func numberCells(all ...int64) (cells []string) {
	for _, n := range all {
		cells = append(cells, human.Number(n))
	}
	return cells
}
