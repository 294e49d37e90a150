package spiderfile

import "github.com/dogged-crawler/dogged/internal/extract"

// selectorGroups sorts the selectors of a page's rules into the three lists that [extract.NewPlan] takes.
type selectorGroups struct{ tags, whole, inner []*extract.Selector }

// skimPlan returns a plan for parsing only the parts of a page that the rules use, or nil if all of it must be parsed.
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
		// A full parse duplicates an <a> that is never closed, and a skim of tags does not. That matters only if the matches
		// are counted, or if the rule reads more than their attributes.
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

// addFields adds the selectors of fields. onPage says that the fields are looked up in the whole page, and not inside a
// match.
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
