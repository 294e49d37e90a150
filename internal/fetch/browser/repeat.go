package browser

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
)

// repeat calls once until that reports the end of the list.
func (v *visit) repeat(step *Step, once func(*Step) (more bool, _ error)) error {
	if err := v.rows.begin(v.ctx, step); errors.Is(err, errUnknownSelector) {
		return err
	}
	for range cmp.Or(step.Max, maxRepeats) {
		v.clock.beginWait(step.String(), "the page did not fall quiet")
		v.beginAction()
		if more, err := once(step); err != nil || !more {
			return err
		} else if v.rows.size > v.pool.config.MaxBody {
			return v.tooLarge()
		}
	}
	if step.Max == 0 {
		reason := fmt.Sprintf("there is still more after %d times; give the step a max", maxRepeats)
		return &fetch.Error{Category: crawl.Limit, Reason: reason}
	}
	return nil
}

// awaitNew waits until the page shows something new, or has been idle for a period.
func (v *visit) awaitNew(step *Step, period time.Duration) bool {
	for ; v.awaitIdle(settlePeriod); time.Sleep(pollInterval) {
		isOver := v.clock.idleFor() >= period
		if isNew, err := v.rows.collect(v.ctx, step); isNew || isOver && err == nil {
			return isNew
		}
	}
	return false
}

func (v *visit) clickOnce(step *Step) (more bool, _ error) {
	if err := v.click(toPageSelector(step.Selector)); err != nil {
		return false, err
	}
	if !v.awaitNew(step, endPeriod) {
		// A button that has gone, or been disabled, may be waiting for a timer.
		obstacle, _ := call[string](v.ctx, "state", toPageSelector(step.Selector), false)
		if obstacle == "" || !v.awaitNew(step, min(5*endPeriod, v.network.Timeout()/2)) {
			return false, v.ctx.Err()
		}
	}
	err := v.awaitElement(step, true)
	_, _ = v.rows.collect(v.ctx, step) // the rest of the rows may have come meanwhile
	return err == nil, err
}

func (v *visit) scrollOnce(step *Step) (more bool, _ error) {
	// At the bottom, what comes may make the list longer and show nothing new until it is scrolled again.
	for ; v.ctx.Err() == nil; time.Sleep(2 * pollInterval) {
		isOver := v.clock.idleFor() >= endPeriod
		switch moved, err := call[bool](v.ctx, "scroll", toPageSelector(step.Selector)); {
		case err != nil:
			return false, err
		case moved:
			v.beginAction()
			v.awaitNew(step, drawPeriod)
			return true, v.ctx.Err()
		}
		if isNew := v.awaitNew(step, 0); isNew || isOver {
			return isNew, v.ctx.Err()
		}
	}
	return false, v.ctx.Err()
}
