package browser

import (
	"fmt"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
)

// beginWait gives the page its whole timeout again. If that passes, the reason has the step, if any, and the obstacle.
func (v *visit) beginWait(step, obstacle string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.step, v.obstacle, v.waitBegan, v.spent = step, obstacle, time.Now(), 0
}

func (v *visit) noteObstacle(obstacle string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.obstacle = obstacle
}

// beginAction is called before each thing that is done to the page, which may then make its full number of requests again.
func (v *visit) beginAction() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.acted, v.requests, v.lastResponse = true, 0, time.Now()
}

func (v *visit) hasActed() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.acted
}

// pause lets some time pass, which does not count against the timeout.
func (v *visit) pause(d time.Duration) {
	v.mu.Lock()
	v.spent, v.waitBegan = v.spent-d, v.waitBegan.Add(d)
	v.mu.Unlock()
	select {
	case <-v.ctx.Done():
	case <-time.After(d):
	}
}

// enforceTimeout cancels a visit that waits too long for one thing.
func (v *visit) enforceTimeout() {
	for limit := v.network.Timeout(); ; {
		select {
		case <-v.ctx.Done():
			return
		case <-time.After(pollInterval):
		}
		if reason := v.tick(limit); reason != "" {
			v.cancel(&fetch.Error{Category: crawl.Timeout, Reason: reason, Temporary: true})
		}
	}
}

// tick counts one pollInterval, and returns a reason if the time is up.
func (v *visit) tick(limit time.Duration) (reason string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.pending == 0 {
		v.spent += pollInterval
	}
	if v.step != "" { // its own waits for quiet must fit in
		limit = max(limit, endPeriod+2*quietPeriod)
	}
	switch {
	case v.spent < limit && time.Since(v.waitBegan) < maxTimeoutFactor*limit:
		return ""
	case v.step != "":
		reason = fmt.Sprintf("%s: %s after %v (--timeout)", v.step, v.obstacle, limit)
	case v.obstacle != "":
		reason = fmt.Sprintf("%s within %v (--timeout)", v.obstacle, limit)
	default:
		reason = fmt.Sprintf("the page did not fall quiet within %v (--timeout); name something to wait for", limit)
	}
	if len(v.blocked) > 0 {
		reason += "; the page went without " + strings.Join(v.blocked, ", ")
	}
	return reason
}

// idleFor returns zero while a request is pending, and otherwise the time since the last response or action, which is never zero.
func (v *visit) idleFor() time.Duration {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.pending > 0 {
		return 0
	}
	return time.Since(v.lastResponse) + 1
}
