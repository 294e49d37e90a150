package htmlparse

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// afterBody is 13.2.6.4.17.
func afterBody(b *builder, t *token) {
	switch {
	case t.kind == commentToken:
		appendChild(b.open.elements[0], b.newNode(html.CommentNode, t.data))
	case t.is(endTag, atom.Html):
		b.mode = afterAfterBody
	default:
		afterAfterBody(b, t)
	}
}

// inFrameset is 13.2.6.4.18.
func inFrameset(b *builder, t *token) {
	switch {
	case t.is(startTag, atom.Frameset):
		b.insert(t)
	case t.is(endTag, atom.Frameset):
		if b.open.pop(); b.open.currentTag() != atom.Frameset {
			b.mode = afterFrameset
		}
	case t.is(startTag, atom.Frame):
		b.insertVoid(t)
	case !t.is(endTag, atom.Html):
		afterFrameset(b, t)
	}
}

// afterFrameset is 13.2.6.4.19.
func afterFrameset(b *builder, t *token) {
	switch {
	case t.kind == textToken:
		b.insertText(onlySpace(t.data))
	case t.is(endTag, atom.Html):
		b.mode = afterAfterFrameset
	case t.kind == commentToken, t.is(startTag, atom.Html, atom.Noframes):
		inBody(b, t)
	}
}

// afterAfterBody is 13.2.6.4.20.
func afterAfterBody(b *builder, t *token) {
	switch {
	case t.kind == commentToken:
		appendChild(b.tree.Root, b.newNode(html.CommentNode, t.data))
	case t.kind == textToken && isSpace(t.data), t.kind == doctypeToken, t.kind == eofToken, t.is(startTag, atom.Html):
		inBody(b, t)
	default:
		b.reprocess(inBody, t)
	}
}

// afterAfterFrameset is 13.2.6.4.21.
func afterAfterFrameset(b *builder, t *token) {
	switch {
	case t.kind == commentToken:
		appendChild(b.tree.Root, b.newNode(html.CommentNode, t.data))
	case t.kind == textToken:
		t.data = onlySpace(t.data)
		inBody(b, t)
	case t.is(startTag, atom.Html, atom.Noframes):
		inBody(b, t)
	}
}

// onlySpace returns the white space in text, for the modes that ignore every other character.
func onlySpace(text string) string {
	return strings.Map(func(c rune) rune {
		if strings.ContainsRune(whitespace, c) {
			return c
		}
		return -1
	}, text)
}
