package cli

import (
	"fmt"
	"io"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// maxRows limits each table, so that the status fits on a screen or two. The --json output has every row.
const maxRows = 10

func printCoverage(out io.Writer, c *crawl.Coverage) {
	writeTable(out, tallyRows("LABEL", c.Labels))
	writeTable(out, tallyRows("HOST", c.Hosts))

	rows := [][]string{{"ITEMS AND FIELDS", "NOW"}}
	add := func(name, now, before string) {
		rows = append(rows, []string{name, now})
		if c.Before != "" {
			rows[len(rows)-1] = append(rows[len(rows)-1], before)
		}
	}
	if c.Before != "" {
		rows[0] = append(rows[0], "WINDOW "+c.Before)
	}
	for _, t := range c.Types {
		now := human.Number(t.Items)
		if t.Total != nil {
			now += " of " + human.Number(*t.Total)
		}
		add(t.Type, now, human.Number(t.ItemsBefore))
		for _, f := range t.Fields[:min(len(t.Fields), 10*maxRows)] {
			add("  "+f.Field, spider.Percent(f.Fill), spider.Percent(f.FillBefore))
		}
	}
	writeTable(out, rows)

	rows = [][]string{{"WINDOW", "STATE", "OPENED", "VERSION", "ITEMS", "REASON"}}
	for _, w := range c.Windows[max(0, len(c.Windows)-maxRows):] {
		if w.Pruned {
			w.State = "pruned"
		}
		rows = append(rows, []string{w.Label, w.State, human.Clock(w.Opened), w.Version, human.Number(w.Items), w.Reason})
	}
	if len(c.Windows) > 1 {
		writeTable(out, rows)
	}

	rows = [][]string{{"SWEEP", "STARTED", "CHANGED", "WHAT", "REASON"}}
	for _, s := range c.Sweeps[max(0, len(c.Sweeps)-maxRows):] {
		changed := human.Number(s.Changed)
		if s.Ended == nil {
			changed += " so far"
		}
		rows = append(rows, []string{
			fmt.Sprint(s.ID), human.Clock(s.Started), changed, fmt.Sprintf("%.70s", s.Definition), s.Reason,
		})
	}
	writeTable(out, rows)
}

func tallyRows(heading string, tallies []crawl.Tally) [][]string {
	rows := [][]string{{heading, "DISCOVERED", "ACCEPTED", "OUT OF SCOPE", "PENDING", "DONE", "FAILED", "DROPPED"}}
	for _, t := range tallies[:min(len(tallies), maxRows)] {
		if t.Download {
			t.Name += " (download)"
		}
		counts := numberCells(t.Discovered, t.Accepted, t.OutOfScope, t.Pending, t.Done, t.Failed, t.Dropped)
		rows = append(rows, append([]string{t.Name}, counts...))
	}
	if len(tallies) > maxRows {
		rows = append(rows, []string{"(more in --json)"})
	}
	return rows
}
