// Package htmlparse parses a page as section 13.2 of the HTML standard says, into the nodes of golang.org/x/net/html.
// It parses whole documents, with scripting off.
//
// It is quick because it works in place. Names, values and text are slices of the page, and are copied only where a
// character reference, a CR, a NUL or upper case needs it. Nodes come from slabs, which the next page can use again.
//
// The files follow the standard:
//
//	13.2.4    Parse state         stack.go, formatting.go
//	13.2.5    Tokenization        tokenizer.go, rawtext.go, declaration.go, charref.go
//	13.2.6    Tree construction   builder.go, insert.go
//	13.2.6.4  Insertion modes     mode_head.go, mode_body.go, mode_table.go, mode_end.go; quirks.go, adoption.go
//	13.2.6.5  Foreign content     foreign.go
//
// Parse errors are not reported. A template's content is its children, and a processing instruction is a comment, because
// an html.Node has no other place for them.
package htmlparse

import (
	"context"

	"golang.org/x/net/html"
)

// Options are the choices of one parse. The zero value follows the standard, with no limit on nodes but the page's size.
type Options struct {
	// MaxNodes, if not zero, is how many nodes the tree may have. Two attributes count as one node.
	MaxNodes int
	// OnLarge, if set, is called when the tree grows past [LargeTree] nodes. It may wait, or end the parse with an error.
	OnLarge func() error
	// IsFragment says that the page is one of many pieces of a document. It lowers the limit on repairs, so that the work
	// for all the pieces is linear in the document. The tree is built in the same way.
	IsFragment bool
	// SelfClosing makes any tag that ends in "/>" an empty element, as in XHTML.
	SelfClosing bool
	// CDATA makes a CDATA section text in any element, as in XHTML.
	CDATA bool
	// OmitText leaves out the text nodes, which are about half of a tree, except in raw text such as a title's.
	OmitText bool
	// OnTag, if set, is called with each element that a start tag has just put in the tree, the tag's source, and the
	// number of line feeds before it.
	OnTag func(element *html.Node, tag string, line int)
}

// Tree is a parsed page.
type Tree struct {
	Root *html.Node
	// Quirks says that the page's doctype, or the lack of one, puts a browser in quirks mode.
	Quirks bool
	// Base is the first base element with an href, outside any template, or nil.
	Base *html.Node
	// ImpliedTbody says that the tree has a tbody for which the page has no tag.
	ImpliedTbody bool
	// Controls lists the form controls that were read while a form was open.
	Controls []Control
	// Unclosed is the innermost element that was open when the page ended, or else the root.
	Unclosed *html.Node

	arena arena
}

// Control is a form control, and the form that the parser gave it to. That form need not be an ancestor: in
// <table><form><tr><td><input>, it is an empty element of the tree, and yet the input is its control.
type Control struct{ Element, Form *html.Node }

// Parse parses a page, in time and memory that are linear in its size. The error is a [*LimitError], the context's, or
// that of OnLarge.
func Parse(ctx context.Context, page string, options Options) (_ *Tree, err error) {
	b := newBuilder(ctx, page, options)
	defer func() {
		// A limit is met deep in the standard's algorithms, none of which can otherwise fail.
		switch stopped := recover().(type) {
		case nil:
		case abort:
			err = stopped.err
		default:
			panic(stopped)
		}
	}()
	b.run()
	return b.tree, nil
}

// Release lets later pages reuse the tree's memory. After it, no node of the tree may be used; the strings that were read
// from the nodes stay valid. A tree that is never released is simply collected as garbage.
func (t *Tree) Release() {
	t.arena.release()
	*t = Tree{arena: t.arena}
}

// Counterpart returns the node of t that stands where n stood in an earlier tree of the same page and options. It does not
// read n, so the earlier tree may have been released.
func (t *Tree) Counterpart(n *html.Node, earlier *Tree) *html.Node {
	slab, i := earlier.arena.placeOf(n)
	return &t.arena.nodeSlabs[slab][i]
}
