package spiderfile

import (
	"slices"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

func (r *pageReader) readType(n ast.Node) string {
	name, ok := r.Text(n)
	if ok && name == "" {
		r.Report(n, "the type is empty; name what the item is, such as product")
	}
	return name
}

func (r *pageReader) readItem(n ast.Node) itemRule {
	var it itemRule
	var key, fields, table, skipIf ast.Node
	problemsBefore := r.ProblemCount()
	r.Read(n, r.withSelector(&it.selector, keys{
		"type":    func(n ast.Node) { it.itemType = r.readType(n) },
		"key":     func(n ast.Node) { key = n },
		"fields":  func(n ast.Node) { fields = n },
		"table":   func(n ast.Node) { table = n },
		"pairs":   func(n ast.Node) { it.pairs = r.readSelector(n, extract.Compile) },
		"fetched": r.readFetched(&it.fetched),
		"skip_if": func(n ast.Node) { skipIf = n },
	}), "type")
	switch {
	case r.ProblemCount() > problemsBefore:
	case table != nil && (it.selector != nil || it.fetched != ""):
		r.Report(table, "table takes the place of css, xpath, json and fetched; give only one")
	case fields == nil && table == nil && it.pairs == nil:
		r.Report(n, `"fields" is missing; add it, or table or pairs`)
	}
	if table != nil {
		it.selector, it.isTable = r.readSelector(table, extract.Compile), true
	}
	var names []string
	for _, p := range r.Pairs(fields) {
		r.Check(p.Key, crawl.CheckField(p.Name))
		names = append(names, p.Name)
	}
	compileBare := r.compilerFor(n, it.selector, it.fetched)
	if fields != nil {
		r.inTable = it.isTable
		it.fields = r.readFields(fields, compileBare)
		r.inTable = false
	}
	isDynamic := fields == nil || it.pairs != nil
	r.types = append(r.types, crawl.ItemType{Name: it.itemType, Fields: names})
	r.hasDynamicFields = r.hasDynamicFields || isDynamic
	readName := func(n ast.Node, role string) string {
		name, ok := r.Text(n)
		if ok && len(names) > 0 && !isDynamic && !slices.Contains(names, name) {
			r.Report(n, "%s %q is not one of the item's fields; %s", role, name, suggest.Hint(name, names))
		}
		return name
	}
	for _, entry := range r.List(key) {
		it.key = append(it.key, readName(entry, "the key"))
		if i := slices.Index(names, it.key[len(it.key)-1]); i >= 0 && i < len(it.fields) {
			it.fields[i].required = true
		}
	}
	for _, entry := range r.List(skipIf) {
		condition := r.readSkipCondition(entry, compileBare, func(n ast.Node) string { return readName(n, "the name") })
		it.skipIf = append(it.skipIf, condition)
	}
	return it
}

func (r *pageReader) readSkipCondition(n ast.Node, compileBare compiler, readName func(ast.Node) string) (c skipCondition) {
	if r.isShorthand(n) {
		c.selector = r.readSelector(n, compileBare)
		return c
	}
	var empty string
	problemsBefore := r.ProblemCount()
	r.Read(n, keys{
		"empty": func(n ast.Node) { empty = readName(n) },
		"field": func(n ast.Node) { c.field = readName(n) },
		"regex": r.regexInto(&c.regex),
	})
	if r.ProblemCount() == problemsBefore && ((empty == "") == (c.field == "") || (c.field == "") != (c.regex == nil)) {
		r.Report(n, "write a selector, {empty: FIELD}, or {field: FIELD, regex: EXPRESSION}")
	}
	c.field += empty
	return c
}

// compilerFor returns the compiler for the bare selectors inside a rule's matches.
func (r *pageReader) compilerFor(rule ast.Node, selector *extract.Selector, fetched string) compiler {
	if fetched == "" {
		return compilerWithin(selector, extract.Compile)
	} else if selector != nil && !selector.IsJSON() {
		r.Report(rule, "what a page has fetched is JSON; select from it with json")
	}
	return extract.JSONPath
}
