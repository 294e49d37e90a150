package extract

import (
	"fmt"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// CSS compiles a CSS selector.
func CSS(source string) (*Selector, error) {
	group, err := cascadia.ParseGroup(source)
	if err == nil {
		find := func(n Node, limit int) []Node { return query(group, n, limit) }
		return withImpliedBody(&Selector{source: source, css: true, find: find}), nil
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

func queryBelow(root *html.Node, group cascadia.SelectorGroup, limit int) []*html.Node {
	if limit < 0 {
		return cascadia.QueryAll(root, group)
	}
	if match := cascadia.Query(root, group); match != nil {
		return []*html.Node{match}
	}
	return nil
}

func query(group cascadia.SelectorGroup, n Node, limit int) []Node {
	var matches []*html.Node
	if root := n.element(); root != nil {
		matches = queryBelow(root, group, limit)
	}
	nodes := make([]Node, len(matches))
	for i, match := range matches {
		nodes[i] = Node{doc: n.doc, kind: element, node: match}
	}
	return nodes
}
