package spiderfile

import (
	"cmp"
	"slices"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch/browser"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/text/units"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
)

func (r *reader) readPages(n ast.Node) {
	s := &r.spider
	s.Render, s.Accepts, s.HandlesFailure = map[string]*browser.Page{}, map[string][]int{}, map[string]bool{}
	for _, p := range r.Pairs(n) {
		if p.Name == crawl.SitemapLabel {
			r.Report(p.Key, "the label %s is dogged's own; choose another", p.Name)
		}
		page := &pageRules{}
		var render bool
		var waitFor, steps ast.Node
		r.fetchedAt = nil
		r.Read(p.Value, r.withRules(page, p.Name, keys{
			"next":     func(n ast.Node) { page.next = r.readNext(n) },
			"retry_if": func(n ast.Node) { page.retryIf = r.readConditions(n, nil) },
			"render":   func(n ast.Node) { render = r.readBool(n) },
			"wait_for": func(n ast.Node) { waitFor = n },
			"steps":    func(n ast.Node) { steps = n },
			"accept": func(n ast.Node) {
				for _, entry := range r.List(n) {
					status := r.readInt(entry)
					r.Check(entry, spider.CheckAccepted(status))
					s.Accepts[p.Name] = append(s.Accepts[p.Name], status)
				}
			},
			"failed": func(n ast.Node) {
				page.failed, s.HandlesFailure[p.Name] = &pageRules{}, true
				r.Read(n, r.withRules(page.failed, p.Name, keys{}))
			},
		}))
		r.pages[p.Name] = page
		allSteps := r.readSteps(steps, r.readTemplate)
		switch {
		case render:
			s.Render[p.Name] = &browser.Page{
				WaitFor: r.readWaitFor(waitFor), Steps: allSteps, Rows: page.rowSelectors(), KeepsJSON: r.fetchedAt != nil,
			}
		case waitFor != nil:
			r.Report(waitFor, "only a page that is rendered can be waited for; add render: true")
		case steps != nil || r.fetchedAt != nil:
			r.Report(cmp.Or(steps, r.fetchedAt), "this needs a browser; add render: true")
		}
		if page.next != nil && page.next.endsAtRepeat() && len(page.items)+len(page.follow) == 0 {
			r.Report(p.Key, "paging by offset, page or submit ends at a page that gives nothing new; add items or follow")
		}
	}
}

// withRules adds to known the keys of the rules that make links and items.
func (r *reader) withRules(page *pageRules, label string, known keys) keys {
	each := func(read func(ast.Node)) func(ast.Node) {
		return func(n ast.Node) {
			for _, entry := range r.List(n) {
				read(entry)
			}
		}
	}
	known["follow"] = each(func(n ast.Node) { page.follow = append(page.follow, r.readFollow(n, label)) })
	known["download"] = each(func(n ast.Node) { page.follow = append(page.follow, r.readDownload(n)) })
	known["items"] = each(func(n ast.Node) { page.items = append(page.items, r.readItem(n)) })
	return known
}

// rowSelectors returns the selectors of the elements that the rules make something of.
func (p *pageRules) rowSelectors() (all []*extract.Selector) {
	for _, it := range p.items {
		all = append(all, it.selector)
	}
	for _, f := range p.follow {
		all = append(all, f.selector)
	}
	return slices.DeleteFunc(all, func(s *extract.Selector) bool { return s == nil || s.IsJSON() })
}

func (r *reader) readWaitFor(n ast.Node) *extract.Selector {
	if n == nil {
		return nil
	}
	selector := r.readSelector(n, extract.Compile)
	r.Check(n, spider.CheckWaitFor(selector))
	return selector
}

func (r *reader) readBool(n ast.Node) bool { return yamltree.Value(&r.Tree, n, units.ParseBool) }

func (r *reader) readInt(n ast.Node) int { return yamltree.Value(&r.Tree, n, units.ParseInt) }

// isShorthand reports whether n is anything but a mapping, as in "follow: a.next" for "follow: {css: a.next}".
func (r *reader) isShorthand(n ast.Node) bool {
	_, isMapping := r.Resolve(n).(*ast.MappingNode)
	return !isMapping
}

func (r *reader) readLabel(n ast.Node) string {
	label, ok := r.Text(n)
	if ok && !slices.Contains(r.labels, label) {
		r.Report(n, "no page is labelled %q; %s", label, suggest.Hint(label, r.labels))
	}
	return label
}
