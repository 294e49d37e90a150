package spiderfile

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

func (r *reader) readFollow(n ast.Node, label string) followRule {
	f := followRule{request: template.Request{Label: label}}
	r.readLinkRule(n, &f, "as", func(n ast.Node) { f.request.Label = r.readLabel(n) })
	return f
}

func (r *reader) readDownload(n ast.Node) followRule {
	f := followRule{request: template.Request{Label: crawl.FileType, Download: true}}
	r.readLinkRule(n, &f, "type", func(n ast.Node) { f.request.Label = r.readType(n) })
	r.spider.Types = append(r.spider.Types, crawl.ItemType{Name: f.request.Label, Fields: crawl.FileFields})
	return f
}

// readLinkRule reads a follow or download rule. They differ in one key (as or type), which readKey reads.
func (r *reader) readLinkRule(n ast.Node, f *followRule, key string, readKey func(ast.Node)) {
	if r.isShorthand(n) {
		f.selector = r.readSelector(n, extract.Compile)
		return
	}
	var link, data, submit ast.Node
	problemsBefore := r.ProblemCount()
	r.Read(n, r.withSelector(&f.selector, r.withRequest(&f.request, &f.filter, keys{
		key:       readKey,
		"attr":    func(n ast.Node) { f.attr, _ = r.Text(n) },
		"link":    func(n ast.Node) { link = n },
		"data":    func(n ast.Node) { data = n },
		"fetched": r.readFetched(&f.fetched),
		"submit":  func(n ast.Node) { submit = n },
		"fill":    func(n ast.Node) { f.fill = r.readFormValues(n) },
	})))
	if t := f.request; submit != nil {
		hasBody := t.Body != nil || t.JSON != nil || t.Form != nil
		if f.selector != nil || link != nil || t.URL+t.Method+f.attr+f.fetched != "" || hasBody ||
			len(f.filter.Match)+len(f.filter.Exclude) > 0 {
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
	r.checkKeyVaries(f.request.Key)
	r.Check(n, f.request.Check())
	switch {
	case r.ProblemCount() > problemsBefore:
	case f.request.URL != "" && (link != nil || f.attr != ""):
		r.Report(n, "url says where this leads, so link and attr are of no use; put that value in data, and ${NAME} in url")
	case f.selector == nil && f.request.URL == "" && len(f.filter.Match)+len(f.filter.Exclude) > 0:
		f.selector = extract.Hyperlinks
	case f.selector == nil && f.request.URL == "":
		r.Report(n, "this rule does not say which links it is for; add css, xpath, json, match or url")
	}
}

// declareData records the names in a data mapping, so that templates may refer to them.
func (r *reader) declareData(n ast.Node) {
	for _, p := range r.Pairs(n) {
		r.dataNames = append(r.dataNames, p.Name)
		if slices.Contains(r.args, p.Name) {
			r.Report(p.Key, "%s is the name of an argument too; give one of them another", p.Name)
		}
	}
}

// checkKeyVaries is for the rule or seed that has just been read, if that makes several requests.
func (r *reader) checkKeyVaries(key string) {
	if key != "" && len(template.Names(key)) == 0 {
		r.Report(r.keyAt, `every request would have this key; refer to data in it, as in "product ${id}"`)
	}
}

// withRequest adds to known the keys that describe a request, and the match and exclude keys of a filter.
func (r *reader) withRequest(t *template.Request, filter *seed.Filter, known keys) keys {
	known["url"] = func(n ast.Node) { t.URL = r.readTemplate(n) }
	known["key"] = func(n ast.Node) { t.Key, r.keyAt = r.readTemplate(n), n }
	known["method"] = func(n ast.Node) { t.Method, _ = r.Text(n) }
	known["priority"] = func(n ast.Node) { t.Priority = r.readInt(n) }
	known["match"] = func(n ast.Node) { filter.Match = r.Texts(n, checkGlob) }
	known["exclude"] = func(n ast.Node) { filter.Exclude = r.Texts(n, checkGlob) }
	known["headers"] = func(n ast.Node) {
		t.Headers = map[string]string{}
		for _, p := range r.Pairs(n) {
			t.Headers[p.Name] = r.readTemplate(p.Value)
			r.Check(p.Key, fetch.CheckHeader(p.Name, t.Headers[p.Name]))
		}
	}
	known["body"] = func(n ast.Node) {
		if r.isShorthand(n) {
			text, _ := r.Text(n)
			t.Body = []byte(text)
			r.Check(n, spider.CheckReferences(text, r.args))
			return
		}
		r.Read(n, keys{
			"json": func(n ast.Node) { t.JSON = r.readJSON(nil, n) },
			"form": func(n ast.Node) { t.Form = r.readFormValues(n) },
		})
	}
	return known
}

func (r *reader) readFormValues(n ast.Node) url.Values {
	values := url.Values{}
	for _, p := range r.Pairs(n) {
		values[p.Name] = nil
		for _, value := range r.List(p.Value) {
			values.Add(p.Name, r.readTemplate(value))
		}
	}
	return values
}

func checkGlob(glob string) error {
	if strings.Contains(glob, "${") {
		return errors.New("a glob here cannot refer to an argument; one that starts with / matches the path on any host")
	}
	return weburl.CheckURLGlob(glob)
}
