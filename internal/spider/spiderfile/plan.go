package spiderfile

import "github.com/dogged-crawler/dogged/internal/extract"

// uses gathers the selectors of a page's rules, by how they are used.
type uses struct{ tags, whole, inner []*extract.Selector }

// planSkim says what the page's rules will look for.
func (p *page) planSkim() *extract.Plan {
	var u uses
	for _, s := range p.retryIf {
		u.add(&u.whole, s.present, s.missing)
	}
	for _, it := range p.items {
		u.add(&u.whole, it.selector)
		u.fields(it.fields, it.selector == nil)
	}
	for _, f := range p.follow {
		// The parser repeats a link that is left open, which only a count would notice.
		if f.link == nil && len(f.data) == 0 && (p.next == nil || !p.next.counted) {
			u.add(&u.tags, f.selector)
		} else {
			u.add(&u.whole, f.selector)
		}
		u.fields(append([]field{{selectors: []*extract.Selector{f.link}}}, f.data...), f.selector == nil)
	}
	u.fields(p.totals, true)
	if x := p.next; x != nil {
		u.add(&u.tags, x.link, x.while)
		for _, f := range []*field{x.cursor, x.total} {
			if f != nil {
				u.fields([]field{*f}, true)
			}
		}
	}
	return extract.NewPlan(u.tags, u.whole, u.inner)
}

func (*uses) add(to *[]*extract.Selector, selectors ...*extract.Selector) {
	for _, s := range selectors {
		if s != nil {
			*to = append(*to, s)
		}
	}
}

func (u *uses) fields(fields []field, onPage bool) {
	for _, f := range fields {
		if onPage {
			u.add(&u.whole, f.selectors...)
		} else {
			u.add(&u.inner, f.selectors...)
		}
		u.fields(f.choices, onPage)
		u.fields(f.fields, onPage && len(f.selectors) == 0)
	}
}
