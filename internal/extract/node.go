package extract

import (
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
)

// Node is what a selector matches: an element, a plain value such as an attribute, or a JSON value. The zero Node is an
// empty plain value.
type Node struct {
	doc  *Document
	kind kind
	// amongScripts is set if the selector went through every script of the page. See [markEveryScript].
	amongScripts bool
	block        int32 // for a value from JSON-LD, the number of its block on the page
	node         *html.Node
	value        string // the text of a plain value, or the source of a JSON value
}

type kind uint8

const (
	plainValue kind = iota
	element
	wholePage
	jsonValue
)

// Plain returns a node for a plain value.
func Plain(text string) Node { return Node{value: text} }

func (d *Document) elementNode(n *html.Node) Node { return Node{doc: d, kind: element, node: n} }

// DOM returns n's node in the page's tree, which the caller must not change. It parses the page first if n is the whole page.
// It returns nil for a plain or JSON value.
func (n Node) DOM() *html.Node {
	if n.kind == wholePage {
		return n.doc.tree()
	}
	return n.node
}

// Tag is the name of an element.
func (n Node) Tag() string {
	if n.node == nil {
		return ""
	}
	return n.node.Data
}

// Attr returns the value of an attribute.
func (n Node) Attr(name string) (string, bool) {
	if n.node != nil {
		for _, a := range n.node.Attr {
			if a.Key == name { // XML can have both Name and name
				return a.Val, true
			}
		}
		for _, a := range n.node.Attr {
			if strings.EqualFold(a.Key, name) {
				return a.Val, true
			}
		}
	}
	return "", false
}

// Link returns the link in n. For an element that is the attribute attr or, if attr is empty, href or else src. For a plain
// value or a JSON string it is the value itself.
func (n Node) Link(attr string) (string, bool) {
	ref, ok := n.writtenLink(attr)
	if ok {
		ref = n.againstXMLBase(ref)
	}
	return ref, ok
}

func (n Node) writtenLink(attr string) (string, bool) {
	switch {
	case n.kind == jsonValue:
		link := gjson.Parse(n.value)
		return link.Str, link.Str != ""
	case n.kind == plainValue:
		return n.value, true
	case attr != "":
		return n.Attr(attr)
	}
	if href, ok := n.Attr("href"); ok {
		return href, true
	}
	if src, ok := n.Attr("src"); ok || !n.inXML() {
		return src, ok
	}
	return n.xmlLink()
}

// HTML returns n's markup.
func (n Node) HTML() string { return n.markup(outerView) }

// InnerHTML returns the markup inside n.
func (n Node) InnerHTML() string { return n.markup(innerView) }

func (n Node) markup(v view) string {
	if n.DOM() == nil {
		return html.EscapeString(n.Text())
	}
	return n.read(v)
}

func (n Node) buildMarkup(v view) string {
	var w markupBuilder
	switch {
	case n.inXML() && v == innerView:
		return n.innerXML()
	case n.inXML():
		return n.outerXML()
	case v == innerView:
		w.addChildren(n.DOM())
		return strings.TrimSpace(w.String())
	}
	w.addNode(n.DOM())
	return w.String()
}
