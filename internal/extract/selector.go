package extract

import (
	"slices"
	"strings"
)

// Selector finds nodes below a node. It is safe for concurrent use.
type Selector struct {
	source string
	// find returns at most limit matches, or all of them if limit is negative.
	find func(n Node, limit int) []Node
	// holds, if set, answers Matches.
	holds     func(n Node) bool
	css, json bool
}

var (
	// Title selects the page's <title>, but not the <title> of an SVG image.
	Title = MustCSS("title:not(svg title)")
	// Hyperlinks selects the links that a reader can click.
	Hyperlinks = MustCSS("a[href], area[href]")
)

func (s *Selector) String() string { return s.source }

// IsCSS reports whether the selector is CSS.
func (s *Selector) IsCSS() bool { return s.css }

// IsJSON reports whether the selector's matches are JSON values.
func (s *Selector) IsJSON() bool { return s.json }

// Compile compiles a selector of any kind. It is XPath if it starts with "xpath:" or looks like XPath, a JSON path if it
// starts with "json:" or "$", JSON-LD if it starts with "jsonld:", and otherwise CSS.
func Compile(source string) (*Selector, error) {
	if expression, ok := strings.CutPrefix(source, "xpath:"); ok || looksLikeXPath(source) {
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
	markEveryScript(s.source, nodes)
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

// Matches reports whether the selector has a match. The values false, 0, "" and [], of JSON or of XPath, do not count. Matches
// is for conditions, such as "the page shows a login form", where no match is normal. So it is not recorded in the [Trace], and
// a page that is not JSON does not set [Document.Err].
func (s *Selector) Matches(n Node) bool {
	if s.holds != nil {
		return s.holds(n)
	}
	if d := n.doc; d != nil && s.json {
		defer func(before error) { d.err = before }(d.err)
	}
	found := s.find(n, 1)
	return len(found) > 0 && (found[0].kind != jsonValue || !slices.Contains([]string{"false", `""`, "[]", "0"}, found[0].value))
}
