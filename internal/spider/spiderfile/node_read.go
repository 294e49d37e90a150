package spiderfile

import (
	"regexp"

	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/text/units"
	"github.com/dogged-crawler/dogged/internal/text/yamltree"
)

type keys = yamltree.Keys

// nodeReader reads the values whose meaning does not depend on the rest of the file. Its Tree collects the problems found.
type nodeReader struct{ yamltree.Tree }

// isShorthand reports whether n is anything but a mapping, as in "follow: a.next" for "follow: {css: a.next}".
func (r *nodeReader) isShorthand(n ast.Node) bool {
	_, isMapping := r.Resolve(n).(*ast.MappingNode)
	return !isMapping
}

func (r *nodeReader) readBool(n ast.Node) bool { return yamltree.Value(&r.Tree, n, units.ParseBool) }

func (r *nodeReader) readInt(n ast.Node) int { return yamltree.Value(&r.Tree, n, units.ParseInt) }

func (r *nodeReader) readShare(n ast.Node) float64 {
	return yamltree.Value(&r.Tree, n, units.ParseShare)
}

// textInto returns a key handler that stores a text in *to, and reports any error that check finds in it.
func (r *nodeReader) textInto(to *string, check func(string) error) func(ast.Node) {
	return func(n ast.Node) {
		if text, ok := r.Text(n); ok {
			*to = text
			r.Check(n, check(text))
		}
	}
}

func acceptAny(string) error { return nil }

// regexInto returns a key handler that compiles a regular expression into *to.
func (r *nodeReader) regexInto(to **regexp.Regexp) func(ast.Node) {
	return func(n ast.Node) { *to = yamltree.Value(&r.Tree, n, regexp.Compile) }
}

func (r *nodeReader) readSelector(n ast.Node, compile compiler) *extract.Selector {
	return yamltree.Value(&r.Tree, n, compile)
}

// withSelector adds to known the keys css, xpath, json and jsonld, each of which sets *selector.
func (r *nodeReader) withSelector(selector **extract.Selector, known keys) keys {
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

type compiler = func(string) (*extract.Selector, error)

var compilers = map[string]compiler{
	"css": extract.CSS, "xpath": extract.XPath, "json": extract.JSONPath, "jsonld": extract.JSONLD,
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
