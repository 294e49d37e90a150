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

// On returns the part of the action that would change r. A drop goes before a retry.
func (a Action) On(r *crawl.Request) (d crawl.Decision) {
	d.Drop = a.Drop && r.State != crawl.Dropped
	d.Retry = a.Retry && !a.Drop && (r.State != crawl.Pending || r.Attempts > 0)
	if a.Priority != nil && *a.Priority != r.Priority {
		d.Priority = a.Priority
	}
	return d
}

// Rule is an action for the requests that a selector selects.
type Rule struct {
	Selector
	Action
	// All says that a drop with no condition is meant.
	All bool
}

// Check says what is wrong with a rule, whose keys are written after a prefix such as "--".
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

// effectiveStates are those that the rule names or, if it names none, those that it can only be meant for.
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
