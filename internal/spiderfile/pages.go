package spiderfile

import (
	"slices"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/suggest"
	"github.com/dogged-crawler/dogged/internal/units"
	"github.com/dogged-crawler/dogged/internal/yamltree"
)

func (r *reader) readPages(n ast.Node) {
	pairs := r.Pairs(n)
	for _, p := range pairs {
		r.labels = append(r.labels, p.Name)
	}
	if !slices.Contains(r.labels, crawl.StartLabel) {
		r.Report(n, "no page is labelled %q, which is where start URLs arrive; add one or rename one", crawl.StartLabel)
	}
	for _, p := range pairs {
		page := &page{}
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
			"items": func(n ast.Node) {
				for _, entry := range r.List(n) {
					page.items = append(page.items, r.readItem(entry))
				}
			},
		})
		r.pages[p.Name] = page
	}
}

// withSelector adds the two keys that give a selector.
func (r *reader) withSelector(selector **extract.Selector, known keys) keys {
	for name, compile := range map[string]func(string) (*extract.Selector, error){"css": extract.CSS, "xpath": extract.XPath} {
		known[name] = func(n ast.Node) {
			if *selector != nil {
				r.Report(n, "there is already a selector; give css or xpath, not both")
			}
			*selector = r.readSelector(n, compile)
		}
	}
	return known
}

func (r *reader) readSelector(n ast.Node, compile func(string) (*extract.Selector, error)) *extract.Selector {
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

func (r *reader) readFollow(n ast.Node, label string) follow {
	f := follow{label: label}
	r.readLinks(n, &f, "as", func(n ast.Node) { f.label = r.readLabel(n) })
	return f
}

func (r *reader) readLabel(n ast.Node) string {
	label, ok := r.Text(n)
	if ok && !slices.Contains(r.labels, label) {
		r.Report(n, "no page is labelled %q; %s", label, suggest.Hint(label, r.labels))
	}
	return label
}

func (r *reader) readDownload(n ast.Node) follow {
	f := follow{label: crawl.FileType, download: true}
	r.readLinks(n, &f, "type", func(n ast.Node) { f.label = r.readType(n) })
	r.spider.Types = append(r.spider.Types, crawl.ItemType{Name: f.label, Fields: crawl.FileFields})
	return f
}

func (r *reader) readType(n ast.Node) string {
	name, ok := r.Text(n)
	if ok && name == "" {
		r.Report(n, "the type is empty; name what the item is, such as product")
	}
	return name
}

// readLinks reads a rule that selects links, and has one more key to say what becomes of them.
func (r *reader) readLinks(n ast.Node, f *follow, key string, readKey func(ast.Node)) {
	if r.isShort(n) {
		f.selector = r.readSelector(n, extract.Compile)
		return
	}
	before := r.Mistakes()
	r.Read(n, r.withSelector(&f.selector, keys{
		key:        readKey,
		"attr":     func(n ast.Node) { f.attr, _ = r.Text(n) },
		"priority": func(n ast.Node) { f.priority = yamltree.Value(&r.Tree, n, units.ParseInt) },
	}))
	if f.selector == nil && r.Mistakes() == before {
		r.Report(n, "this rule does not say which links it is for; add css or xpath")
	}
}

func (r *reader) readItem(n ast.Node) item {
	var it item
	var key ast.Node
	var names []string
	r.Read(n, r.withSelector(&it.selector, keys{
		"type": func(n ast.Node) { it.kind = r.readType(n) },
		"key":  func(n ast.Node) { key = n },
		"fields": func(n ast.Node) {
			for _, p := range r.Pairs(n) {
				r.Check(p.Key, crawl.CheckField(p.Name))
				it.fields, names = append(it.fields, r.readField(p)), append(names, p.Name)
			}
		},
	}), "type", "fields")
	r.spider.Types = append(r.spider.Types, crawl.ItemType{Name: it.kind, Fields: names})
	for _, entry := range r.List(key) {
		name, ok := r.Text(entry)
		if i := slices.Index(names, name); i >= 0 {
			it.key, it.fields[i].required = append(it.key, i), true
		} else if ok && len(names) > 0 {
			r.Report(entry, "the key %q is not one of the item's fields; %s", name, suggest.Hint(name, names))
		}
	}
	return it
}

func (r *reader) readField(p yamltree.Pair) field {
	f := field{name: p.Name}
	if r.isShort(p.Value) {
		f.selector = r.readSelector(p.Value, extract.Compile)
		return f
	}
	r.Read(p.Value, r.withSelector(&f.selector, keys{
		"attr":     func(n ast.Node) { f.attr, _ = r.Text(n) },
		"required": func(n ast.Node) { f.required = yamltree.Value(&r.Tree, n, units.ParseBool) },
	}))
	return f
}
