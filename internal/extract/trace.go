package extract

import (
	"context"
	"slices"
)

// Trace records how the selectors fared on a page.
type Trace struct{ Uses []Use }

// Use is one selector's record.
type Use struct {
	Selector       string
	Tried, Matched int
}

type traceKey struct{}

// WithTrace has the document that a handler opens with the context fill in a trace.
func WithTrace(ctx context.Context, trace *Trace) context.Context {
	return context.WithValue(ctx, traceKey{}, trace)
}

// Unmatched returns the selectors that never matched, in the order of their first use.
func (t *Trace) Unmatched() []string {
	all := []string{}
	for _, use := range t.Uses {
		if use.Matched == 0 {
			all = append(all, use.Selector)
		}
	}
	return all
}

func (n Node) recordUse(s *Selector, matched bool) {
	if n.doc == nil || n.doc.trace == nil {
		return
	}
	t := n.doc.trace
	i := slices.IndexFunc(t.Uses, func(u Use) bool { return u.Selector == s.source })
	if i < 0 {
		i = len(t.Uses)
		t.Uses = append(t.Uses, Use{Selector: s.source})
	}
	t.Uses[i].Tried++
	if matched {
		t.Uses[i].Matched++
	}
}
