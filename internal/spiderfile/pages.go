package spiderfile

import (
	"slices"
	"strconv"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/suggest"
	"github.com/dogged-crawler/dogged/internal/units"
)

func (r *reader) readPages(n ast.Node) {
	pairs := r.pairs(n)
	for _, p := range pairs {
		r.labels = append(r.labels, p.name)
	}
	if !slices.Contains(r.labels, crawl.StartLabel) {
		r.report(n, "no page is labelled %q, which is where start URLs arrive; add one or rename one", crawl.StartLabel)
	}
	for _, p := range pairs {
		page := &page{}
		r.read(p.value, keys{
			"follow": func(n ast.Node) {
				for _, entry := range r.list(n) {
					page.follow = append(page.follow, r.readFollow(entry, p.name))
				}
			},
			"download": func(n ast.Node) {
				for _, entry := range r.list(n) {
					page.follow = append(page.follow, r.readDownload(entry))
				}
			},
			"items": func(n ast.Node) {
				for _, entry := range r.list(n) {
					page.items = append(page.items, r.readItem(entry))
				}
			},
		})
		r.pages[p.name] = page
	}
}

// withSelector adds the two keys that give a selector.
func (r *reader) withSelector(selector **extract.Selector, known keys) keys {
	for name, compile := range map[string]func(string) (*extract.Selector, error){"css": extract.CSS, "xpath": extract.XPath} {
		known[name] = func(n ast.Node) {
			if *selector != nil {
				r.report(n, "there is already a selector; give css or xpath, not both")
			}
			*selector = r.readSelector(n, compile)
		}
	}
	return known
}

func (r *reader) readSelector(n ast.Node, compile func(string) (*extract.Selector, error)) *extract.Selector {
	source, ok := r.text(n)
	if !ok {
		return nil
	}
	selector, err := compile(source)
	r.check(n, err)
	return selector
}

// isShort reports whether a rule is written as its selector alone.
func (r *reader) isShort(n ast.Node) bool {
	_, isMapping := r.resolve(n).(*ast.MappingNode)
	return !isMapping
}

func (r *reader) readFollow(n ast.Node, label string) follow {
	f := follow{label: label}
	r.readLinks(n, &f, "as", func(n ast.Node) {
		var ok bool
		if f.label, ok = r.text(n); ok && !slices.Contains(r.labels, f.label) {
			r.report(n, "no page is labelled %q; %s", f.label, suggest.Hint(f.label, r.labels))
		}
	})
	return f
}

func (r *reader) readDownload(n ast.Node) follow {
	f := follow{label: crawl.FileType, download: true}
	r.readLinks(n, &f, "type", func(n ast.Node) { f.label = r.readType(n) })
	r.spider.Types = append(r.spider.Types, crawl.ItemType{Name: f.label, Fields: crawl.FileFields})
	return f
}

func (r *reader) readType(n ast.Node) string {
	name, ok := r.text(n)
	if ok && name == "" {
		r.report(n, "the type is empty; name what the item is, such as product")
	}
	return name
}

// readLinks reads a rule that selects links, and has one more key to say what becomes of them.
func (r *reader) readLinks(n ast.Node, f *follow, key string, readKey func(ast.Node)) {
	if r.isShort(n) {
		f.selector = r.readSelector(n, extract.Compile)
		return
	}
	before := len(r.mistakes)
	r.read(n, r.withSelector(&f.selector, keys{
		key:    readKey,
		"attr": func(n ast.Node) { f.attr, _ = r.text(n) },
		"priority": func(n ast.Node) {
			text, ok := r.text(n)
			priority, err := strconv.ParseInt(text, 10, 32)
			if f.priority = int(priority); ok && err != nil {
				r.report(n, "priority: want a whole number, such as 10 or -1")
			}
		},
	}))
	if f.selector == nil && len(r.mistakes) == before {
		r.report(n, "this rule does not say which links it is for; add css or xpath")
	}
}

func (r *reader) readItem(n ast.Node) item {
	var it item
	var key ast.Node
	var names []string
	r.read(n, r.withSelector(&it.selector, keys{
		"type": func(n ast.Node) { it.kind = r.readType(n) },
		"key":  func(n ast.Node) { key = n },
		"fields": func(n ast.Node) {
			for _, p := range r.pairs(n) {
				r.check(p.key, crawl.CheckField(p.name))
				it.fields, names = append(it.fields, r.readField(p)), append(names, p.name)
			}
		},
	}), "type", "fields")
	r.spider.Types = append(r.spider.Types, crawl.ItemType{Name: it.kind, Fields: names})
	for _, entry := range r.list(key) {
		name, ok := r.text(entry)
		if i := slices.Index(names, name); i >= 0 {
			it.key, it.fields[i].required = append(it.key, i), true
		} else if ok && len(names) > 0 {
			r.report(entry, "the key %q is not one of the item's fields; %s", name, suggest.Hint(name, names))
		}
	}
	return it
}

func (r *reader) readField(p pair) field {
	f := field{name: p.name}
	if r.isShort(p.value) {
		f.selector = r.readSelector(p.value, extract.Compile)
		return f
	}
	r.read(p.value, r.withSelector(&f.selector, keys{
		"attr": func(n ast.Node) { f.attr, _ = r.text(n) },
		"required": func(n ast.Node) {
			if text, ok := r.text(n); ok {
				var err error
				f.required, err = units.ParseBool(text)
				r.check(n, err)
			}
		},
	}))
	return f
}
