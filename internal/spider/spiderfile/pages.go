package spiderfile

import (
	"slices"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/text/units"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
)

func (r *reader) readPages(n ast.Node) {
	r.spider.Render = map[string]*extract.Selector{}
	for _, p := range r.Pairs(n) {
		if p.Name == crawl.SitemapLabel {
			r.Report(p.Key, "the label %s is dogged's own; choose another", p.Name)
		}
		page := &pageRules{}
		var render bool
		var waitFor ast.Node
		r.Read(p.Value, keys{
			"follow": func(n ast.Node) {
				for _, entry := range r.List(n) {
					page.follow = append(page.follow, r.readFollow(entry, p.Name))
				}
			},
			"download": func(n ast.Node) {
				for _, entry := range r.List(n) {
					page.follow = append(page.follow, r.readDownload(entry))
				}
			},
			"next":     func(n ast.Node) { page.next = r.readNext(n) },
			"retry_if": func(n ast.Node) { page.retryIf = r.readConditions(n, nil) },
			"render":   func(n ast.Node) { render = r.readBool(n) },
			"wait_for": func(n ast.Node) { waitFor = n },
			"items": func(n ast.Node) {
				for _, entry := range r.List(n) {
					page.items = append(page.items, r.readItem(entry))
				}
			},
		})
		r.pages[p.Name] = page
		if render {
			r.spider.Render[p.Name] = r.readWaitFor(waitFor)
		} else if waitFor != nil {
			r.Report(waitFor, "only a page that is rendered can be waited for; add render: true")
		}
		if page.next != nil && page.next.counted && len(page.items)+len(page.follow) == 0 {
			r.Report(p.Key, "paging by offset or page ends at a page that gives nothing; add items or follow")
		}
	}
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
