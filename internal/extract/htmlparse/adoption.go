package htmlparse

import (
	"slices"

	"golang.org/x/net/html"
)

// adoptionAgency is the algorithm at the end of 13.2.6.4.7. It closes a formatting element, which may have been left open
// across a block: <b>1<p>2</b>3 becomes <b>1</b><p><b>2</b>3</p>.
func (b *builder) adoptionAgency(t *token) {
	open, list := &b.open, &b.formatting
	if open.currentTag() == t.tag {
		switch i := list.indexOf(open.current()); i {
		case len(list.entries) - 1: // well-nested markup, for which the steps below come to the same
			list.entries = list.entries[:max(i, 0)]
			fallthrough
		case -1:
			open.pop()
			return
		}
	}
	for range 8 {
		formatting := list.last(t.tag)
		if formatting == nil {
			b.closeOtherElement(t)
			return
		}
		depth := open.indexOf(formatting)
		if depth < 0 {
			list.remove(formatting)
			return
		}
		if !open.hasElement(formatting) {
			return
		}
		distance := slices.IndexFunc(open.elements[depth:], isSpecial)
		if distance < 0 {
			open.popFrom(depth)
			list.remove(formatting)
			return
		}
		b.adopt(depth, depth+distance)
	}
}

// adopt is the rest of the algorithm's outer loop. It moves the "furthest block" out of the formatting element, and puts a
// copy of that element inside the block. Both are given by their index on the stack.
func (b *builder) adopt(depth, blockDepth int) {
	open, list := &b.open, &b.formatting
	formatting, block, commonAncestor := open.elements[depth], open.elements[blockDepth], open.elements[depth-1]
	bookmark := formatting // the copy goes after this element in the list
	last := block
	for i, count := blockDepth-1, 1; i > depth; i, count = i-1, count+1 {
		node := open.elements[i]
		if count > 3 {
			list.remove(node)
		}
		listed := list.indexOf(node)
		if listed < 0 {
			open.remove(node)
			continue
		}
		node = b.clone(node)
		list.entries[listed].element, open.elements[i] = node, node
		if last == block {
			bookmark = node
		}
		detach(last)
		node.AppendChild(last)
		last = node
	}
	detach(last)
	parent, before := b.insertionPlace(commonAncestor)
	parent.InsertBefore(last, before)

	inner := b.clone(formatting)
	for child := block.FirstChild; child != nil; child = block.FirstChild {
		b.meter.step(1)
		block.RemoveChild(child)
		inner.AppendChild(child)
	}
	block.AppendChild(inner)

	open.remove(formatting)
	innerDepth := open.indexOf(block) + 1
	open.elements = slices.Insert(open.elements, innerDepth, inner)
	list.entries = slices.Insert(list.entries, list.indexOf(bookmark)+1, formattingEntry{inner, innerDepth})
	list.remove(formatting)
}

func detach(n *html.Node) {
	if n.Parent != nil {
		n.Parent.RemoveChild(n)
	}
}
