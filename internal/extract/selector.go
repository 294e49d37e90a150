package extract

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/andybalholm/cascadia"
	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
)

// Selector finds nodes below a node. It is safe for concurrent use.
type Selector struct {
	css cascadia.Matcher
	// An expression keeps state while it is evaluated, so each use takes its own.
	xpaths *sync.Pool
}

// CSS compiles a CSS selector.
func CSS(source string) (*Selector, error) {
	group, err := cascadia.ParseGroup(source)
	if err == nil {
		return &Selector{css: group}, nil
	}
	hint := "check its brackets, quotes and commas"
	switch {
	case strings.Contains(source, "::text") || strings.Contains(source, "::attr"):
		hint = "leave out ::text, which is the default, and name an attribute apart from the selector"
	case LooksLikeXPath(source):
		hint = "it looks like XPath, which goes under xpath"
	}
	return nil, fmt.Errorf("bad CSS selector %q: %w; %s", source, err, hint)
}

// XPath compiles an XPath 1.0 expression.
func XPath(source string) (*Selector, error) {
	if _, err := xpath.Compile(source); err != nil {
		return nil, fmt.Errorf("bad XPath %q: %w; check its brackets, quotes and function names", source, err)
	}
	return &Selector{xpaths: &sync.Pool{New: func() any { return xpath.MustCompile(source) }}}, nil
}

// LooksLikeXPath reports whether source starts as no CSS selector can.
func LooksLikeXPath(source string) bool {
	for _, start := range []string{"/", "./", "..", "(", "@"} {
		if strings.HasPrefix(source, start) {
			return true
		}
	}
	return source == "."
}

// Compile takes source for XPath if it looks like it or starts with "xpath:", and else for CSS.
func Compile(source string) (*Selector, error) {
	if expression, ok := strings.CutPrefix(source, "xpath:"); ok || LooksLikeXPath(source) {
		return XPath(expression)
	}
	return CSS(source)
}

// All returns the matches below n.
func (s *Selector) All(n Node) []Node {
	switch {
	case n.node == nil:
		return nil
	case s.css == nil:
		return s.evaluate(n, -1)
	}
	matches := cascadia.QueryAll(n.node, s.css)
	nodes := make([]Node, len(matches))
	for i, match := range matches {
		nodes[i] = Node{node: match}
	}
	return nodes
}

// First returns the first match below n.
func (s *Selector) First(n Node) (Node, bool) {
	switch {
	case n.node == nil:
	case s.css != nil:
		match := cascadia.Query(n.node, s.css)
		return Node{node: match}, match != nil
	default:
		if nodes := s.evaluate(n, 1); len(nodes) > 0 {
			return nodes[0], true
		}
	}
	return Node{}, false
}

// evaluate takes n for the root, so that //a looks inside it as a CSS selector
// would. Axes such as .. and following-sibling still lead out of it.
func (s *Selector) evaluate(n Node, limit int) (nodes []Node) {
	expression := s.xpaths.Get().(*xpath.Expr)
	defer s.xpaths.Put(expression)
	switch result := expression.Evaluate(htmlquery.CreateXPathNavigator(n.node)).(type) {
	case *xpath.NodeIterator:
		for len(nodes) != limit && result.MoveNext() {
			at := result.Current().(*htmlquery.NodeNavigator)
			if kind := at.NodeType(); kind == xpath.ElementNode || kind == xpath.RootNode {
				nodes = append(nodes, Node{node: at.Current()})
			} else {
				nodes = append(nodes, Node{value: at.Value()})
			}
		}
	case string:
		nodes = append(nodes, Node{value: result})
	case float64:
		nodes = append(nodes, Node{value: strconv.FormatFloat(result, 'f', -1, 64)})
	case bool:
		nodes = append(nodes, Node{value: strconv.FormatBool(result)})
	}
	return nodes
}
