package spiderfile

import "github.com/dogged-crawler/dogged/internal/extract"

// selectorGroups gathers the selectors of a page's rules, by how they are used.
type selectorGroups struct{ tags, whole, inner []*extract.Selector }

// skimPlan says what the page's rules will look for.
func (p *pageRules) skimPlan() *extract.Plan {
	var groups selectorGroups
	for _, c := range p.retryIf {
		groups.add(&groups.whole, c.present, c.missing)
	}
	for _, it := range p.items {
		groups.add(&groups.whole, it.selector)
		groups.addFields(it.fields, it.selector == nil)
	}
	for _, f := range p.follow {
		// The parser repeats a link that is left open, which only a count would notice.
		if f.link == nil && len(f.data) == 0 && (p.next == nil || !p.next.counted) {
			groups.add(&groups.tags, f.selector)
		} else {
			groups.add(&groups.whole, f.selector)
		}
		groups.addFields(append([]field{{selectors: []*extract.Selector{f.link}}}, f.data...), f.selector == nil)
	}
	groups.addFields(p.totals, true)
	if next := p.next; next != nil {
		groups.add(&groups.tags, next.link, next.while)
		for _, f := range []*field{next.cursor, next.total} {
			if f != nil {
				groups.addFields([]field{*f}, true)
			}
		}
	}
	return extract.NewPlan(groups.tags, groups.whole, groups.inner)
}

func (*selectorGroups) add(to *[]*extract.Selector, selectors ...*extract.Selector) {
	for _, s := range selectors {
		if s != nil {
			*to = append(*to, s)
		}
	}
}

func (g *selectorGroups) addFields(fields []field, onPage bool) {
	for _, f := range fields {
		if onPage {
			g.add(&g.whole, f.selectors...)
		} else {
			g.add(&g.inner, f.selectors...)
		}
		g.addFields(f.alternatives, onPage)
		g.addFields(f.fields, onPage && len(f.selectors) == 0)
	}
}
