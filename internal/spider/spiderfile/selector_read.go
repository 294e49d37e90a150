package spiderfile

import (
	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/extract"
)

type compiler = func(string) (*extract.Selector, error)

var compilers = map[string]compiler{
	"css": extract.CSS, "xpath": extract.XPath, "json": extract.JSONPath, "jsonld": extract.JSONLD,
}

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

// compilerWithin returns how to read a plain selector inside the matches of another: within JSON, it is a path.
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
