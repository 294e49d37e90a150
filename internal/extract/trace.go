package extract

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// Trace records which selectors were used on a page, and how often they matched.
type Trace struct {
	Uses []Use
	// ImpliedTbody says that the parser gave a table a tbody that is not in the page's source.
	ImpliedTbody bool
}

// Use counts how often one selector was tried, and how often it matched.
type Use struct {
	Selector       string
	Tried, Matched int
}

type traceKey struct{}

// WithTrace returns a context that makes [Open] record the use of selectors in trace.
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

var namesRow = regexp.MustCompile(`(?i)\b(table|tr)\b`)

// Hints says what may have kept selectors from matching.
func (t *Trace) Hints() (hints []string) {
	for _, use := range t.Uses {
		skipsTbody := namesRow.MatchString(use.Selector) && !strings.Contains(use.Selector, "tbody")
		if t.ImpliedTbody && use.Matched < use.Tried && skipsTbody {
			return append(hints, "The parser put a table's rows in a tbody that is not in the page's source, as a browser does. "+
				"So write table > tbody > tr or table tr, and in XPath table/tbody/tr or table//tr.")
		}
	}
	return hints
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
