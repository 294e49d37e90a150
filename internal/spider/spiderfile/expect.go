package spiderfile

import (
	"cmp"
	"slices"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
)

func (r *spiderReader) readExpect(n ast.Node) {
	e := &r.spider.Expect
	r.Read(n, keys{
		"max_failed": func(n ast.Node) { e.MaxFailed = cmp.Or(r.readShare(n), options.Zero) },
		"items": func(n ast.Node) {
			e.Items = map[string]spider.ItemExpectations{}
			for _, p := range r.Pairs(n) {
				e.Items[p.Name] = r.readItemExpect(p)
			}
		},
	})
}

func (r *spiderReader) readItemExpect(p yamltree.Pair) (e spider.ItemExpectations) {
	var types, fields []string
	for _, t := range r.types {
		types = append(types, t.Name)
		if t.Name == p.Name {
			fields = append(fields, t.Fields...)
		}
	}
	if !slices.Contains(types, p.Name) {
		r.Report(p.Key, "no item has the type %q; %s", p.Name, suggest.Hint(p.Name, types))
		return e
	}
	r.Read(p.Value, keys{
		"min":      func(n ast.Node) { e.Min = r.readInt(n) },
		"max_drop": func(n ast.Node) { e.MaxDrop = cmp.Or(r.readShare(n), options.Zero) },
		"total":    func(n ast.Node) { e.Total = true; r.readTotal(n, p.Name) },
		"min_fill": func(n ast.Node) {
			e.MinFill = map[string]float64{}
			for _, p := range r.Pairs(n) {
				e.MinFill[p.Name] = r.readShare(p.Value)
				if !slices.Contains(fields, p.Name) && !r.hasDynamicFields {
					r.Report(p.Key, "the item has no field %q; %s", p.Name, suggest.Hint(p.Name, fields))
				}
			}
		},
	})
	return e
}

// readTotal reads the field that holds the site's total for a type of item, and adds it to the rules of its page.
func (r *spiderReader) readTotal(n ast.Node, itemType string) {
	label, problemsBefore := crawl.StartLabel, r.ProblemCount()
	f := r.readField(itemType, n, extract.Compile, keys{"page": func(n ast.Node) { label = r.readLabel(n) }})
	if len(f.selectors)+len(f.alternatives) == 0 && f.header == "" && r.ProblemCount() == problemsBefore {
		r.Report(n, "this does not say where the total stands; add css, xpath or json")
	}
	if page := r.pages[label]; page != nil {
		page.totals = append(page.totals, f.asTotal())
	}
}
