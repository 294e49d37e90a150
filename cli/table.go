package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dogged-crawler/dogged/internal/human"
)

// table writes aligned rows after a blank line.
func table(out io.Writer, rows [][]string) {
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
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = human.Printable(cell)
		}
		fmt.Fprintln(w, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	_ = w.Flush() // as with any message, there is nowhere to say that it failed
}

// numbers makes a cell of each.
func numbers(all ...int64) (cells []string) {
	for _, n := range all {
		cells = append(cells, human.Number(n))
	}
	return cells
}
