package htmlparse

import (
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/net/html"
)

// A slab is small, so that a small page that is never released wastes little.
const slabSize = 128

type (
	nodeSlab      [slabSize]html.Node
	attributeSlab [slabSize]html.Attribute
)

// The pools hold slabs that have been zeroed.
var (
	nodeSlabs      = sync.Pool{New: func() any { return new(nodeSlab) }}
	attributeSlabs = sync.Pool{New: func() any { return new(attributeSlab) }}
)

// arena hands out the nodes and attributes of one tree.
type arena struct {
	nodeSlabs      []*nodeSlab
	attributeSlabs []*attributeSlab
	// nodesLeft and attributesLeft are how many are free at the end of the last slab of each kind.
	nodesLeft, attributesLeft int
}

func (a *arena) newNode(m *meter) *html.Node {
	if a.nodesLeft == 0 {
		m.addNodes(slabSize)
		a.nodeSlabs, a.nodesLeft = append(a.nodeSlabs, nodeSlabs.Get().(*nodeSlab)), slabSize
	}
	a.nodesLeft--
	return &a.nodeSlabs[len(a.nodeSlabs)-1][slabSize-1-a.nodesLeft]
}

// placeOf returns the slab that has n, and its index there.
func (a *arena) placeOf(n *html.Node) (slab, index int) {
	for slab, nodes := range a.nodeSlabs {
		if offset := uintptr(unsafe.Pointer(n)) - uintptr(unsafe.Pointer(nodes)); offset < unsafe.Sizeof(*nodes) {
			return slab, int(offset / unsafe.Sizeof(*n))
		}
	}
	panic("htmlparse: the node is of another tree")
}

// copyAttributes returns a copy that has no spare capacity, so that appending to it cannot reach another element's.
func (a *arena) copyAttributes(m *meter, attributes []html.Attribute) []html.Attribute {
	count := len(attributes)
	if count > slabSize/4 {
		m.addNodes(count / 2)
		return slices.Clip(slices.Clone(attributes))
	}
	if count > a.attributesLeft {
		m.addNodes(slabSize / 2)
		a.attributeSlabs, a.attributesLeft = append(a.attributeSlabs, attributeSlabs.Get().(*attributeSlab)), slabSize
	}
	start := slabSize - a.attributesLeft
	a.attributesLeft -= count
	copied := a.attributeSlabs[len(a.attributeSlabs)-1][start : start+count : start+count]
	copy(copied, attributes)
	return copied
}

func (a *arena) release() {
	if len(a.nodeSlabs)*slabSize > LargeTree {
		return // the pools would keep all that memory for pages that do not need it
	}
	for _, slab := range a.nodeSlabs {
		clear(slab[:])
		nodeSlabs.Put(slab)
	}
	for _, slab := range a.attributeSlabs {
		clear(slab[:])
		attributeSlabs.Put(slab)
	}
}
