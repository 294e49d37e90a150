package htmlparse

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// inBody is 13.2.6.4.7.
func inBody(b *builder, t *token) {
	switch t.kind {
	case textToken:
		text := t.data
		if b.tokenizer.hasNUL {
			text = strings.ReplaceAll(text, "\x00", "")
		}
		if text != "" {
			b.reconstructFormatting()
			b.insertText(text)
			b.framesetOK = b.framesetOK && isSpace(text)
		}
	case startTag:
		startTagInBody(b, t)
	case endTag:
		endTagInBody(b, t)
	case commentToken:
		b.insertComment(t)
	case eofToken:
		if b.inTemplate() {
			inTemplate(b, t)
		}
	}
}

var headings = []atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}

func startTagInBody(b *builder, t *token) {
	open := &b.open
	switch t.tag {
	case atom.Html:
		if !b.inTemplate() {
			b.mergeAttributes(open.elements[0], t)
		}
	case atom.Base, atom.Basefont, atom.Bgsound, atom.Link, atom.Meta, atom.Noframes, atom.Script, atom.Style, atom.Template,
		atom.Title:
		inHead(b, t)
	case atom.Body:
		if !b.inTemplate() && len(open.elements) > 1 && tagOf(open.elements[1]) == atom.Body {
			b.framesetOK = false
			b.mergeAttributes(open.elements[1], t)
		}
	case atom.Frameset:
		if b.framesetOK && len(open.elements) > 1 && tagOf(open.elements[1]) == atom.Body {
			detach(open.elements[1])
			open.popFrom(1)
			b.insert(t)
			b.mode = inFrameset
		}
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Center, atom.Details, atom.Dialog, atom.Dir, atom.Div,
		atom.Dl, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Header, atom.Hgroup, atom.Main, atom.Menu,
		atom.Nav, atom.Ol, atom.P, atom.Search, atom.Section, atom.Summary, atom.Ul:
		open.closeParagraph()
		b.insert(t)
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		open.closeParagraph()
		if slices.Contains(headings, open.currentTag()) {
			open.pop()
		}
		b.insert(t)
	case atom.Pre, atom.Listing:
		open.closeParagraph()
		b.insert(t)
		b.skipNewline, b.framesetOK = true, false
	case atom.Form:
		if b.form == nil || b.inTemplate() {
			open.closeParagraph()
			if form := b.insert(t); !b.inTemplate() {
				b.form = form
			}
		}
	case atom.Li:
		startListItem(b, t, atom.Li)
	case atom.Dd, atom.Dt:
		startListItem(b, t, atom.Dd, atom.Dt)
	case atom.Plaintext:
		open.closeParagraph()
		b.insert(t)
		b.tokenizer.plaintext = true
	case atom.Button:
		open.close(defaultScope, atom.Button)
		b.reconstructFormatting()
		b.associate(b.insert(t))
		b.framesetOK = false
	case atom.A:
		if earlier := b.formatting.last(atom.A); earlier != nil {
			b.adoptionAgency(t)
			b.formatting.remove(earlier)
			open.remove(earlier)
		}
		startFormatting(b, t)
	case atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
		startFormatting(b, t)
	case atom.Nobr:
		if b.reconstructFormatting(); open.has(defaultScope, atom.Nobr) {
			b.adoptionAgency(t)
		}
		startFormatting(b, t)
	case atom.Applet, atom.Marquee, atom.Object:
		b.reconstructFormatting()
		b.insert(t)
		b.formatting.addMarker()
		b.framesetOK = false
	case atom.Table:
		if !b.tree.Quirks {
			open.closeParagraph()
		}
		b.insert(t)
		b.framesetOK, b.mode = false, inTable
	case atom.Image:
		t.tag, t.data = atom.Img, "img"
		fallthrough
	case atom.Area, atom.Br, atom.Embed, atom.Img, atom.Keygen, atom.Wbr:
		b.reconstructFormatting()
		b.insertVoid(t)
		b.framesetOK = false
	case atom.Input:
		open.close(defaultScope, atom.Select)
		b.reconstructFormatting()
		b.associate(b.insertVoid(t))
		b.framesetOK = b.framesetOK && isHiddenInput(t)
	case atom.Param, atom.Source, atom.Track:
		b.insertVoid(t)
	case atom.Hr:
		if open.closeParagraph(); open.has(defaultScope, atom.Select) {
			open.generateImpliedEndTags(0)
		}
		b.insertVoid(t)
		b.framesetOK = false
	case atom.Textarea:
		b.associate(b.insertRawText(t))
		b.framesetOK = false
	case atom.Xmp:
		open.closeParagraph()
		b.reconstructFormatting()
		fallthrough
	case atom.Iframe:
		b.framesetOK = false
		fallthrough
	case atom.Noembed:
		b.insertRawText(t)
	case atom.Select:
		if !open.close(defaultScope, atom.Select) {
			b.reconstructFormatting()
			b.associate(b.insert(t))
			b.framesetOK = false
		}
	case atom.Option, atom.Optgroup:
		startOption(b, t)
	case atom.Rb, atom.Rtc:
		if open.has(defaultScope, atom.Ruby) {
			open.generateImpliedEndTags(0)
		}
		b.insert(t)
	case atom.Rp, atom.Rt:
		if open.has(defaultScope, atom.Ruby) {
			open.generateImpliedEndTags(atom.Rtc)
		}
		b.insert(t)
	case atom.Math, atom.Svg:
		b.reconstructFormatting()
		b.insertForeign(t, t.data)
	case atom.Caption, atom.Col, atom.Colgroup, atom.Frame, atom.Head, atom.Tbody, atom.Td, atom.Tfoot, atom.Th, atom.Thead,
		atom.Tr: // these are ignored here
	default:
		b.reconstructFormatting()
		b.insert(t)
	}
}

