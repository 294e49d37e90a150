package spiderfile

import (
	"errors"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// withRequest adds to known the keys that describe a request, and the match and exclude keys of a filter. It stores
// the node of the request's key in *keyAt, for checkKeyVaries.
func (r *templateReader) withRequest(t *template.Request, filter *seed.Filter, keyAt *ast.Node, known keys) keys {
	known["url"] = func(n ast.Node) { t.URL = r.readTemplate(n) }
	known["key"] = func(n ast.Node) { t.Key, *keyAt = r.readTemplate(n), n }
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

// checkKeyVaries reports a constant key in a rule or seed that makes several requests.
func (r *templateReader) checkKeyVaries(at ast.Node, key string) {
	if key != "" && len(template.Names(key)) == 0 {
		r.Report(at, `every request would have this key; refer to data in it, as in "product ${id}"`)
	}
}

func checkGlob(glob string) error {
	if strings.Contains(glob, "${") {
		return errors.New("a glob here cannot refer to an argument; one that starts with / matches the path on any host")
	}
	return weburl.CheckURLGlob(glob)
}
