// Package css compiles CSS selectors and finds their matches in a tree of *html.Node.
//
// It follows Selectors Level 4 (https://www.w3.org/TR/selectors-4/), whose terms it uses. To that it adds a leading
// combinator, as in "> dt"; Scrapy's ::text and ::attr(name); and the extensions of the Go library cascadia, such as
// :contains(text).
//
// A selector is compiled to a compound, which is a list of tests of one element. Combinators are tests too: in "ul > li.a",
// an element must be an li, have the class a, and have a parent that passes the compound "ul". Read this file first, then
// parse.go, link.go and relation.go.
package css

import (
	"math"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Selector is a compiled selector list. It is safe for concurrent use.
type Selector struct {
	list []complexSelector
	// atoms has the atomBit of every node that can match in an HTML tree, so that a walk passes the others quickly.
	atoms uint64
	// depth is how many levels below the scope element a match can be.
	depth int
	// gives tells which kinds of result the list has.
	gives [attributeResult + 1]bool
}

// unlimited is a depth, or a number of siblings, that no tree reaches.
const unlimited = math.MaxInt32

// complexSelector is one member of the outermost selector list.
type complexSelector struct {
	// subject is what the element must match, or the text node in the case of ::text.
	subject   *compound
	result    result
	attribute name // the argument of ::attr()

	// The remaining fields are set if the selector is anchored, which means that it starts at the scope element or inside
	// it, and cannot start at an ancestor. first is its leftmost compound. If the scope element passes that, a match can
	// also be in one of the next few siblings, as with "+ dd".
	first    *compound
	siblings int
}

// result is what a complex selector gives for a match.
type result uint8

const (
	elementResult result = iota
	textResult
	attributeResult
)

// Match is an element or, if Element is nil, the value that ::text or ::attr() has selected.
type Match struct {
	Element *html.Node
	Value   string
}

// region is where a node is in relation to the scope element.
type region uint8

const (
	atScope region = iota
	belowScope
	afterScope // a later sibling, or a descendant of one
)

// Find calls yield with each match in document order, until yield returns false. root is an element or a document. The only
// error is that the matcher's context has ended.
//
// As with querySelectorAll, the matches are the descendants of root, while the rest of a selector can match anywhere in the
// tree. There are two exceptions. A selector such as "+ dd" finds siblings of root. One that ends in ::text or ::attr()
// starts at root or inside it, as in Scrapy.
func (m *Matcher) Find(s *Selector, root *html.Node, yield func(Match) bool) error {
	if m.err != nil {
		return m.err
	}
	m.begin(root)
	depth := s.depth
	if root.Type == html.DocumentNode && depth != unlimited {
		depth++ // the scope element is the document's child
	}
	more := m.visit(s, root, atScope, yield) && m.walk(s, root, depth, belowScope, yield)
	siblings := m.siblingsInReach(s)
	for n := root.NextSibling; more && n != nil && siblings > 0; n = n.NextSibling {
		if n.Type == html.ElementNode {
			more = m.visit(s, n, afterScope, yield) && m.walk(s, n, depth, afterScope, yield)
			siblings--
		}
	}
	return m.err
}

// siblingsInReach returns how many of the elements after the root can hold a match.
func (m *Matcher) siblingsInReach(s *Selector) (siblings int) {
	for i := range s.list {
		if c := &s.list[i]; c.siblings > siblings && m.root.Type == html.ElementNode && c.first.matches(m, m.root) {
			siblings = c.siblings
		}
	}
	return siblings
}

// atomBit hashes an atom to one bit of 64. Text, and elements with unknown names, have the atom 0.
func atomBit(a atom.Atom) uint64 { return 1 << (uint32(a) * 0x9E3779B1 >> 26) }

// walk visits the descendants of top, down to the given depth. It returns false if the search is to stop.
func (m *Matcher) walk(s *Selector, top *html.Node, depth int, where region, yield func(Match) bool) bool {
	atoms := s.atoms
	if m.xml {
		atoms = math.MaxUint64
	}
	if top.FirstChild == nil || depth == 0 {
		return true
	}
	// The nodes that are passed over count too, or a search below each of many nested matches could not be stopped.
	for n, passed := top.FirstChild, 1; ; passed++ {
		if atoms&atomBit(n.DataAtom) != 0 && !m.visit(s, n, where, yield) {
			return false
		}
		if n.FirstChild != nil && depth > 1 {
			n, depth = n.FirstChild, depth-1
			continue
		}
		for n.NextSibling == nil {
			if n, depth = n.Parent, depth+1; n == top {
				return m.spend(passed / nodesPerStep)
			}
		}
		n = n.NextSibling
	}
}

// visit yields the matches that one node gives. It returns false if the search is to stop.
func (m *Matcher) visit(s *Selector, n *html.Node, where region, yield func(Match) bool) bool {
	switch n.Type {
	case html.TextNode:
		if m.selects(s, textResult, n, nil, where) {
			return yield(Match{Value: n.Data})
		}
	case html.ElementNode:
		if where != atScope && m.selects(s, elementResult, n, nil, where) && !yield(Match{Element: n}) {
			return false
		}
		for i := 0; s.gives[attributeResult] && i < len(n.Attr); i++ {
			if m.selects(s, attributeResult, n, &n.Attr[i], where) && !yield(Match{Value: n.Attr[i].Val}) {
				return false
			}
		}
	}
	return m.err == nil
}

// selects reports whether a member of the list gives n, or its attribute a, as a result of the wanted kind.
func (m *Matcher) selects(s *Selector, wanted result, n *html.Node, a *html.Attribute, where region) bool {
	if !s.gives[wanted] {
		return false
	}
	for i := range s.list {
		c := &s.list[i]
		if c.result != wanted || where == afterScope && c.first == nil || a != nil && !c.attribute.isExactly(m, n, a) {
			continue
		}
		if m.startCandidate() && c.subject.matches(m, n) {
			return m.err == nil
		}
	}
	return false
}
