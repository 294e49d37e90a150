package xpath

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// Tree is what evaluations learn about one document and can use again, so that a selector which is run on each of many rows
// does not pay for the whole page each time. All of it is built only when it is needed, and most pages need none. The zero Tree
// is ready for an HTML document. A Tree is not safe for concurrent use.
type Tree struct {
	// XML says that the document was parsed by package xmlparse.
	XML bool

	document, last *html.Node
	hops           int // the steps that contains and compare have walked while spans was nil
	spans          map[*html.Node]span
	names          map[spelling]bool
	ids            map[string]*html.Node
	indexes        map[indexKey]*index
	indexed        int // the size of indexes, in nodes
}

// span has the numbers, in document order, of a node and of the last node inside it.
type span struct{ first, last int32 }

// spelling is a name that an element or an attribute has.
type spelling struct {
	name        string
	isAttribute bool
	anyCase     bool // name is an element's, in lower case whatever the document wrote
}

// maxHops is about as much walking as numbering the nodes of an ordinary page costs.
const maxHops = 100_000

// bounds returns the first and the last node of the document.
func (e *evaluation) bounds() (document, last *html.Node) {
	t := e.tree
	if t.document == nil {
		for t.document = e.root; t.document.Parent != nil; {
			t.document = t.document.Parent
		}
		t.last = lastInside(t.document)
	}
	return t.document, t.last
}

// numbered reports whether the tree has spans. It makes them once doing without has cost enough.
func (e *evaluation) numbered() bool {
	t := e.tree
	if t.spans == nil && t.hops > maxHops {
		t.spans = map[*html.Node]span{}
		document, _ := e.bounds()
		t.number(document, 0)
	}
	return t.spans != nil
}

func (t *Tree) number(n *html.Node, first int32) (last int32) {
	last = first
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		last = t.number(child, last+1)
	}
	t.spans[n] = span{first, last}
	return last
}

// spanOf puts the nodes that re:match makes, which are not in the document, after all others.
func (t *Tree) spanOf(n *html.Node) span {
	if s, ok := t.spans[n]; ok {
		return s
	}
	return span{math.MaxInt32, math.MaxInt32}
}

// contains reports whether inner is outer or is inside it.
func (e *evaluation) contains(outer, inner *html.Node) bool {
	if e.numbered() {
		o, i := e.tree.spanOf(outer), e.tree.spanOf(inner)
		return o.first <= i.first && i.first <= o.last
	}
	for ; inner != nil && inner != outer && inner != outer.Parent; inner = inner.Parent {
		e.tree.hops++
	}
	return inner == outer
}

// compare orders two nodes as they are in the document.
func (e *evaluation) compare(a, b node) int {
	switch {
	case a.Node == b.Node || !e.spend(1):
		return cmp.Compare(a.attr, b.attr)
	case e.numbered():
		return cmp.Compare(e.tree.spanOf(a.Node).first, e.tree.spanOf(b.Node).first)
	}
	x, y := a.Node, b.Node
	deeper := e.tree.depth(x) - e.tree.depth(y)
	for range deeper {
		x = x.Parent
	}
	for range -deeper {
		y = y.Parent
	}
	if x == y {
		return deeper
	}
	for x.Parent != y.Parent {
		x, y = x.Parent, y.Parent
	}
	if x.Parent == nil { // one of them is from re:match
		return cmp.Compare(x.Type, y.Type)
	}
	for after, before := x, x; ; after, before = after.NextSibling, before.PrevSibling {
		e.tree.hops++
		if after == y || before == nil {
			return -1
		}
		if before == y || after == nil {
			return 1
		}
	}
}

func (t *Tree) depth(n *html.Node) (depth int) {
	for ; n != nil; n = n.Parent {
		depth++
	}
	t.hops += depth
	return depth
}

// sort puts nodes in document order, and removes repeats.
func (e *evaluation) sort(nodes []node) []node {
	if !slices.IsSortedFunc(nodes, e.compare) {
		slices.SortFunc(nodes, e.compare)
	}
	return slices.Compact(nodes)
}

// has reports whether any element or attribute in the document is spelled so.
func (e *evaluation) has(s spelling) bool {
	t := e.tree
	if t.names == nil {
		t.names = map[spelling]bool{}
		for n, _ := e.bounds(); n != nil; n = next(n) {
			if n.Type == html.ElementNode {
				if exact := (spelling{name: n.Data}); !t.names[exact] {
					t.names[exact], t.names[spelling{name: strings.ToLower(n.Data), anyCase: true}] = true, true
				}
				for i := range n.Attr {
					t.names[spelling{name: n.Attr[i].Key, isAttribute: true}] = true
				}
			}
		}
	}
	return t.names[s]
}

// elementByID returns the first element with an id, or nil.
func (e *evaluation) elementByID(id string) *html.Node {
	t := e.tree
	if t.ids == nil {
		t.ids = map[string]*html.Node{}
		for _, n := e.bounds(); n != nil; n = previous(n) {
			if value, ok := attributeValue(n, "id"); ok {
				t.ids[value] = n
			}
		}
	}
	return t.ids[id]
}

func attributeValue(n *html.Node, key string) (string, bool) {
	for i := range n.Attr {
		if n.Attr[i].Key == key {
			return n.Attr[i].Val, true
		}
	}
	return "", false
}

// next returns the node after n in document order, or nil.
func next(n *html.Node) *html.Node {
	if n.FirstChild != nil {
		return n.FirstChild
	}
	return nextOutside(n)
}

// nextOutside returns the first node after n that is not inside it, or nil.
func nextOutside(n *html.Node) *html.Node {
	for n.NextSibling == nil {
		if n = n.Parent; n == nil {
			return nil
		}
	}
	return n.NextSibling
}

// previous returns the node before n in document order, or nil.
func previous(n *html.Node) *html.Node {
	if n.PrevSibling == nil {
		return n.Parent
	}
	return lastInside(n.PrevSibling)
}

// lastInside returns the last of n's descendants, or n if it has none.
func lastInside(n *html.Node) *html.Node {
	for n.LastChild != nil {
		n = n.LastChild
	}
	return n
}
