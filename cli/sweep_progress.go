package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/dogged-crawler/dogged/internal/text/human"
)

// sweepProgress is told, after each step, how much has been passed and how many have been changed.
type sweepProgress func(share float64, changed int64)

// whileSweeping shows a sweep's progress, and lets a signal stop it between two steps.
func (a *app) whileSweeping(noun string, run func(context.Context, sweepProgress) (changed int64, _ error)) error {
	d := newDisplay(a.stderr)
	show, interval := func(line string) { d.say("%s", line) }, 5*time.Second
	if d.terminal != nil {
		show, interval = d.setLive, 200*time.Millisecond
	}
	ctx, signalled := watchSignals(d, "Stopping after this step.")
	last := time.Now()
	changed, err := run(ctx, func(share float64, changed int64) {
		if time.Since(last) >= interval {
			last = time.Now()
			show(fmt.Sprintf("Swept %.0f%%: %s so far", 100*share, human.Plural(changed, noun)))
		}
	})
	d.setLive("")
	if code := signalled(); code != 0 && err != nil {
		d.say("Stopped with %s changed. Run the same command to carry on.", human.Plural(changed, noun))
		return code
	}
	return err
}

// sayChanged sums a sweep up. A dry one has no id.
func (a *app) sayChanged(count, deed string, id int64, resumed bool) {
	switch {
	case id == 0:
		fmt.Fprintf(a.stdout, "%s would be %s. Nothing was changed.\n", count, deed)
	case resumed:
		fmt.Fprintf(a.stdout, "%s %s (sweep %d, carried on from an earlier run).\n", count, deed, id)
	default:
		fmt.Fprintf(a.stdout, "%s %s (sweep %d).\n", count, deed, id)
	}
}
