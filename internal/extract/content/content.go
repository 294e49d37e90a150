// Package content finds the main content of a page, and writes that or any element as Markdown or as text.
//
// [Main] chooses (choose.go) by an outline of the page (outline.go) and the hints in its markup (hint.go). [Part.Render] writes
// blocks (block.go), whose text is collected as styled runs (inline.go) and then escaped (markdown.go).
// Nothing here changes the tree.
package content

import (
	"crypto/sha256"
	"hash"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Format is a way to write content.
type Format string

const (
	// Markdown is CommonMark with GitHub's tables and strikethrough.
	Markdown Format = "markdown"
	// Text keeps paragraphs, lines and the markers of lists. A table has tabs between its cells.
	Text Format = "text"
)

// Formats has the name of each Format.
var Formats = []string{string(Markdown), string(Text)}

// Set is a set of elements.
type Set map[*html.Node]bool

// Part is a list of elements of a page, with a set of descendants to leave out.
type Part struct {
	nodes   []*html.Node
	without Set
}

// Element returns the part that is one element, leaving out the descendants in without.
func Element(n *html.Node, without Set) Part { return Part{[]*html.Node{n}, without} }

// omits reports whether an element is left out.
func (p Part) omits(n *html.Node) bool { return p.without[n] || IsNotText(n) || isControl(n) }

// Options say how a part is written.
type Options struct {
	Format Format
	// Resolve makes a link absolute. It returns "" for one that leads nowhere.
	Resolve func(ref string) string
	// Writing stops soon after the result has passed MaxBytes. Markdown can be far longer than its page, since
	// each link is made absolute.
	MaxBytes int
}

// Render writes the part, and counts the nodes that it has passed. The text is never a slice of the page.
func (p Part) Render(options Options) (text string, nodes int64) {
	w := writer{Part: p, Options: options}
	for _, n := range p.nodes {
		w.visit(n)
	}
	w.endParagraph()
	return string(w.out), w.visited
}

// Digest is the same for two parts with the same title, text, links and images. Links count as they are written, since a
// page's links to itself would otherwise differ between two of its URLs. Images count by their absolute URLs.
func (p Part) Digest(title string, resolve func(ref string) string) []byte {
	d := digester{Part: p, hash: sha256.New(), resolve: resolve}
	d.add(title)
	for _, n := range p.nodes {
		d.visit(n)
	}
	d.hash.Write(d.pending)
	return d.hash.Sum(nil)
}

type digester struct {
	Part
	hash    hash.Hash
	pending []byte
	resolve func(string) string
}

func (d *digester) add(text string) {
	if d.pending = append(append(d.pending, text...), 0); len(d.pending) > 4096 {
		d.hash.Write(d.pending)
		d.pending = d.pending[:0]
	}
}

func (d *digester) visit(n *html.Node) {
	switch {
	case n.Type == html.TextNode:
		d.add(n.Data)
	case n.Type == html.ElementNode && d.omits(n):
		return
	case n.DataAtom == atom.A:
		d.add(attr(n, "href"))
	case n.DataAtom == atom.Img:
		d.add(d.resolve(imageSource(n)))
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		d.visit(child)
	}
}
