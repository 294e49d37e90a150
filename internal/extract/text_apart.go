package extract

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// TextApart is [Node.Text] for reading numbers, where a space may stand between thousands. It has a newline wherever markup
// sets two texts apart, so that "<a>3</a> 251" cannot be read as 3,251. A tag that only styles text, such as span, sets them
// apart only if it has a space beside it.
func (n Node) TextApart() string {
	if n.kind == jsonValue || n.kind == plainValue {
		return n.Text()
	}
	var w apartBuilder
	w.addChildren(n.DOM())
	return strings.TrimSpace(w.text.String())
}

type apartBuilder struct {
	text strings.Builder
	// These say what has come since the last character that is not a space.
	space, styleTag, otherTag bool
}

func (w *apartBuilder) addChildren(parent *html.Node) {
	for n := range parent.ChildNodes() {
		switch {
		case n.Type == html.TextNode:
			w.add(n.Data)
		case n.Type != html.ElementNode, n.DataAtom == atom.Script, n.DataAtom == atom.Style, n.DataAtom == atom.Template:
		case isWrappedSeparator(n):
			w.space = true
		default:
			w.addTag(n)
			w.addChildren(n)
			w.addTag(n)
		}
	}
}

func (w *apartBuilder) addTag(n *html.Node) {
	switch n.DataAtom {
	case atom.Span, atom.B, atom.Strong, atom.I, atom.Em, atom.Font, atom.Small, atom.Bdi, atom.Wbr:
		w.styleTag = true
	default:
		w.otherTag = true
	}
}

// isWrappedSeparator reports whether n is a span around nothing but a no-break or thin space, as in 1<span>&thinsp;</span>251.
func isWrappedSeparator(n *html.Node) bool {
	if n.DataAtom != atom.Span || n.FirstChild == nil || n.FirstChild != n.LastChild {
		return false
	}
	r, size := utf8.DecodeRuneInString(n.FirstChild.Data)
	return size > 1 && size == len(n.FirstChild.Data) && unicode.IsSpace(r)
}

func (w *apartBuilder) add(text string) {
	for _, r := range text {
		if unicode.IsSpace(r) {
			w.space = true
			continue
		}
		if w.otherTag || w.styleTag && w.space {
			w.text.WriteByte('\n')
		} else if w.space {
			w.text.WriteByte(' ')
		}
		w.space, w.styleTag, w.otherTag = false, false, false
		w.text.WriteRune(r)
	}
}
