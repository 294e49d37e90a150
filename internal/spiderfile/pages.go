package spiderfile

import (
	"slices"

	"github.com/goccy/go-yaml/ast"
	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/runner"
	"github.com/dogged-crawler/dogged/internal/suggest"
	"github.com/dogged-crawler/dogged/internal/units"
	"github.com/dogged-crawler/dogged/internal/yamltree"
)

func (r *reader) readPages(n ast.Node) {
	r.spider.Render = map[string]*extract.Selector{}
	for _, p := range r.Pairs(n) {
		if p.Name == crawl.SitemapLabel {
			r.Report(p.Key, "the label %s is dogged's own; choose another", p.Name)
		}
		page := &page{}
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
			"retry_if": func(n ast.Node) { page.retryIf = r.readSigns(n, nil) },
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
	r.Check(n, runner.CheckWaitFor(selector))
	return selector
}

func (r *reader) readBool(n ast.Node) bool { return yamltree.Value(&r.Tree, n, units.ParseBool) }

func (r *reader) readInt(n ast.Node) int { return yamltree.Value(&r.Tree, n, units.ParseInt) }

type compiler = func(string) (*extract.Selector, error)

var compilers = map[string]compiler{"css": extract.CSS, "xpath": extract.XPath, "json": extract.JSONPath, "jsonld": extract.JSONLD}

// withSelector adds the keys that give a selector.
func (r *reader) withSelector(selector **extract.Selector, known keys) keys {
	for name, compile := range compilers {
		known[name] = func(n ast.Node) {
			if *selector != nil {
				r.Report(n, "there is already a selector; give one of css, xpath, json and jsonld")
			}
			*selector = r.readSelector(n, compile)
		}
	}
	return known
}

// inside returns how to read a plain selector inside the matches of another: within JSON, it is a path.
func inside(outer *extract.Selector, otherwise compiler) compiler {
	switch {
	case outer == nil:
		return otherwise
	case outer.IsJSON():
		return extract.JSONPath
	}
	return extract.Compile
}

func (r *reader) readSelector(n ast.Node, compile compiler) *extract.Selector {
	source, ok := r.Text(n)
	if !ok {
		return nil
	}
	selector, err := compile(source)
	r.Check(n, err)
	return selector
}

// isShort reports whether a rule is written as its selector alone.
func (r *reader) isShort(n ast.Node) bool {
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

func (r *reader) readType(n ast.Node) string {
	name, ok := r.Text(n)
	if ok && name == "" {
		r.Report(n, "the type is empty; name what the item is, such as product")
	}
	return name
}

func (r *reader) readItem(n ast.Node) item {
	var it item
	var key, fields ast.Node
	r.Read(n, r.withSelector(&it.selector, keys{
		"type":   func(n ast.Node) { it.kind = r.readType(n) },
		"key":    func(n ast.Node) { key = n },
		"fields": func(n ast.Node) { fields = n },
	}), "type", "fields")
	var names []string
	for _, p := range r.Pairs(fields) {
		r.Check(p.Key, crawl.CheckField(p.Name))
		names = append(names, p.Name)
	}
	it.fields = r.readFields(fields, inside(it.selector, extract.Compile))
	r.spider.Types = append(r.spider.Types, crawl.ItemType{Name: it.kind, Fields: names})
	for _, entry := range r.List(key) {
		name, ok := r.Text(entry)
		if i := slices.Index(names, name); i >= 0 && i < len(it.fields) {
			it.key, it.fields[i].required = append(it.key, gjson.Escape(name)), true
		} else if ok && len(names) > 0 {
			r.Report(entry, "the key %q is not one of the item's fields; %s", name, suggest.Hint(name, names))
		}
	}
	return it
}
