package xpath

import (
	"slices"

	"golang.org/x/net/html"
)

type axis uint8

// The order matters to isDownward and isReverse.
const (
	self axis = iota
	attribute
	child
	descendant
	descendantOrSelf
	followingSibling
	following
	parent
	ancestor
	ancestorOrSelf
	precedingSibling
	preceding
)

var axes = map[string]axis{
	"self": self, "attribute": attribute, "child": child, "descendant": descendant, "descendant-or-self": descendantOrSelf,
	"following-sibling": followingSibling, "following": following, "parent": parent, "ancestor": ancestor,
	"ancestor-or-self": ancestorOrSelf, "preceding-sibling": precedingSibling, "preceding": preceding,
}

// isDownward reports whether an axis stays inside the node that it starts from.
func (a axis) isDownward() bool { return a <= descendantOrSelf }

// isReverse reports whether an axis counts positions against document order.
func (a axis) isReverse() bool { return a >= parent }

func (a axis) includesSelf() bool { return a == self || a == descendantOrSelf || a == ancestorOrSelf }

// walk yields the nodes on the step's axis that pass its test and its filters, in document order or backward. Like every
// function here that yields, it returns false if it was stopped.
func (s *step) walk(e *evaluation, from node, backward bool, yield func(node) bool) bool {
	if !e.spend(1) {
		return false
	}
	switch {
	case s.axis == attribute:
		return s.walkAttributes(e, from, backward, yield)
	case s.axis == self, s.axis == descendantOrSelf && from.attr != 0:
		return !s.accepts(e, from) || yield(from)
	case s.axis == parent:
		up := parentOf(from)
		return up.Node == nil || !s.accepts(e, up) || yield(up)
	case s.axis == ancestor || s.axis == ancestorOrSelf:
		return s.walkAncestors(e, from, backward, yield)
	case s.axis == preceding:
		return s.walkStretch(e, s.stretchFrom(e, from), backward, func(n node) bool {
			return e.contains(n.Node, from.Node) || yield(n)
		})
	}
	return s.walkStretch(e, s.stretchFrom(e, from), backward, yield)
}

func (s *step) accepts(e *evaluation, n node) bool {
	if n.attr != 0 {
		return s.test.kind == anyNode && s.passes(e, n)
	}
	return s.test.matches(e, n.Node) && s.passes(e, n)
}

func (s *step) passes(e *evaluation, n node) bool {
	for _, holds := range s.filters {
		if !holds(focus{evaluation: e, node: n}) {
			return false
		}
	}
	return true
}

func parentOf(n node) node {
	if n.attr != 0 {
		return node{Node: n.Node}
	}
	return node{Node: n.Parent}
}

func (s *step) walkAttributes(e *evaluation, from node, backward bool, yield func(node) bool) bool {
	if s.test.kind == named {
		n, found := s.test.attributeOf(e, from)
		return !found || !s.passes(e, n) || yield(n)
	}
	if from.attr != 0 || from.Type != html.ElementNode {
		return true
	}
	for i := range from.Attr {
		n := node{from.Node, i + 1}
		if backward {
			n.attr = len(from.Attr) - i
		}
		if !e.spend(1) || s.test.matchesAttribute(e, n) && s.passes(e, n) && !yield(n) {
			return false
		}
	}
	return true
}

func (s *step) walkAncestors(e *evaluation, n node, backward bool, yield func(node) bool) bool {
	if s.axis == ancestor {
		n = parentOf(n)
	}
	var found []node
	for ; n.Node != nil && e.spend(1); n = parentOf(n) {
		switch {
		case !s.accepts(e, n):
		case !backward:
			found = append(found, n)
		case !yield(n):
			return false
		}
	}
	slices.Reverse(found)
	return yieldAll(found, yield)
}

// stretch is the nodes from first to last: only the children of parent or, if that is nil, all of them in document order.
// It is empty if first or last is nil.
type stretch struct{ parent, first, last *html.Node }

// stretchFrom returns the nodes on an axis that leads down or sideways. For preceding, it includes the ancestors.
func (s *step) stretchFrom(e *evaluation, n node) stretch {
	// HTML's <link> has no content, so spiders that read a feed as HTML take the text after it for the URL.
	wantsLinkText := s.test.kind == aText && e.tree.XML && n.Type == html.ElementNode && n.Data == "link" && n.FirstChild != nil
	switch {
	case s.axis == following:
		_, last := e.bounds()
		if n.attr != 0 || wantsLinkText {
			return stretch{first: next(n.Node), last: last}
		}
		return stretch{first: nextOutside(n.Node), last: last}
	case s.axis == preceding:
		document, _ := e.bounds()
		for at := n.Node; at != nil; at = at.Parent {
			if at.PrevSibling != nil {
				return stretch{first: document, last: previous(at)}
			}
		}
	case n.attr != 0:
	case s.axis == child, s.axis == followingSibling && wantsLinkText:
		return stretch{n.Node, n.FirstChild, n.LastChild}
	case s.axis == descendant:
		return stretch{first: n.FirstChild, last: lastInside(n.Node)}
	case s.axis == descendantOrSelf:
		return stretch{first: n.Node, last: lastInside(n.Node)}
	case n.Parent == nil:
	case s.axis == followingSibling:
		return stretch{n.Parent, n.NextSibling, n.Parent.LastChild}
	default:
		return stretch{n.Parent, n.Parent.FirstChild, n.PrevSibling}
	}
	return stretch{}
}

// longWalk is how many nodes a walk visits before it looks for an index.
const longWalk = 128

func (s *step) walkStretch(e *evaluation, r stretch, backward bool, yield func(node) bool) bool {
	if r.first == nil || r.last == nil {
		return true
	}
	n, end := r.first, r.last
	if backward {
		n, end = end, n
	}
	// Most nodes are ruled out by the length of their name, with no call.
	length := -1
	if s.test.kind == named && !e.tree.XML && len(s.test.name) == len(s.test.lower) {
		length = len(s.test.name)
	}
	for visited := 1; ; visited++ {
		if visited%longWalk == 0 && !e.spend(longWalk) {
			return false
		}
		if visited == longWalk {
			if x := s.indexFor(e, r.parent); x != nil {
				return x.walk(e, n, end, backward, yield)
			}
		}
		if (length < 0 || length == len(n.Data)) && s.test.matches(e, n) && s.passes(e, node{Node: n}) && !yield(node{Node: n}) {
			return false
		}
		switch {
		case n == end:
			return e.spend(visited % longWalk)
		case r.parent == nil && !backward:
			n = next(n)
		case r.parent == nil:
			n = previous(n)
		case backward:
			n = n.PrevSibling
		default:
			n = n.NextSibling
		}
	}
}

// count returns how many nodes walk would yield. With an index, count(preceding-sibling::tr) need not visit them.
func (s *step) count(e *evaluation, from node) (count int) {
	if s.axis == child || s.axis == descendant || s.axis == followingSibling || s.axis == following ||
		s.axis == precedingSibling || s.axis == preceding {
		r := s.stretchFrom(e, from)
		if x := e.tree.indexes[s.indexKey(e, r.parent)]; x != nil && x.built && r.first != nil && r.last != nil {
			count = len(x.between(e, r.first, r.last))
			for up := from.Parent; s.axis == preceding && up != nil && e.spend(1); up = up.Parent {
				if at := (node{Node: up}); s.accepts(e, at) && e.compare(at, node{Node: r.last}) <= 0 {
					count--
				}
			}
			return count
		}
	}
	s.walk(e, from, false, func(node) bool { count++; return true })
	return count
}
