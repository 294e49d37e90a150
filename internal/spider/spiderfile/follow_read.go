package spiderfile

import (
	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/spider/template"
)

func (r *pageReader) readFollow(n ast.Node, label string) followRule {
	f := followRule{request: template.Request{Label: label}}
	r.readLinkRule(n, &f, "as", func(n ast.Node) { f.request.Label = r.readLabel(n) })
	return f
}

func (r *pageReader) readDownload(n ast.Node) followRule {
	f := followRule{request: template.Request{Label: crawl.FileType, Download: true}}
	r.readLinkRule(n, &f, "type", func(n ast.Node) { f.request.Label = r.readType(n) })
	r.types = append(r.types, crawl.ItemType{Name: f.request.Label, Fields: crawl.FileFields})
	return f
}

// readLinkRule reads a follow or download rule. They differ in one key (as or type), which readKey reads.
func (r *pageReader) readLinkRule(n ast.Node, f *followRule, key string, readKey func(ast.Node)) {
	if r.isShorthand(n) {
		f.selector = r.readSelector(n, extract.Compile)
		return
	}
	var link, data, submit, keyAt ast.Node
	problemsBefore := r.ProblemCount()
	r.Read(n, r.withSelector(&f.selector, r.withRequest(&f.request, &f.filter, &keyAt, keys{
		key:       readKey,
		"attr":    func(n ast.Node) { f.attr, _ = r.Text(n) },
		"link":    func(n ast.Node) { link = n },
		"data":    func(n ast.Node) { data = n },
		"fetched": r.readFetched(&f.fetched),
		"submit":  func(n ast.Node) { submit = n },
		"fill":    func(n ast.Node) { f.fill = r.readFormValues(n) },
	})))
	hasFilter := len(f.filter.Match)+len(f.filter.Exclude) > 0
	if t := f.request; submit != nil {
		if f.selector != nil || link != nil || t.URL+t.Method+f.attr+f.fetched != "" || t.HasBody() || hasFilter {
			r.Report(submit, "a form says by itself what is sent, and where; with submit, give only fill, as, data, key, priority and headers")
		}
		f.selector, f.submit = r.readSelector(submit, extract.Compile), true
	} else if f.fill != nil {
		r.Report(n, "fill is for a form; add submit: SELECTOR")
	}
	compileBare := r.compilerFor(n, f.selector, f.fetched)
	if link != nil {
		f.link = r.readSelector(link, compileBare)
	}
	f.data = r.readFields(data, compileBare)
	r.declareData(data)
	r.checkKeyVaries(keyAt, f.request.Key)
	r.Check(n, f.request.Check())
	switch {
	case r.ProblemCount() > problemsBefore:
	case f.request.URL != "" && (link != nil || f.attr != ""):
		r.Report(n, "url says where this leads, so link and attr are of no use; put that value in data, and ${NAME} in url")
	case f.selector == nil && f.request.URL == "" && hasFilter:
		f.selector = extract.Hyperlinks
	case f.selector == nil && f.request.URL == "":
		r.Report(n, "this rule does not say which links it is for; add css, xpath, json, match or url")
	}
}
