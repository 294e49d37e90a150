package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Plan describes a sweep of requests.
type Plan struct {
	// Definition identifies the sweep. The same command gives the same definition, and so resumes an interrupted sweep.
	Definition string
	// Reason is the user's explanation, which is recorded with the sweep.
	Reason string
	// DryRun counts the requests that would change, and changes nothing.
	DryRun bool
	// Once means that the plan is not carried out again if a sweep with the same definition has already ended.
	Once bool
	// Only, unless 0, is the ID of the one request that the sweep looks at.
	Only int64
	// States limits the sweep to requests in these states.
	States []crawl.State
	// Decide chooses what to do to a request. Ages are measured at began, the time at which the sweep first started, so
	// that a resumed sweep selects the same requests.
	Decide func(r *crawl.Request, began time.Time) crawl.Decision
}

// NewPlan returns a plan that applies the rules in order, in a single pass over the requests. Each rule sees a request as
// the earlier rules have left it. For example, one rule can retry the failed requests, and the next can raise the priority
// of all pending requests, including those just retried.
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
			if d := rule.DecisionFor(r); d.HasEffect() {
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

// OnlyRequest limits the plan to the request with an ID.
func (p *Plan) OnlyRequest(id int64) {
	p.Definition, p.Only = p.Definition+fmt.Sprintf("; only request %d", id), id
}

// AsPreviewed limits the plan to the requests that it would have changed at the time when a user saw them. A request that has
// arrived or changed since then is left alone, and the plan is carried out only once.
func (p *Plan) AsPreviewed(at time.Time) {
	decide := p.Decide
	p.Definition, p.Once = p.Definition+previewMark+at.UTC().Format(time.RFC3339Nano), true
	p.Decide = func(r *crawl.Request, _ time.Time) crawl.Decision {
		if r.Updated.After(at) {
			return crawl.Decision{}
		}
		return decide(r, at)
	}
}

// WithoutPreview returns a definition without what [Plan.AsPreviewed] has added to it.
func WithoutPreview(definition string) string {
	rules, _, _ := strings.Cut(definition, previewMark)
	return rules
}

// previewMark starts a shell's comment, so that a definition can still be used as flags.
const previewMark = " # as previewed at "

// applyDecision returns a copy of r with the changes that the store will make for d, for the later rules to match against.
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
