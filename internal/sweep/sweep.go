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

// ResumeWithin is how long an interrupted sweep can be resumed. After that time, the rows that it had already processed
// are likely to have changed, so the same command starts a new sweep.
const ResumeWithin = time.Hour

const maxExamples = 5

// Target is a table that is being swept. T is the type of its rows.
type Target[T any] interface {
	// Begin records a new sweep of the rows that exist now, or resumes an unfinished sweep with the same definition.
	Begin(now time.Time) (Progress, error)
	// Step processes the next few rows. It returns the rows that it changed, as they were before the change.
	Step(now time.Time) (Progress, []T, error)
}

// Progress is how far a sweep has come.
type Progress struct {
	// ID is the sweep's number, or 0 for a dry run.
	ID int64
	// The sweep covers the row IDs in (First, Last], and has processed those up to and including Cursor.
	First, Cursor, Last int64
	// Changed counts the changed rows, including those from before an interruption.
	Changed int64
	// Resumed means that an interrupted sweep had already processed some of the rows.
	Resumed bool
}

// Fraction returns the fraction of the ID range that has been processed, from 0 to 1.
func (p Progress) Fraction() float64 {
	return float64(p.Cursor-p.First) / float64(max(p.Last-p.First, 1))
}

// Result is what a sweep did.
type Result[T any] struct {
	Progress
	// Examples are the first few rows that this call changed, as they were before.
	Examples []T
}

// Run sweeps the rows that the target has at the start, so it ends even if the target keeps growing. When ctx ends, Run
// stops between two steps. If report is not nil, it is called after each step except the last. The result is valid even
// after an error.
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

// Explain returns the reason to show for a row that a sweep has changed, such as "dropped by sweep 3: calendar pages". The
// action is "dropped" or "retried".
func Explain(action string, id int64, reason string) string {
	if reason == "" {
		return fmt.Sprintf("%s by sweep %d", action, id)
	}
	return fmt.Sprintf("%s by sweep %d: %s", action, id, reason)
}
