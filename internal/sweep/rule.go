package sweep

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Action is what to do to a request.
type Action struct {
	Drop     bool
	Retry    bool
	Priority *int
}

// DecisionFor returns the decision for r, without the parts of the action that would change nothing. For example, a request
// that is already dropped is not dropped again. If both Drop and Retry are set, Drop wins.
func (a Action) DecisionFor(r *crawl.Request) (d crawl.Decision) {
	d.Drop = a.Drop && r.State != crawl.Dropped
	d.Retry = a.Retry && !a.Drop && (r.State != crawl.Pending || r.Attempts > 0)
	if a.Priority != nil && *a.Priority != r.Priority {
		d.Priority = a.Priority
	}
	return d
}

// Rule applies an action to the requests that a selector matches.
type Rule struct {
	Selector
	Action
	// All confirms that the user really means to drop every pending request.
	All bool
}

// Check returns an error if the rule is contradictory, does nothing, or would drop everything by accident. The message
// writes prefix before each key: "--" for flags, and "" for a rules file.
func (r *Rule) Check(prefix string) error {
	var problem string
	switch {
	case r.Drop && r.Retry:
		problem = "give ~drop or ~retry, not both"
	case !r.Drop && !r.Retry && r.Priority == nil:
		problem = "say what to do, with ~drop, ~retry or ~priority"
	case r.Drop && !r.All && (len(r.clauses) == 0 || len(r.clauses) == 1 && slices.Contains(r.States(), crawl.Pending)):
		problem = "this would drop every pending request; add a filter, or ~all if you mean it"
	case slices.Contains(r.States(), crawl.InFlight):
		problem = "a sweep never touches a request in flight; leave in_flight out of ~state"
	default:
		return nil
	}
	return errors.New(strings.ReplaceAll(problem, "~", prefix))
}

// effectiveStates returns the states that the rule applies to. If the rule names no state, the default follows from its
// purpose: dropped to undo a sweep, failed for any other retry or for a failure category, and otherwise pending.
func (r *Rule) effectiveStates() []crawl.State {
	switch named := r.States(); {
	case len(named) > 0:
		return named
	case r.Retry && len(r.Values("sweep")) > 0:
		return []crawl.State{crawl.Dropped}
	case r.Retry || len(r.Values("category")) > 0:
		return []crawl.State{crawl.Failed}
	}
	return []crawl.State{crawl.Pending}
}

// String returns the rule as command-line flags. The result is stored in [Plan.Definition], so its format must stay stable.
func (r *Rule) String() string {
	words := r.flags()
	switch {
	case r.Drop:
		words = append(words, "--drop")
	case r.Retry:
		words = append(words, "--retry")
	}
	if r.Priority != nil {
		words = append(words, "--priority", strconv.Itoa(*r.Priority))
	}
	return strings.Join(words, " ")
}
