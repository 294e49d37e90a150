package spiderfile

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/blueprint"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/runner"
	"github.com/dogged-crawler/dogged/internal/seed"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// follow makes a request of each match.
type follow struct {
	selector *extract.Selector // nil for one request for the whole page
	link     *extract.Selector // inside the match
	attr     string
	filter   seed.Filter
	data     []field
	request  blueprint.Request
}

var everyLink, _ = extract.CSS("a[href], area[href]") // the tests show it to compile

// read returns the matches.
func (f *follow) read(r *reading) []extract.Node {
	matches, seen := r.matches(f.selector), map[weburl.URL]bool{}
	onlyByURL := f.request.Key == "" && f.request.Body == nil && f.request.JSON == nil && f.request.Form == nil
	for i, match := range matches {
		link, err := f.requestFor(r, match, seen)
		if err != nil {
			r.fail(fmt.Errorf("link %d of %d: %w", i+1, len(matches), err))
		} else if link != nil {
			r.yield.Links, seen[weburl.URL(link.URL)] = append(r.yield.Links, link), onlyByURL
		}
	}
	return matches
}

// requestFor returns nil for a match that leads nowhere new. As in a browser, so does one that is malformed or not on the web.
func (f *follow) requestFor(r *reading, match extract.Node, seen map[weburl.URL]bool) (_ *crawl.Request, err error) {
	var u weburl.URL
	wanted := func(ref string) bool {
		var bad error
		u, bad = r.Resolve(ref)
		return bad == nil && !seen[u] && f.filter.Allows(u)
	}
	if f.request.URL == "" {
		if ref, ok := f.linkIn(match); !ok || !wanted(ref) {
			return nil, nil
		}
	}
	values := r.values
	if len(f.data) > 0 {
		data, err := appendObject(nil, r, f.data, match)
		if err != nil {
			return nil, err
		}
		values.Data = blueprint.Merge(values.Data, data)
	}
	if f.request.URL != "" {
		if ref, err := values.URL(f.request.URL); err != nil || !wanted(ref) {
			return nil, err
		}
	}
	link, err := f.request.Fill(u, values)
	if err != nil {
		return nil, err
	}
	return link, blueprint.CheckSize(link, r.maxData)
}

func (f *follow) linkIn(match extract.Node) (ref string, found bool) {
	if f.link != nil {
		if match, found = f.link.First(match); !found {
			return "", false
		}
	}
	return match.Link(f.attr)
}

func (r *reader) readFollow(n ast.Node, label string) follow {
	f := follow{request: blueprint.Request{Label: label}}
	r.readLinks(n, &f, "as", func(n ast.Node) { f.request.Label = r.readLabel(n) })
	return f
}

func (r *reader) readDownload(n ast.Node) follow {
	f := follow{request: blueprint.Request{Label: crawl.FileType, Download: true}}
	r.readLinks(n, &f, "type", func(n ast.Node) { f.request.Label = r.readType(n) })
	r.spider.Types = append(r.spider.Types, crawl.ItemType{Name: f.request.Label, Fields: crawl.FileFields})
	return f
}

// readLinks reads a rule that selects links, and has one more key to say what becomes of them.
func (r *reader) readLinks(n ast.Node, f *follow, key string, readKey func(ast.Node)) {
	if r.isShort(n) {
		f.selector = r.readSelector(n, extract.Compile)
		return
	}
	var link, data ast.Node
	before := r.Mistakes()
	r.Read(n, r.withSelector(&f.selector, r.withRequest(&f.request, &f.filter, keys{
		key:    readKey,
		"attr": func(n ast.Node) { f.attr, _ = r.Text(n) },
		"link": func(n ast.Node) { link = n },
		"data": func(n ast.Node) { data = n },
	})))
	if link != nil {
		f.link = r.readSelector(link, inside(f.selector, extract.Compile))
	}
	f.data = r.readFields(data, inside(f.selector, extract.Compile))
	r.declareData(data)
	switch r.Check(n, f.request.Check()); {
	case r.Mistakes() > before:
	case f.request.URL != "" && (link != nil || f.attr != ""):
		r.Report(n, "url says where this leads, so link and attr are of no use; put that value in data, and ${NAME} in url")
	case f.selector == nil && f.request.URL == "" && len(f.filter.Match)+len(f.filter.Exclude) > 0:
		f.selector = everyLink
	case f.selector == nil && f.request.URL == "":
		r.Report(n, "this rule does not say which links it is for; add css, xpath, json, match or url")
	}
}

func (r *reader) declareData(n ast.Node) {
	for _, p := range r.Pairs(n) {
		if r.data = append(r.data, p.Name); slices.Contains(r.args, p.Name) {
			r.Report(p.Key, "%s is the name of an argument too; give one of them another", p.Name)
		}
	}
}

// withRequest adds the keys that describe a request, and those that pick among URLs.
func (r *reader) withRequest(b *blueprint.Request, filter *seed.Filter, known keys) keys {
	known["url"] = func(n ast.Node) { b.URL = r.readTemplate(n) }
	known["key"] = func(n ast.Node) {
		if b.Key = r.readTemplate(n); b.Key != "" && len(blueprint.Names(b.Key)) == 0 {
			r.Report(n, `every request would have this key; refer to data in it, as in "product ${id}"`)
		}
	}
	known["method"] = func(n ast.Node) { b.Method, _ = r.Text(n) }
	known["priority"] = func(n ast.Node) { b.Priority = r.readInt(n) }
	known["match"] = func(n ast.Node) { filter.Match = r.Texts(n, checkGlob) }
	known["exclude"] = func(n ast.Node) { filter.Exclude = r.Texts(n, checkGlob) }
	known["headers"] = func(n ast.Node) {
		b.Headers = map[string]string{}
		for _, p := range r.Pairs(n) {
			b.Headers[p.Name] = r.readTemplate(p.Value)
			r.Check(p.Key, fetch.CheckHeader(p.Name, b.Headers[p.Name]))
		}
	}
	known["body"] = func(n ast.Node) {
		if r.isShort(n) {
			text, _ := r.Text(n)
			b.Body = []byte(text)
			r.Check(n, runner.CheckReferences(text, r.args, false))
			return
		}
		r.Read(n, keys{
			"json": func(n ast.Node) { b.JSON = r.readJSON(nil, n) },
			"form": func(n ast.Node) {
				b.Form = url.Values{}
				for _, p := range r.Pairs(n) {
					for _, value := range r.List(p.Value) {
						b.Form.Add(p.Name, r.readTemplate(value))
					}
				}
			},
		})
	}
	return known
}

func checkGlob(glob string) error {
	if strings.Contains(glob, "${") {
		return errors.New("a glob here cannot refer to an argument; one that starts with / matches the path on any host")
	}
	return weburl.CheckURLGlob(glob)
}
