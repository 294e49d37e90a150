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
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
)

// pageReader reads the rules of pages, and collects the types of item that they give.
type pageReader struct {
	fieldReader
	labels []string // of all pages in the file, including those not read yet
	types  []crawl.ItemType
	// hasDynamicFields means that some item takes the names of its fields from a table or from labels.
	hasDynamicFields bool
}

// readPage reads an entry of the pages section.
func (r *pageReader) readPage(p yamltree.Pair) *pageRules {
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
				page.accepts = append(page.accepts, status)
			}
		},
		"failed": func(n ast.Node) {
			page.failed = &pageRules{}
			r.Read(n, r.withRules(page.failed, p.Name, keys{}))
		},
	}))
	allSteps := r.readSteps(steps, r.readTemplate)
	for _, step := range allSteps {
		if step.Action == browser.Screenshot {
			r.types = append(r.types, crawl.ItemType{Name: crawl.ScreenshotType, Fields: crawl.FileFields})
		}
	}
	switch {
	case render:
		page.render = &browser.Page{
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
	return page
}

// withRules adds to known the keys of the rules that make links and items.
func (r *pageReader) withRules(page *pageRules, label string, known keys) keys {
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

// rowSelectors returns the selectors of the elements that the rules turn into items and links.
func (p *pageRules) rowSelectors() (all []*extract.Selector) {
	for _, it := range p.items {
		all = append(all, it.selector)
	}
	for _, f := range p.follow {
		all = append(all, f.selector)
	}
	return slices.DeleteFunc(all, func(s *extract.Selector) bool { return s == nil || s.IsJSON() })
}

func (r *pageReader) readWaitFor(n ast.Node) *extract.Selector {
	if n == nil {
		return nil
	}
	selector := r.readSelector(n, extract.Compile)
	r.Check(n, spider.CheckWaitFor(selector))
	return selector
}

func (r *pageReader) readLabel(n ast.Node) string {
	label, ok := r.Text(n)
	if ok && !slices.Contains(r.labels, label) {
		r.Report(n, "no page is labelled %q; %s", label, suggest.Hint(label, r.labels))
	}
	return label
}
