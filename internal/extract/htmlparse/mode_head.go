package htmlparse

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// In each mode, a case that returns has dealt with the token, and the code after the switch is the standard's "anything else".

// initial is 13.2.6.4.1.
func initial(b *builder, t *token) {
	switch t.kind {
	case textToken:
		if t.cutSpace(); t.data == "" {
			return
		}
	case commentToken:
		b.insertComment(t)
		return
	case doctypeToken:
		d := parseDoctype(t.data)
		n := b.newNode(html.DoctypeNode, d.name)
		if d.hasPublic {
			n.Attr = append(n.Attr, html.Attribute{Key: "public", Val: d.public})
		}
		if d.hasSystem {
			n.Attr = append(n.Attr, html.Attribute{Key: "system", Val: d.system})
		}
		b.place(n)
		b.tree.Quirks, b.mode = d.isQuirky(), beforeHTML
		return
	}
	b.tree.Quirks = true
	b.reprocess(beforeHTML, t)
}

// isIgnoredBeforeBody is true of doctypes, and of all end tags but those that imply a body.
func isIgnoredBeforeBody(t *token) bool {
	return t.kind == doctypeToken || t.kind == endTag && !t.is(endTag, atom.Body, atom.Html, atom.Br)
}

// beforeHTML is 13.2.6.4.2.
func beforeHTML(b *builder, t *token) {
	switch {
	case t.kind == textToken:
		if t.cutSpace(); t.data == "" {
			return
		}
	case t.kind == commentToken:
		b.insertComment(t)
		return
	case t.is(startTag, atom.Html):
		b.insert(t)
		b.mode = beforeHead
		return
	case isIgnoredBeforeBody(t) && !t.is(endTag, atom.Head):
		return
	}
	b.insertImplied(atom.Html)
	b.reprocess(beforeHead, t)
}

// beforeHead is 13.2.6.4.3.
func beforeHead(b *builder, t *token) {
	switch {
	case t.kind == textToken:
		if t.cutSpace(); t.data == "" {
			return
		}
	case t.kind == commentToken, t.is(startTag, atom.Html):
		inBody(b, t)
		return
	case t.is(startTag, atom.Head):
		b.head, b.mode = b.insert(t), inHead
		return
	case isIgnoredBeforeBody(t) && !t.is(endTag, atom.Head):
		return
	}
	b.head = b.insertImplied(atom.Head)
	b.reprocess(inHead, t)
}

// belongsInHead is true of the start tags that the later modes hand to inHead.
func belongsInHead(t *token) bool {
	return t.is(startTag, atom.Base, atom.Basefont, atom.Bgsound, atom.Link, atom.Meta, atom.Noframes, atom.Script, atom.Style,
		atom.Template, atom.Title)
}

// inHead is 13.2.6.4.4.
func inHead(b *builder, t *token) {
	switch {
	case t.kind == textToken:
		if b.insertText(t.cutSpace()); t.data == "" {
			return
		}
	case t.kind == commentToken, t.is(startTag, atom.Html):
		inBody(b, t)
		return
	case t.is(startTag, atom.Base):
		base := b.insertVoid(t)
		hasHref := slices.ContainsFunc(base.Attr, func(a html.Attribute) bool { return a.Key == "href" })
		if hasHref && b.tree.Base == nil && !b.inTemplate() {
			b.tree.Base = base
		}
		return
	case t.is(startTag, atom.Basefont, atom.Bgsound, atom.Link, atom.Meta):
		b.insertVoid(t)
		return
	case t.is(startTag, atom.Title, atom.Noframes, atom.Style, atom.Script):
		b.insertRawText(t)
		return
	case t.is(startTag, atom.Noscript):
		b.insert(t)
		b.mode = inHeadNoscript
		return
	case t.is(endTag, atom.Head):
		b.open.pop()
		b.mode = afterHead
		return
	case t.is(startTag, atom.Template):
		b.insert(t)
		b.formatting.addMarker()
		b.framesetOK, b.mode, b.templateModes = false, inTemplate, append(b.templateModes, inTemplate)
		return
	case t.is(endTag, atom.Template):
		if b.inTemplate() {
			b.closeTemplate()
		}
		return
	case t.is(startTag, atom.Head), isIgnoredBeforeBody(t):
		return
	}
	b.open.pop()
	b.reprocess(afterHead, t)
}

func (b *builder) closeTemplate() {
	b.open.popFrom(b.open.last(atom.Template))
	b.formatting.clearToMarker()
	b.templateModes = b.templateModes[:len(b.templateModes)-1]
	b.resetMode()
}

// inHeadNoscript is 13.2.6.4.5.
func inHeadNoscript(b *builder, t *token) {
	switch {
	case t.kind == textToken:
		if b.insertText(t.cutSpace()); t.data == "" {
			return
		}
	case t.is(endTag, atom.Noscript):
		b.open.pop()
		b.mode = inHead
		return
	case t.kind == commentToken,
		t.is(startTag, atom.Html, atom.Basefont, atom.Bgsound, atom.Link, atom.Meta, atom.Noframes, atom.Style):
		inHead(b, t)
		return
	case t.kind == doctypeToken, t.is(startTag, atom.Head, atom.Noscript), t.kind == endTag && t.tag != atom.Br:
		return
	}
	b.open.pop()
	b.reprocess(inHead, t)
}

// afterHead is 13.2.6.4.6.
func afterHead(b *builder, t *token) {
	switch {
	case t.kind == textToken:
		if b.insertText(t.cutSpace()); t.data == "" {
			return
		}
	case t.kind == commentToken, t.is(startTag, atom.Html):
		inBody(b, t)
		return
	case t.is(startTag, atom.Body):
		b.insert(t)
		b.framesetOK, b.mode = false, inBody
		return
	case t.is(startTag, atom.Frameset):
		b.insert(t)
		b.mode = inFrameset
		return
	case belongsInHead(t):
		b.open.push(b.head)
		inHead(b, t)
		b.open.remove(b.head)
		return
	case t.is(startTag, atom.Head), isIgnoredBeforeBody(t):
		return
	}
	b.insertImplied(atom.Body)
	b.reprocess(inBody, t)
}
