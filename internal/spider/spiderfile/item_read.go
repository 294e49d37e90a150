package spiderfile

import (
	"slices"

	"github.com/goccy/go-yaml/ast"
	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

func (r *reader) readType(n ast.Node) string {
	name, ok := r.Text(n)
	if ok && name == "" {
		r.Report(n, "the type is empty; name what the item is, such as product")
	}
	return name
}

func (r *reader) readItem(n ast.Node) itemRule {
	var it itemRule
	var key, fields ast.Node
	r.Read(n, r.withSelector(&it.selector, keys{
		"type":   func(n ast.Node) { it.itemType = r.readType(n) },
		"key":    func(n ast.Node) { key = n },
		"fields": func(n ast.Node) { fields = n },
	}), "type", "fields")
	var names []string
	for _, p := range r.Pairs(fields) {
		r.Check(p.Key, crawl.CheckField(p.Name))
		names = append(names, p.Name)
	}
	it.fields = r.readFields(fields, compilerWithin(it.selector, extract.Compile))
	r.spider.Types = append(r.spider.Types, crawl.ItemType{Name: it.itemType, Fields: names})
	for _, entry := range r.List(key) {
		name, ok := r.Text(entry)
		if i := slices.Index(names, name); i >= 0 && i < len(it.fields) {
			it.key = append(it.key, gjson.Escape(name))
			it.fields[i].required = true
		} else if ok && len(names) > 0 {
			r.Report(entry, "the key %q is not one of the item's fields; %s", name, suggest.Hint(name, names))
		}
	}
	return it
}
