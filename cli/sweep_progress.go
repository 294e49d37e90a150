package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/dogged-crawler/dogged/internal/sweep"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// runSweep calls run and shows the sweep's progress. A signal stops the sweep between two steps.
func (c console) runSweep(noun string, run func(context.Context, func(sweep.Progress)) (sweep.Progress, error)) error {
	d := newDisplay(c.stderr)
	show, interval := func(line string) { d.printLine("%s", line) }, 5*time.Second
	if d.terminal != nil {
		show, interval = d.setLive, 200*time.Millisecond
	}
	ctx, signalled := watchSignals(d, "Stopping after this step.")
	last := time.Now()
	reached, err := run(ctx, func(p sweep.Progress) {
		if time.Since(last) >= interval {
			last = time.Now()
			show(fmt.Sprintf("Swept %.0f%%: %s so far", 100*p.Fraction(), human.Plural(p.Changed, noun)))
		}
	})
	d.setLive("")
	if code := signalled(); code != 0 && err != nil {
		d.printLine("Stopped with %s changed. Run the same command to carry on.", human.Plural(reached.Changed, noun))
		return code
	}
	return err
}

// printSweepSummary prints the summary of a sweep. A dry run is recognised by its ID of 0.
func (c console) printSweepSummary(noun, action string, p sweep.Progress) {
	switch count := human.Plural(p.Changed, noun); {
	case p.ID == 0:
		fmt.Fprintf(c.stdout, "%s would be %s. Nothing was changed.\n", count, action)
	case p.Resumed:
		fmt.Fprintf(c.stdout, "%s %s (sweep %d, carried on from an earlier run).\n", count, action, p.ID)
	default:
		fmt.Fprintf(c.stdout, "%s %s (sweep %d).\n", count, action, p.ID)
	}
}
