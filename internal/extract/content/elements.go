package content

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func attr(n *html.Node, name string) string {
	for i := range n.Attr {
		if n.Attr[i].Key == name {
			return n.Attr[i].Val
		}
	}
	return ""
}

// isBlock reports whether a browser starts a new line for n, by default.
func isBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center, atom.Dd, atom.Details,
		atom.Dialog, atom.Dir, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hgroup, atom.Hr, atom.Legend, atom.Li,
		atom.Listing, atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Plaintext, atom.Pre, atom.Search, atom.Section,
		atom.Summary, atom.Table, atom.Tbody, atom.Td, atom.Tfoot, atom.Th, atom.Thead, atom.Tr, atom.Ul, atom.Xmp:
		return true
	}
	return false
}

// IsNotText reports whether what n holds is no part of a page's text, whatever its place.
func IsNotText(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Title, atom.Script, atom.Style, atom.Template, atom.Svg, atom.Canvas, atom.Iframe, atom.Object,
		atom.Video, atom.Audio, atom.Select, atom.Datalist, atom.Textarea, atom.Noembed, atom.Noframes, atom.Rp:
		return true
	}
	return false
}

func isPreformatted(n *html.Node) bool {
	return n.DataAtom == atom.Pre || n.DataAtom == atom.Listing || n.DataAtom == atom.Xmp || n.DataAtom == atom.Plaintext
}

// headingLevel is 1 for an h1, up to 6 for an h6, and 0 for anything else.
func headingLevel(n *html.Node) int {
	if n.Type == html.ElementNode && len(n.Data) == 2 && n.Data[0] == 'h' && '1' <= n.Data[1] && n.Data[1] <= '6' {
		return int(n.Data[1] - '0')
	}
	return 0
}

func isHidden(n *html.Node) bool {
	for _, a := range n.Attr {
		if a.Key == "hidden" || a.Key == "style" && strings.Contains(strings.ReplaceAll(a.Val, " ", ""), "display:none") {
			return true
		}
	}
	return false
}

func firstElement(parent *html.Node) *html.Node { return elementFrom(parent.FirstChild) }
func nextElement(n *html.Node) *html.Node       { return elementFrom(n.NextSibling) }

func previousElement(n *html.Node) *html.Node {
	n = n.PrevSibling
	for n != nil && n.Type != html.ElementNode {
		n = n.PrevSibling
	}
	return n
}

func elementFrom(n *html.Node) *html.Node {
	for n != nil && n.Type != html.ElementNode {
		n = n.NextSibling
	}
	return n
}

// hasHeaderRow reports whether n is a table that starts with headings, and so holds data and not a page's layout.
func hasHeaderRow(n *html.Node) bool {
	if n.DataAtom != atom.Table {
		return false
	}
	for group := firstElement(n); group != nil; group = nextElement(group) {
		if row := firstElement(group); row != nil && row.DataAtom == atom.Tr {
			return group.DataAtom == atom.Thead || isHeaderRow(row)
		}
	}
	return false
}

// isHeaderRow allows for an empty cell in the corner.
func isHeaderRow(row *html.Node) (found bool) {
	for cell := firstElement(row); cell != nil; cell = nextElement(cell) {
		if found = cell.DataAtom == atom.Th; !found && cell.FirstChild != nil {
			return false
		}
	}
	return found
}

func hasClass(n *html.Node, names ...string) bool {
	for class := range strings.FieldsSeq(attr(n, "class")) {
		if slices.Contains(names, class) {
			return true
		}
	}
	return false
}

// imageSource returns an image's address. An image that a script loads late has a placeholder in src.
func imageSource(n *html.Node) string {
	for _, name := range []string{"data-src", "data-lazy-src", "data-original", "src", "data-srcset", "srcset"} {
		source := strings.TrimSpace(attr(n, name))
		if strings.HasSuffix(name, "srcset") {
			source, _, _ = strings.Cut(source, " ")
			source = strings.TrimSuffix(source, ",")
		}
		if source != "" && !strings.HasPrefix(source, "data:") {
			return source
		}
	}
	return ""
}
