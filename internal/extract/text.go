package extract

import (
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Text returns the words in n, one space apart. Blocks and line breaks part
// words, and the scripts and styles inside n are left out. A string in JSON is given as it is.
func (n Node) Text() string {
	var w textBuilder
	switch n.kind {
	case jsonValue:
		if n.value[0] == '"' {
			return gjson.Parse(n.value).Str
		}
		return n.value
	case plainValue:
		w.add(n.value)
	default:
		w.addChildren(n.element())
	}
	return strings.TrimSpace(string(w.text))
}

type textBuilder struct {
	text         []byte
	pendingSpace bool
}

func (w *textBuilder) add(s string) {
	for i := range len(s) {
		switch c := s[i]; {
		case c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f':
			w.pendingSpace = true
		case w.pendingSpace:
			w.text = append(w.text, ' ', c)
			w.pendingSpace = false
		default:
			w.text = append(w.text, c)
		}
	}
}

func (w *textBuilder) addChildren(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch n.DataAtom {
		case atom.Script, atom.Style, atom.Template:
		case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Br, atom.Caption, atom.Dd, atom.Details,
			atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form,
			atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hr, atom.Li, atom.Main, atom.Nav,
			atom.Ol, atom.Option, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Td, atom.Th,
			atom.Title, atom.Tr, atom.Ul:
			w.pendingSpace = true
			w.addChildren(n)
			w.pendingSpace = true
		default:
			if n.Type == html.TextNode {
				w.add(n.Data)
			}
			w.addChildren(n)
		}
	}
}

// Collapse returns the words of s, one space apart.
func Collapse(s string) string { return Node{value: s}.Text() }
