package xpath

import (
	"slices"

	"golang.org/x/net/html"
)

// An index lists the nodes that a step accepts, among the children of one parent or in the whole document. Without one,
// preceding::h2[1] from each row of a table would pass all the rows before it, and take quadratic time.
type index struct {
	longWalks int // before it was built
	built     bool
	nodes     []*html.Node // in document order
}

type indexKey struct {
	step   *step
	parent *html.Node // nil for the whole document
	root   *html.Node // nil unless the step's filters depend on it
}

const (
	// walksBeforeIndex keeps a step that is taken only a few times from paying for an index.
	walksBeforeIndex = 16
	// maxIndexed bounds the memory of a tree's indexes, in pointers. An empty index takes about indexOverhead.
	maxIndexed    = 8 << 20
	indexOverhead = 16
)

func (s *step) indexKey(e *evaluation, parent *html.Node) indexKey {
	if s.uses&usesRoot != 0 {
		return indexKey{s, parent, e.root}
	}
	return indexKey{s, parent, nil}
}

// indexFor counts a long walk, and returns the index for it if there have been enough of them.
func (s *step) indexFor(e *evaluation, parent *html.Node) *index {
	t, key := e.tree, s.indexKey(e, parent)
	x := t.indexes[key]
	if x == nil {
		if t.indexes == nil || t.indexed > maxIndexed {
			t.indexes, t.indexed = map[indexKey]*index{}, 0
		}
		x = &index{}
		t.indexes[key] = x
		t.indexed += indexOverhead
	}
	if x.built {
		return x
	}
	if x.longWalks++; x.longWalks < walksBeforeIndex {
		return nil
	}
	n, _ := e.bounds()
	advance := next
	if parent != nil {
		n, advance = parent.FirstChild, func(n *html.Node) *html.Node { return n.NextSibling }
	}
	var nodes []*html.Node
	for ; n != nil && e.spend(1); n = advance(n) {
		if s.accepts(e, node{Node: n}) {
			nodes = append(nodes, n)
		}
	}
	if e.err != nil {
		return nil
	}
	x.nodes, x.built = nodes, true
	t.indexed += len(nodes)
	return x
}

// between returns the index's nodes from first to last.
func (x *index) between(e *evaluation, first, last *html.Node) []*html.Node {
	compare := func(a, b *html.Node) int { return e.compare(node{Node: a}, node{Node: b}) }
	from, _ := slices.BinarySearchFunc(x.nodes, first, compare)
	length, found := slices.BinarySearchFunc(x.nodes[from:], last, compare)
	if found {
		length++
	}
	return x.nodes[from : from+length]
}

// walk yields the index's nodes from start to end.
func (x *index) walk(e *evaluation, start, end *html.Node, backward bool, yield func(node) bool) bool {
	if backward {
		start, end = end, start
	}
	nodes := x.between(e, start, end)
	for i := range nodes {
		if backward {
			i = len(nodes) - 1 - i
		}
		if !e.spend(1) || !yield(node{Node: nodes[i]}) {
			return false
		}
	}
	return true
}
