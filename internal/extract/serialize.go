package extract

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// markupBuilder writes HTML as section 13.3 of the standard says, but spells void tags and escapes as html.Render does.
// That function would not do: it escapes comments, leaves the text of a noscript unescaped, and gives up at an SVG element
// that is named like a void one.
type markupBuilder struct {
	strings.Builder
	// inPlaintext is set by <plaintext>, after which an end tag would be read as text.
	inPlaintext bool
}

var htmlEscaper = strings.NewReplacer("&", "&amp;", "'", "&#39;", "<", "&lt;", ">", "&gt;", `"`, "&#34;", "\r", "&#13;")

func (w *markupBuilder) write(parts ...string) {
	for _, part := range parts {
		w.WriteString(part)
	}
}

func (w *markupBuilder) addNode(n *html.Node) {
	switch n.Type {
	case html.TextNode:
		w.write(htmlEscaper.Replace(n.Data))
	case html.CommentNode:
		w.write("<!--", n.Data, "-->")
	case html.DoctypeNode:
		_ = html.Render(w, n) // it fails only for an identifier with both kinds of quote, which the parser cannot give
	case html.ElementNode:
		w.addElement(n)
	default:
		w.addChildren(n)
	}
}

func (w *markupBuilder) addChildren(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		w.addNode(n)
	}
}

func (w *markupBuilder) addElement(n *html.Node) {
	w.write("<", n.Data)
	for _, a := range n.Attr {
		w.write(" ")
		if a.Namespace != "" {
			w.write(a.Namespace, ":")
		}
		w.write(a.Key, `="`, htmlEscaper.Replace(a.Val), `"`)
	}
	if n.FirstChild == nil && isVoid(n.DataAtom) {
		w.write("/>")
		return
	}
	w.write(">")
	isHTML := n.Namespace == ""
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		isText := isHTML && child.Type == html.TextNode
		if isText && child == n.FirstChild && dropsFirstNewline(n.DataAtom) && strings.HasPrefix(child.Data, "\n") {
			w.write("\n")
		}
		if isText && holdsRawText(n.DataAtom) {
			w.write(child.Data)
		} else {
			w.addNode(child)
		}
	}
	w.inPlaintext = w.inPlaintext || isHTML && n.DataAtom == atom.Plaintext
	if !w.inPlaintext {
		w.write("</", n.Data, ">")
	}
}

func isVoid(tag atom.Atom) bool {
	switch tag {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Keygen, atom.Link, atom.Meta,
		atom.Param, atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}

func holdsRawText(tag atom.Atom) bool {
	switch tag {
	case atom.Iframe, atom.Noembed, atom.Noframes, atom.Plaintext, atom.Script, atom.Style, atom.Xmp:
		return true
	}
	return false
}

func dropsFirstNewline(tag atom.Atom) bool {
	return tag == atom.Pre || tag == atom.Listing || tag == atom.Textarea
}
