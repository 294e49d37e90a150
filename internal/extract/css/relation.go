package css

import "golang.org/x/net/html"

// axis is the set of an element's relatives among which a relation looks.
type axis uint8

const (
	ancestors axis = iota
	selfAndAncestors
	earlierSiblings
	laterSiblings
	children
	descendants
)

// relation is the test that some element on an axis matches a target. It is what a combinator compiles to. Ordinary
// combinators look up and back from the element on their right, and those in :has() look down and on from their left.
type relation struct {
	memoKey
	axis   axis
	target *compound
	// nearest, if set, limits the search to the first element on the axis that passes it. With a test that every element
	// passes, ancestors becomes the parent, and earlierSiblings the previous element.
	nearest test
	// anchored means that the target can match nothing above the root of the query, or before it.
	anchored bool
}

func newRelation(axis axis, target *compound) *relation {
	return &relation{memoKey: memoKey{scoped: target.usesScope}, axis: axis, target: target}
}

// combinator is the character between two compounds. The descendant combinator is a space.
type combinator byte

// backward returns the test that the compound on the right of a combinator makes of the one on its left.
func (c combinator) backward(left *compound) *relation {
	r := newRelation(ancestors, left)
	if c == '+' || c == '~' {
		r.axis = earlierSiblings
	}
	if c == '>' || c == '+' {
		r.nearest = &compound{}
	}
	return r
}

// forward returns the test that the compound on the left of a combinator makes of the one on its right.
func (c combinator) forward(right *compound) *relation {
	r := newRelation(descendants, right)
	switch c {
	case '>':
		r.axis = children
	case '+':
		r.axis, r.nearest = laterSiblings, &compound{}
	case '~':
		r.axis = laterSiblings
	}
	return r
}

func (r *relation) matches(m *Matcher, n *html.Node) bool {
	switch r.axis {
	case descendants:
		return r.searchBelow(m, n)
	case children:
		return r.searchFrom(m, n.FirstChild)
	case selfAndAncestors:
		return r.searchFrom(m, n)
	}
	return r.searchFrom(m, r.next(n))
}

// next returns the node after n on any axis but descendants.
func (r *relation) next(n *html.Node) *html.Node {
	switch r.axis {
	case ancestors, selfAndAncestors:
		return n.Parent
	case earlierSiblings:
		return n.PrevSibling
	}
	return n.NextSibling
}

// searchFrom follows the axis from start. Its memo has, for a node, the answer of a search that starts there. Every node
// that a search passes has the same answer as the search itself.
func (r *relation) searchFrom(m *Matcher, start *html.Node) bool {
	known, answer := m.recall(&r.memoKey), int32(0)
	last := start
	for ; last != nil && m.spend(1); last = r.next(last) {
		if known != nil {
			var ok bool
			if answer, ok = known[last]; ok {
				break
			}
		}
		if last.Type == html.DocumentNode && (!r.anchored || last == m.root) && r.target.standsForDocument(m) {
			answer = 1
			break
		}
		if last.Type != html.ElementNode {
			continue
		}
		if r.target.matches(m, last) {
			answer = 1
			break
		}
		if r.nearest != nil && r.nearest.matches(m, last) || r.anchored && (last == m.root || last == m.root.Parent) {
			break
		}
	}
	if m.costly() {
		for n := start; n != nil; n = r.next(n) {
			if m.record(&r.memoKey, n, answer); n == last {
				break
			}
		}
	}
	return answer == 1
}

// searchBelow looks among the descendants of top. Its memo has, for a node, whether one of its descendants matches.
func (r *relation) searchBelow(m *Matcher, top *html.Node) bool {
	known := m.recall(&r.memoKey)
	for n := top; m.spend(1); n = n.NextSibling {
		for { // down through the first children
			if n != top && n.Type == html.ElementNode && r.target.matches(m, n) {
				return r.foundBelow(m, n.Parent, top)
			}
			if n.FirstChild == nil || !m.spend(1) {
				break
			}
			if answer, ok := known[n]; answer == 1 {
				return r.foundBelow(m, n, top)
			} else if ok {
				break
			}
			n = n.FirstChild
		}
		for n != top && n.NextSibling == nil { // up through the elements that are finished
			if n = n.Parent; m.costly() {
				m.record(&r.memoKey, n, 0)
			}
		}
		if n == top {
			break
		}
	}
	return false
}

// foundBelow notes that n has a matching descendant, and so have its ancestors up to top. It returns true.
func (r *relation) foundBelow(m *Matcher, n, top *html.Node) bool {
	for ; m.costly() && n != top.Parent; n = n.Parent {
		m.record(&r.memoKey, n, 1)
	}
	return true
}

// withinScope returns the test that an element is the scope element or one of its descendants.
func withinScope() test {
	search := newRelation(selfAndAncestors, scopeCompound())
	search.anchored = true
	return testFunc(func(m *Matcher, n *html.Node) bool { return m.root.Type == html.DocumentNode || search.matches(m, n) })
}
