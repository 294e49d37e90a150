package browser

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// clock keeps a visit's two times: how long the page has been idle, and how long it has been waited for.
// It is safe for concurrent use.
type clock struct {
	mu sync.Mutex

	pending   int // requests
	idleSince time.Time
	askedAt   time.Time // when the call in whileBusy began; zero if none is under way

	// These say what is being waited for, in case the time runs out.
	step, obstacle string
	blocked        []string

	waitBegan time.Time
	spent     time.Duration
}

func (c *clock) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

func (c *clock) beginRequest() { c.update(func() { c.pending++ }) }

// endRequest takes the reason why the page had to go without the response, if it had to.
func (c *clock) endRequest(blocked string) {
	c.update(func() {
		c.pending, c.idleSince = c.pending-1, time.Now()
		if blocked != "" && len(c.blocked) < 3 {
			c.blocked = append(c.blocked, blocked)
		}
	})
}

func (c *clock) resetIdle() { c.update(func() { c.idleSince = time.Now() }) }

// whileBusy keeps the time that ask takes from counting as idle.
func (c *clock) whileBusy(ask func()) {
	c.update(func() { c.askedAt = time.Now() })
	ask()
	c.update(func() {
		c.idleSince = c.idleSince.Add(min(time.Since(c.askedAt), time.Since(c.idleSince)))
		c.askedAt = time.Time{}
	})
}

// idleFor returns zero while a request is pending, and otherwise the idle time since the last response or action.
func (c *clock) idleFor() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.pending > 0:
		return 0
	case !c.askedAt.IsZero():
		return max(c.askedAt.Sub(c.idleSince), 0)
	}
	return time.Since(c.idleSince)
}

// beginWait gives the page its whole timeout again. If that passes, the reason has the step, if any, and the obstacle.
func (c *clock) beginWait(step, obstacle string) {
	c.update(func() { c.step, c.obstacle, c.waitBegan, c.spent = step, obstacle, time.Now(), 0 })
}

func (c *clock) noteObstacle(obstacle string) { c.update(func() { c.obstacle = obstacle }) }

func (c *clock) extendWait(d time.Duration) {
	c.update(func() { c.spent, c.waitBegan = c.spent-d, c.waitBegan.Add(d) })
}

// tick counts one pollInterval, and returns a reason if the time is up.
func (c *clock) tick(limit time.Duration) (reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending == 0 {
		c.spent += pollInterval
	}
	if c.step != "" { // a step waits for the page to fall quiet, which must fit within the limit
		limit = max(limit, endPeriod+2*quietPeriod)
	}
	switch {
	case c.spent < limit && time.Since(c.waitBegan) < maxTimeoutFactor*limit:
		return ""
	case c.step != "":
		reason = fmt.Sprintf("%s: %s after %v (--timeout)", c.step, c.obstacle, limit)
	case c.obstacle != "":
		reason = fmt.Sprintf("%s within %v (--timeout)", c.obstacle, limit)
	default:
		reason = fmt.Sprintf("the page did not fall quiet within %v (--timeout); name something to wait for", limit)
	}
	if len(c.blocked) > 0 {
		reason += "; the page went without " + strings.Join(c.blocked, ", ")
	}
	return reason
}
