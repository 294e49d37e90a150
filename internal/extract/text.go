package extract

import (
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Text returns the text of n with white space collapsed. Block elements and <br> separate words, and the scripts, styles
// and templates inside n are left out. A JSON string is returned with its white space unchanged.
// The result is a copy, so keeping it does not keep the page in memory.
func (n Node) Text() string {
	switch {
	case n.kind == plainValue:
		return Collapse(n.value)
	case n.kind != jsonValue:
		return n.read(textView)
	case n.value[0] == '"':
		return strings.Clone(gjson.Parse(n.value).Str)
	}
	return strings.Clone(n.value)
}

func (n Node) buildText() (text string, work int64) {
	var w textBuilder
	if n.inXML() {
		w.addXML(n.DOM())
	} else {
		w.addChildren(n.DOM())
	}
	return strings.TrimSpace(w.text.String()), w.work
}

// textBuilder collects text, and turns each run of ASCII white space into one space.
type textBuilder struct {
	text         strings.Builder
	pendingSpace bool
	work         int64 // the bytes that were read, and nodeReading for each node
}

func (w *textBuilder) add(s string) {
	w.work += int64(len(s))
	for len(s) > 0 {
		// The longest start that needs no change: words, with one space between them.
		end := 0
		for end < len(s) && (!isSpace(s[end]) || s[end] == ' ' && end > 0 && end+1 < len(s) && !isSpace(s[end+1])) {
			end++
		}
		if end == 0 {
			w.pendingSpace, s = true, s[1:]
			continue
		}
		if w.pendingSpace && w.text.Len() > 0 {
			w.text.WriteByte(' ')
		}
		w.text.WriteString(s[:end])
		w.pendingSpace, s = false, s[end:]
	}
}

func isSpace(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f')
}

func (w *textBuilder) addChildren(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		w.work += nodeReading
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

// Collapse trims s and turns each run of white space into one space. Unlike strings.Fields, it keeps a no-break space
// between words.
func Collapse(s string) string {
	var w textBuilder
	w.add(s)
	return strings.TrimSpace(w.text.String())
}
