package feed

import (
	"context"
	"errors"
	"time"
)

var errStopped = errors.New("the run was stopped before it had caught up")

// stoppedCallTimeout is how long a stopped run waits for each answer from a destination that it still completes: a table, or a
// single object.
const stoppedCallTimeout = 4 * time.Second

func (c *Config) skippingBacklog() bool {
	select {
	case <-c.SkipBacklog:
		return true
	default:
		return false
	}
}

// untilStopped returns the context for one call to a destination. It ends with errStopped once SkipBacklog is closed and the
// call has had at least the given time.
func (c *Config) untilStopped(atLeast time.Duration) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	timer := time.AfterFunc(atLeast, func() {
		select {
		case <-c.SkipBacklog:
			cancel(errStopped)
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}
