package extract

import (
	"strings"

	"github.com/antchfx/htmlquery"
	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
)

// Node is a match: an element, a plain value such as an attribute, or a part of some JSON. The zero value is empty.
type Node struct {
	doc   *Document
	kind  kind
	node  *html.Node
	value string // a plain one, or the JSON
}

type kind uint8

const (
	plainValue kind = iota
	element
	wholePage
	jsonValue
)

// Plain returns a node that is only a text.
func Plain(text string) Node { return Node{value: text} }

// element returns nil for a value.
func (n Node) element() *html.Node {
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
			if strings.EqualFold(a.Key, name) {
				return a.Val, true
			}
		}
	}
	return "", false
}

// Link returns what n points to: the named attribute or, with no name, its href
// or else its src. A plain value is its own link.
func (n Node) Link(attr string) (string, bool) {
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
	return n.Attr("src")
}

// HTML returns n's markup.
func (n Node) HTML() string {
	if n.element() == nil {
		return html.EscapeString(n.Text())
	}
	return htmlquery.OutputHTML(n.element(), true)
}

// InnerHTML returns the markup inside n.
func (n Node) InnerHTML() string {
	if n.element() == nil {
		return n.HTML()
	}
	return strings.TrimSpace(htmlquery.OutputHTML(n.element(), false))
}
