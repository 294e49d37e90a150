package sweep

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// NewPlan returns the plan that applies rules in order. It takes one pass: each
// request goes through all the rules, and each rule sees what those before it made of it.
func NewPlan(rules []*Rule) *Plan {
	plan := &Plan{}
	var definitions []string
	states := make([][]crawl.State, len(rules))
	for i, rule := range rules {
		states[i] = rule.effectiveStates()
		definitions = append(definitions, rule.String())
		plan.States = append(plan.States, states[i]...)
	}
	plan.Definition = strings.Join(definitions, "; ")
	plan.Decide = func(stored *crawl.Request, began time.Time) (total crawl.Decision) {
		r := stored
		for i, rule := range rules {
			if !slices.Contains(states[i], r.State) || !rule.Match(r, began) {
				continue
			}
			if d := rule.On(r); d.Acts() {
				total.Rules = append(total.Rules, i)
				if d.Drop || d.Retry {
					total.Drop, total.Retry = d.Drop, d.Retry
				}
				total.Priority = cmp.Or(d.Priority, total.Priority)
				if i < len(rules)-1 {
					r = applyDecision(*r, d, began)
				}
			}
		}
		return total
	}
	return plan
}

// applyDecision returns r as a decision leaves it.
func applyDecision(r crawl.Request, d crawl.Decision, now time.Time) *crawl.Request {
	if d.Drop || d.Retry {
		r.State, r.Category, r.Sweep, r.Updated = crawl.Dropped, "", 0, now
	}
	if d.Retry {
		r.State, r.Attempts, r.Hop = crawl.Pending, 0, nil
	}
	if d.Priority != nil {
		r.Priority = *d.Priority
	}
	return &r
}

// Plan is what to sweep.
type Plan struct {
	// Definition is the same for the same command, which thereby continues a sweep that was cut short.
	Definition string
	Reason     string
	Dry        bool
	States     []crawl.State
	// Decide is given the time at which the sweep first began, to count ages from.
	Decide func(r *crawl.Request, began time.Time) crawl.Decision
}
