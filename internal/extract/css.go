package extract

import (
	"fmt"
	"strings"

	"github.com/dogged-crawler/dogged/internal/extract/css"
	"github.com/dogged-crawler/dogged/internal/extract/xpath"
)

// CSS compiles a CSS selector. It matches elements or, if it ends in ::text or ::attr(name), plain values.
func CSS(source string) (*Selector, error) {
	compiled, err := css.Compile(source)
	switch {
	case err != nil && meantAsXPath(source):
		return nil, fmt.Errorf(`bad CSS selector %.500q: it looks like XPath, which goes under xpath, or in Go after "xpath:"`, source)
	case err != nil:
		return nil, fmt.Errorf("bad CSS selector %.500q: %w", source, err)
	}
	find := func(n Node, limit int) []Node { return findCSS(compiled, n, limit) }
	return &Selector{source: source, css: true, find: find}, nil
}

// meantAsXPath reports whether a source that is not CSS is likely to be XPath, as a/@href and string(//h1) are. li:first is
// valid XPath too, but was hardly meant so.
func meantAsXPath(source string) bool {
	_, err := xpath.Compile(source)
	return looksLikeXPath(source) || err == nil && strings.ContainsAny(source, "/@(")
}

// MustCSS is like CSS, but panics on an error. It is for constant selectors.
func MustCSS(source string) *Selector {
	s, err := CSS(source)
	if err != nil {
		panic(err)
	}
	return s
}

func findCSS(selector *css.Selector, n Node, limit int) []Node {
	root, d := n.DOM(), n.doc
	if root == nil {
		return nil
	}
	if d.matcher == nil {
		d.matcher = css.NewMatcher(d.ctx, d.xml)
	}
	matches := make([]css.Match, 0, 256) // on the stack, so that the result is usually allocated once
	err := d.matcher.Find(selector, root, func(match css.Match) bool {
		matches = append(matches, match)
		return len(matches) != limit
	})
	if err != nil {
		d.fail(err)
		return nil
	}
	nodes := make([]Node, len(matches))
	for i, match := range matches {
		nodes[i] = Node{doc: d, node: match.Element, value: match.Value}
		if match.Element != nil {
			nodes[i].kind = element
		}
	}
	return nodes
}
