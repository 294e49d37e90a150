package sweep

import (
	"context"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Store is the part of a crawl's store that a sweep of requests needs.
type Store interface {
	BeginSweep(now time.Time, plan *Plan) (*crawl.Sweep, error)
	SweepSome(s *crawl.Sweep, now time.Time, states []crawl.State, decide crawl.Decider) ([]crawl.Swept, error)
}

// RequestResult is what a sweep of requests did.
type RequestResult struct {
	Result[crawl.Swept]
	// ByRule counts the requests that each rule changed in this call, by the rule's index.
	ByRule map[int]int64
}

// Requests applies a plan to the requests of a crawl's current window. See [Run] for ctx and report.
func Requests(ctx context.Context, store Store, plan *Plan, report func(Progress)) (RequestResult, error) {
	target := &requestTarget{store: store, plan: plan, byRule: map[int]int64{}}
	result, err := Run(ctx, target, report)
	return RequestResult{result, target.byRule}, err
}

// requestTarget makes a crawl's requests a [Target].
type requestTarget struct {
	store   Store
	plan    *Plan
	sweep   *crawl.Sweep
	resumed bool
	byRule  map[int]int64
}

func (t *requestTarget) Begin(now time.Time) (_ Progress, err error) {
	if t.sweep, err = t.store.BeginSweep(now, t.plan); err != nil {
		return Progress{}, err
	}
	t.resumed = t.sweep.Cursor > t.sweep.First
	return t.progress(), nil
}

func (t *requestTarget) Step(now time.Time) (Progress, []crawl.Swept, error) {
	decide := func(r *crawl.Request) crawl.Decision { return t.plan.Decide(r, t.sweep.Started) }
	changed, err := t.store.SweepSome(t.sweep, now, t.plan.States, decide)
	for _, swept := range changed {
		for _, rule := range swept.Rules {
			t.byRule[rule]++
		}
	}
	return t.progress(), changed, err
}

func (t *requestTarget) progress() Progress {
	s := t.sweep
	return Progress{ID: s.ID, First: s.First, Cursor: s.Cursor, Last: s.Last, Changed: s.Changed, Resumed: t.resumed}
}
