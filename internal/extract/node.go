package extract

import (
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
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
	var b strings.Builder
	_ = html.Render(&b, n.element()) // a parsed tree renders, and a builder takes it
	return b.String()
}

// InnerHTML returns the markup inside n.
func (n Node) InnerHTML() string {
	if n.element() == nil {
		return n.HTML()
	}
	var b strings.Builder
	for child := range n.element().ChildNodes() {
		_ = html.Render(&b, child)
	}
	return strings.TrimSpace(b.String())
}

// Text returns the words in n, one space apart. Blocks and line breaks part
// words, and the scripts and styles inside n are left out. A string in JSON is given as it is.
func (n Node) Text() string {
	var w words
	switch n.kind {
	case jsonValue:
		if n.value[0] == '"' {
			return gjson.Parse(n.value).Str
		}
		return n.value
	case plainValue:
		w.add(n.value)
	default:
		w.gather(n.element())
	}
	return strings.TrimSpace(string(w.text))
}

type words struct {
	text []byte
	gap  bool
}

func (w *words) add(s string) {
	for i := range len(s) {
		switch c := s[i]; {
		case c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f':
			w.gap = true
		case w.gap:
			w.text, w.gap = append(w.text, ' ', c), false
		default:
			w.text = append(w.text, c)
		}
	}
}

func (w *words) gather(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch n.DataAtom {
		case atom.Script, atom.Style, atom.Template:
		case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Br, atom.Caption, atom.Dd, atom.Details,
			atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form,
			atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hr, atom.Li, atom.Main, atom.Nav,
			atom.Ol, atom.Option, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Td, atom.Th,
			atom.Title, atom.Tr, atom.Ul:
			w.gap = true
			w.gather(n)
			w.gap = true
		default:
			if n.Type == html.TextNode {
				w.add(n.Data)
			}
			w.gather(n)
		}
	}
}

// Collapse returns the words of s, one space apart.
func Collapse(s string) string { return Node{value: s}.Text() }
