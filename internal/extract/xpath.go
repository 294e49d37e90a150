package extract

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
)

// XPath compiles an XPath 1.0 expression.
func XPath(source string) (*Selector, error) {
	if _, err := xpath.Compile(source); err != nil {
		return nil, fmt.Errorf("bad XPath %q: %w; check its brackets, quotes and function names", source, err)
	}
	// An expression keeps state while it is evaluated, so concurrent uses each need their own copy.
	expressions := &sync.Pool{New: func() any { return xpath.MustCompile(source) }}
	return &Selector{source: source, find: func(n Node, limit int) []Node {
		expression := expressions.Get().(*xpath.Expr)
		defer expressions.Put(expression)
		return evaluate(expression, n, limit)
	}}, nil
}

// LooksLikeXPath reports whether source starts in a way that XPath can and CSS cannot, such as with a slash.
func LooksLikeXPath(source string) bool {
	for _, start := range []string{"/", "./", "..", "(", "@"} {
		if strings.HasPrefix(source, start) {
			return true
		}
	}
	return source == "."
}

// evaluate treats n as the root, so that //a searches only inside n, as a CSS selector would. Axes such as .. and
// following-sibling can still leave n.
func evaluate(expression *xpath.Expr, n Node, limit int) (nodes []Node) {
	if n.element() == nil {
		return nil
	}
	switch result := expression.Evaluate(htmlquery.CreateXPathNavigator(n.element())).(type) {
	case *xpath.NodeIterator:
		for len(nodes) != limit && result.MoveNext() {
			at := result.Current().(*htmlquery.NodeNavigator)
			if kind := at.NodeType(); kind == xpath.ElementNode || kind == xpath.RootNode {
				nodes = append(nodes, Node{doc: n.doc, kind: element, node: at.Current()})
			} else {
				nodes = append(nodes, Node{doc: n.doc, value: at.Value()})
			}
		}
	case string:
		nodes = append(nodes, Node{doc: n.doc, value: result})
	case float64:
		nodes = append(nodes, Node{doc: n.doc, value: strconv.FormatFloat(result, 'f', -1, 64)})
	case bool:
		nodes = append(nodes, Node{doc: n.doc, value: strconv.FormatBool(result)})
	}
	return nodes
}
