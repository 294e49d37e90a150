package htmlparse

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// This file is 13.2.6.1, "Creating and inserting nodes".

func (b *builder) newNode(kind html.NodeType, data string) *html.Node {
	n := b.tree.arena.newNode(&b.meter)
	n.Type, n.Data = kind, data
	return n
}

// clone returns an empty element like n. The two share their attributes, which count as copied all the same: whoever
// reads the tree meets them in each clone, and one long value could so make gigabytes of a small page.
func (b *builder) clone(n *html.Node) *html.Node {
	bytes := 0
	for _, attribute := range n.Attr {
		bytes += len(attribute.Key) + len(attribute.Val)
	}
	b.meter.addNodes(len(n.Attr)/2 + bytes/bytesPerNode)
	clone := b.newNode(html.ElementNode, n.Data)
	clone.DataAtom, clone.Attr = n.DataAtom, n.Attr
	return clone
}

// insertionPlace is the "appropriate place for inserting a node" in target. before is nil for the end of the parent.
func (b *builder) insertionPlace(target *html.Node) (parent, before *html.Node) {
	if b.fosterParenting && isTableStructure(target) {
		// What cannot stand in a table goes before it.
		holder := b.open.elements[b.open.search(tableScope)]
		if tagOf(holder) == atom.Table {
			return holder.Parent, holder
		}
		return holder, nil
	}
	return target, nil
}

func isTableStructure(n *html.Node) bool {
	switch tagOf(n) {
	case atom.Table, atom.Tbody, atom.Tfoot, atom.Thead, atom.Tr:
		return true
	}
	return false
}

// place puts a new node in the appropriate place.
func (b *builder) place(n *html.Node) {
	switch {
	case len(b.open.elements) == 0:
		appendChild(b.tree.Root, n)
	case b.fosterParenting:
		parent, before := b.insertionPlace(b.open.current())
		parent.InsertBefore(n, before)
	default:
		appendChild(b.open.current(), n)
	}
}

// appendChild is the method of that name without its checks, so that it is inlined.
func appendChild(parent, child *html.Node) {
	if last := parent.LastChild; last != nil {
		last.NextSibling, child.PrevSibling = child, last
	} else {
		parent.FirstChild = child
	}
	parent.LastChild, child.Parent = child, parent
}

// insertVoid inserts an element for a start tag, and does not leave it open.
func (b *builder) insertVoid(t *token) *html.Node {
	n := b.newNode(html.ElementNode, t.data)
	n.DataAtom = t.tag
	if len(t.attributes) > 0 {
		n.Attr = b.tree.arena.copyAttributes(&b.meter, t.attributes)
	}
	b.place(n)
	if b.options.OnTag != nil && t.end > 0 {
		page := b.tokenizer.page
		b.line, b.lineCounted = b.line+strings.Count(page[b.lineCounted:t.start], "\n"), t.start
		b.options.OnTag(n, page[t.start:t.end], b.line)
	}
	return n
}

func (b *builder) insert(t *token) *html.Node {
	n := b.insertVoid(t)
	b.open.push(n)
	return n
}

// insertImplied inserts an element for which the page has no tag.
func (b *builder) insertImplied(tag atom.Atom) *html.Node {
	b.tree.ImpliedTbody = b.tree.ImpliedTbody || tag == atom.Tbody
	return b.insert(&token{kind: startTag, tag: tag, data: tag.String()})
}

// insertRawText inserts an element that holds only text, with that text. It does the work of the "text" insertion mode.
func (b *builder) insertRawText(t *token) *html.Node {
	n := b.insertVoid(t)
	if t.selfClosing && b.options.SelfClosing {
		return n
	}
	text := b.tokenizer.rawText(t.tag)
	if t.tag == atom.Textarea {
		text = strings.TrimPrefix(text, "\n")
	}
	if text != "" {
		appendChild(n, b.newNode(html.TextNode, text))
	}
	return n
}

// associate gives a control to the form that the form element pointer names.
func (b *builder) associate(control *html.Node) {
	if b.form != nil && !b.inTemplate() {
		b.tree.Controls = append(b.tree.Controls, Control{control, b.form})
	}
}

func (b *builder) insertComment(t *token) { b.place(b.newNode(html.CommentNode, t.data)) }

func (b *builder) insertText(text string) {
	if text == "" || b.options.OmitText {
		return
	}
	previous := b.open.current().LastChild
	if b.fosterParenting {
		parent, before := b.insertionPlace(b.open.current())
		if previous = parent.LastChild; before != nil {
			previous = before.PrevSibling
		}
	}
	if previous == nil || previous.Type != html.TextNode {
		b.place(b.newNode(html.TextNode, text))
		return
	}
	const short = 256
	if len(previous.Data) < short {
		previous.Data += text
		return
	}
	joined := b.joinedText[previous]
	if joined == nil {
		if b.joinedText == nil {
			b.joinedText = map[*html.Node]*strings.Builder{}
		}
		joined = new(strings.Builder)
		joined.WriteString(previous.Data)
		b.joinedText[previous] = joined
	}
	joined.WriteString(text)
	previous.Data = joined.String()
}

// mergeAttributes gives the html or body element those attributes of a repeated start tag that it lacks.
func (b *builder) mergeAttributes(n *html.Node, t *token) {
	names := b.rootAttributes[n]
	if names == nil {
		if b.rootAttributes == nil {
			b.rootAttributes = map[*html.Node]map[string]bool{}
		}
		names = map[string]bool{}
		for _, attribute := range n.Attr {
			names[attribute.Key] = true
		}
		b.rootAttributes[n] = names
	}
	for _, attribute := range t.attributes {
		if !names[attribute.Key] {
			b.meter.addNodes(1)
			names[attribute.Key] = true
			n.Attr = append(n.Attr, attribute)
		}
	}
}
