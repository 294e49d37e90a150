package extract

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/andybalholm/cascadia"
	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
	"golang.org/x/net/html"
)

// Selector finds nodes below a node. It is safe for concurrent use.
type Selector struct {
	source string
	// find returns at most limit matches, or all of them if limit is negative.
	find         func(n Node, limit int) []Node
	css          cascadia.SelectorGroup // nil unless the selector is CSS
	json, jsonLD bool
}

var (
	// Title selects the page's <title>, but not the <title> of an SVG image.
	Title = MustCSS("title:not(svg title)")
	// Hyperlinks selects the links that a reader can click.
	Hyperlinks = MustCSS("a[href], area[href]")
)

func (s *Selector) String() string { return s.source }

// IsCSS reports whether the selector is CSS.
func (s *Selector) IsCSS() bool { return s.css != nil }

// IsJSON reports whether the selector's matches are JSON values.
func (s *Selector) IsJSON() bool { return s.json }

// CSS compiles a CSS selector.
func CSS(source string) (*Selector, error) {
	group, err := cascadia.ParseGroup(source)
	if err == nil {
		s := &Selector{source: source, css: group}
		s.find = s.query
		return s, nil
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

// MustCSS is like CSS, but panics on an error. It is for constant selectors.
func MustCSS(source string) *Selector {
	s, err := CSS(source)
	if err != nil {
		panic(err)
	}
	return s
}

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

// Compile compiles a selector of any kind. It is XPath if it starts with "xpath:" or looks like XPath, a JSON path if it
// starts with "json:" or "$", JSON-LD if it starts with "jsonld:", and otherwise CSS.
func Compile(source string) (*Selector, error) {
	if expression, ok := strings.CutPrefix(source, "xpath:"); ok || LooksLikeXPath(source) {
		return XPath(expression)
	}
	if path, ok := strings.CutPrefix(source, "json:"); ok || strings.HasPrefix(source, "$") {
		return JSONPath(path)
	}
	if path, ok := strings.CutPrefix(source, "jsonld:"); ok {
		return JSONLD(path)
	}
	return CSS(source)
}

// All returns the matches below n. A path that leads to an array matches each of its members.
func (s *Selector) All(n Node) []Node {
	nodes := s.find(n, -1)
	n.recordUse(s, len(nodes) > 0)
	return nodes
}

// First returns the first match below n.
func (s *Selector) First(n Node) (Node, bool) {
	nodes := s.find(n, 1)
	n.recordUse(s, len(nodes) > 0)
	if len(nodes) == 0 {
		return Node{}, false
	}
	return nodes[0], true
}

// Matches reports whether the selector has a match. The JSON values false, 0, "" and [] do not count. Matches is for
// conditions, such as "the page shows a login form", where no match is normal. So it is not recorded in the [Trace], and a
// page that is not JSON does not set [Document.Err].
func (s *Selector) Matches(n Node) bool {
	if d := n.doc; d != nil && s.json {
		defer func(before error) { d.err = before }(d.err)
	}
	found := s.find(n, 1)
	return len(found) > 0 && (found[0].kind != jsonValue || !slices.Contains([]string{"false", `""`, "[]", "0"}, found[0].value))
}

func queryBelow(root *html.Node, s *Selector, limit int) []*html.Node {
	if limit < 0 {
		return cascadia.QueryAll(root, s.css)
	}
	if match := cascadia.Query(root, s.css); match != nil {
		return []*html.Node{match}
	}
	return nil
}

func (s *Selector) query(n Node, limit int) []Node {
	var matches []*html.Node
	if n.kind == wholePage {
		matches = n.doc.queryPage(s, limit)
	} else if n.node != nil {
		matches = queryBelow(n.node, s, limit)
	}
	nodes := make([]Node, len(matches))
	for i, match := range matches {
		nodes[i] = Node{doc: n.doc, kind: element, node: match}
	}
	return nodes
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
