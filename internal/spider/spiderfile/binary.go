package spiderfile

import "slices"

// withoutBody returns the rules that need only a page's URL, header and data. They are all that is applied to an
// image, an archive or the like. complete reports whether no rule for items or links was left out.
func (p *pageRules) withoutBody() (_ *pageRules, complete bool) {
	rules := &pageRules{
		retryIf: p.retryIf, // firstMatch passes over those that need the body
		items: slices.DeleteFunc(slices.Clone(p.items), func(it itemRule) bool {
			return it.selector != nil || it.fetched != "" || it.pairs != nil || anyNeedsBody(it.fields)
		}),
		follow: slices.DeleteFunc(slices.Clone(p.follow), func(f followRule) bool {
			return f.selector != nil || f.fetched != "" || anyNeedsBody(f.data)
		}),
		totals: slices.DeleteFunc(slices.Clone(p.totals), field.needsBody),
	}
	complete = len(rules.items) == len(p.items) && len(rules.follow) == len(p.follow)
	// Paging by a counter ends at a page that gives nothing, as this one does if its rules were left out.
	if next := p.next; next != nil && !next.needsBody() && (complete || !next.counted) {
		rules.next = next
	}
	return rules, complete && rules.next == p.next
}

func anyNeedsBody(fields []field) bool { return slices.ContainsFunc(fields, field.needsBody) }

// needsBody reports whether a field that is looked up in the whole page reads the page's body.
func (f field) needsBody() bool {
	switch {
	case len(f.alternatives) > 0:
		return anyNeedsBody(f.alternatives)
	case len(f.selectors) > 0 || f.fetched != "":
		return true
	case f.template.Exists() || f.header != "" || f.pageURL || f.status || f.failure:
		return false
	}
	return f.fields == nil || anyNeedsBody(f.fields)
}

func (p *pagination) needsBody() bool {
	return p.link != nil || p.submit != nil || p.while != nil ||
		p.cursor != nil && p.cursor.needsBody() || p.total != nil && p.total.needsBody()
}

func (c *condition) needsBody() bool { return c.present != nil || c.missing != nil || c.text != "" }
