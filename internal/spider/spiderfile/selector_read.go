package spiderfile

import (
	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/extract"
)

type compiler = func(string) (*extract.Selector, error)

var compilers = map[string]compiler{
	"css": extract.CSS, "xpath": extract.XPath, "json": extract.JSONPath, "jsonld": extract.JSONLD,
}

// withSelector adds to known the keys css, xpath, json and jsonld, each of which sets *selector.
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

// compilerWithin returns the compiler for a bare selector that is used inside the matches of outer. Inside JSON, such a
// selector is a JSON path. If outer is nil, the compiler is fallback.
func compilerWithin(outer *extract.Selector, fallback compiler) compiler {
	switch {
	case outer == nil:
		return fallback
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
