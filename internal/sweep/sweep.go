// Package sweep drops, retries and reprioritises requests by rule, in short
// steps that a running crawl hardly notices and that a kill does not undo.
package sweep

import (
	"context"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Store is what a sweep needs of a crawl.
type Store interface {
	BeginSweep(now time.Time, definition, reason string, dry bool) (*crawl.Sweep, error)
	SweepSome(s *crawl.Sweep, now time.Time, states []crawl.State, decide crawl.Decider) ([]crawl.Swept, error)
}

// Result is how far a sweep has come.
type Result struct {
	// Sweep counts what all its runs have changed. The rest is of this one.
	crawl.Sweep
	Resumed  bool
	ByRule   map[int]int64
	Examples []crawl.Swept
}

// Share is how much of the window has been passed, from 0 to 1.
func (r *Result) Share() float64 { return float64(r.Cursor-r.First) / float64(max(r.Last-r.First, 1)) }

const examples = 5

// Requests sweeps the requests that the window has now, so it ends even while the
// queue grows. It calls progress, if that is set, after each step.
func Requests(ctx context.Context, store Store, plan *Plan, progress func(*Result)) (*Result, error) {
	result := &Result{ByRule: map[int]int64{}}
	s, err := store.BeginSweep(time.Now(), plan.Definition, plan.Reason, plan.Dry)
	if err != nil {
		return result, err
	}
	result.Sweep, result.Resumed = *s, s.Cursor > s.First
	decide := func(r *crawl.Request) crawl.Decision { return plan.Decide(r, s.Started) }
	for {
		swept, err := store.SweepSome(&result.Sweep, time.Now(), plan.States, decide)
		if err != nil {
			return result, err
		}
		for _, one := range swept {
			for _, rule := range one.Rules {
				result.ByRule[rule]++
			}
		}
		result.Examples = append(result.Examples, swept[:min(len(swept), examples-len(result.Examples))]...)
		if result.Cursor >= result.Last {
			return result, nil
		}
		if progress != nil {
			progress(result)
		}
		if err := ctx.Err(); err != nil {
			return result, err
		}
	}
}
