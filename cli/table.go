package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dogged-crawler/dogged/internal/text/human"
)

// writeTable writes aligned rows after a blank line.
func writeTable(out io.Writer, rows [][]string) {
	if len(rows) > 1 {
		fmt.Fprintln(out)
	}
	writeRows(out, rows)
}

// writeRows aligns them, and writes nothing if there is only the header.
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
	_ = w.Flush() // a builder takes every write
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
}

// numberCells makes a cell of each.
func numberCells(all ...int64) (cells []string) {
	for _, n := range all {
		cells = append(cells, human.Number(n))
	}
	return cells
}
