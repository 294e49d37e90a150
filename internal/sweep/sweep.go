// Package sweep drops, retries and reprioritises many rows at once: a crawl's requests, or a queue's jobs.
//
// A sweep goes in short steps, so a running crawl or server hardly notices it. Each step is committed
// together with the sweep's cursor, so after a kill the same command carries on.
package sweep

import (
	"context"
	"fmt"
	"time"
)

// ResumeWithin is how long a sweep that was cut short can be continued. After that, the rows that it had
// passed are likely to have changed, so the same command starts a new sweep.
const ResumeWithin = time.Hour

const maxExamples = 5

// Target is a table that is being swept. T is one of its rows.
type Target[T any] interface {
	// Begin records a new sweep of the rows that exist now, or finds the same sweep unfinished.
	Begin(now time.Time) (Progress, error)
	// Step passes some more rows, and returns those that it changed, as they were before.
	Step(now time.Time) (Progress, []T, error)
}

// Progress is how far a sweep has come.
type Progress struct {
	// ID is the sweep's number, or 0 for a dry run.
	ID int64
	// The sweep covers the ids in (First, Last], and has passed those up to Cursor.
	First, Cursor, Last int64
	// Changed includes what was changed before the sweep was cut short and continued.
	Changed int64
	Resumed bool
}

// Share is how much has been passed, from 0 to 1.
func (p Progress) Share() float64 { return float64(p.Cursor-p.First) / float64(max(p.Last-p.First, 1)) }

// Result is what a sweep did.
type Result[T any] struct {
	Progress
	// Examples are the first few rows that this call changed, as they were before.
	Examples []T
}

// Run sweeps the rows that the target has now, so it ends even while the target grows. When ctx ends, it stops
// between two steps. It calls report, if that is set, after each step but the last. Its result is valid after an error too.
func Run[T any](ctx context.Context, target Target[T], report func(Progress)) (result Result[T], err error) {
	if result.Progress, err = target.Begin(time.Now()); err != nil {
		return result, err
	}
	for {
		progress, changed, err := target.Step(time.Now())
		if err != nil {
			return result, err
		}
		result.Progress = progress
		result.Examples = append(result.Examples, changed[:min(len(changed), maxExamples-len(result.Examples))]...)
		if progress.Cursor >= progress.Last {
			return result, nil
		}
		if report != nil {
			report(progress)
		}
		if err := ctx.Err(); err != nil {
			return result, err
		}
	}
}

// Explain words the reason of a row that a sweep has "dropped" or "retried", as in "dropped by sweep 3: calendar pages".
func Explain(action string, id int64, reason string) string {
	if reason == "" {
		return fmt.Sprintf("%s by sweep %d", action, id)
	}
	return fmt.Sprintf("%s by sweep %d: %s", action, id, reason)
}