// startListItem first closes an open item that has one of the tags.
func startListItem(b *builder, t *token, tags ...atom.Atom) {
	b.open.close(func(n *html.Node) bool {
		return tagOf(n) != atom.Address && tagOf(n) != atom.Div && tagOf(n) != atom.P && isSpecial(n)
	}, tags...)
	b.open.closeParagraph()
	b.insert(t)
	b.framesetOK = false
}

func startFormatting(b *builder, t *token) {
	b.reconstructFormatting()
	n := b.insert(t)
	b.formatting.push(n, len(b.open.elements)-1)
}

func startOption(b *builder, t *token) {
	switch inSelect := b.open.has(defaultScope, atom.Select); {
	case inSelect && t.tag == atom.Option:
		b.open.generateImpliedEndTags(atom.Optgroup)
	case inSelect:
		b.open.generateImpliedEndTags(0)
	case b.open.currentTag() == atom.Option:
		b.open.pop()
	}
	b.reconstructFormatting()
	b.insert(t)
}

func isHiddenInput(t *token) bool {
	return slices.ContainsFunc(t.attributes, func(a html.Attribute) bool {
		return a.Key == "type" && strings.EqualFold(a.Val, "hidden")
	})
}

func endTagInBody(b *builder, t *token) {
	open := &b.open
	switch t.tag {
	case atom.Template:
		inHead(b, t)
	case atom.Body:
		if open.has(defaultScope, atom.Body) {
			b.mode = afterBody
		}
	case atom.Html:
		if open.has(defaultScope, atom.Body) {
			b.reprocess(afterBody, t)
		}
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Button, atom.Center, atom.Details, atom.Dialog, atom.Dir,
		atom.Div, atom.Dl, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Header, atom.Hgroup, atom.Listing,
		atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.Pre, atom.Search, atom.Section, atom.Select, atom.Summary, atom.Ul,
		atom.Dd, atom.Dt:
		open.close(defaultScope, t.tag)
	case atom.Form:
		endForm(b)
	case atom.P:
		if !open.closeParagraph() {
			b.insertImplied(atom.P)
			open.pop()
		}
	case atom.Li:
		open.close(listItemScope, atom.Li)
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		open.close(defaultScope, headings...)
	case atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small, atom.Strike,
		atom.Strong, atom.Tt, atom.U:
		b.adoptionAgency(t)
	case atom.Applet, atom.Marquee, atom.Object:
		if open.close(defaultScope, t.tag) {
			b.formatting.clearToMarker()
		}
	case atom.Br:
		startTagInBody(b, &token{kind: startTag, tag: atom.Br, data: "br"})
	default:
		b.closeOtherElement(t)
	}
}

// endForm closes the form alone, and leaves open whatever was opened inside it.
func endForm(b *builder) {
	if b.inTemplate() {
		b.open.close(defaultScope, atom.Form)
		return
	}
	form := b.form
	if b.form = nil; form != nil && b.open.hasElement(form) {
		b.open.generateImpliedEndTags(0)
		b.open.remove(form)
	}
}

// closeOtherElement is the rule for "any other end tag".
func (b *builder) closeOtherElement(t *token) {
	matches := func(n *html.Node) bool {
		return n.Namespace == "" && n.DataAtom == t.tag && (t.tag != 0 || n.Data == t.data)
	}
	i := b.open.search(func(n *html.Node) bool { return matches(n) || isSpecial(n) })
	b.meter.step((len(b.open.elements) - i) * (len(t.data) / bytesPerStep))
	if matches(b.open.elements[i]) {
		b.open.popFrom(i)
	}
}
