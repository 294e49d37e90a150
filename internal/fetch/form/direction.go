package form

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/unicode/bidi"
)

// hasDirection reports whether the control's dirname attribute counts, which asks for the direction of its text to be sent.
func (c *Control) hasDirection() bool {
	return c.node.DataAtom != atom.Button &&
		slices.Contains([]string{"textarea", "hidden", "text", "search", "tel", "url", "email", "password", "submit"}, c.Type)
}

// direction returns "ltr" or "rtl".
func (c *Control) direction() string {
	switch dir := strings.ToLower(attr(c.node, "dir")); {
	case dir == "ltr" || dir == "rtl":
		return dir
	case dir == "auto":
		return cmp.Or(textDirection(strings.Join(c.values, "")), "ltr")
	case c.Type == "tel" || c.ancestry.direction == nil:
		return "ltr"
	}
	return c.ancestry.direction()
}

// directionSetBy returns the direction that n gives to what it holds, or nil if it gives none. The result is a function
// because dir=auto takes a search of the element's text, which few pages need and none needs twice.
func directionSetBy(n *html.Node) func() string {
	switch dir := strings.ToLower(attr(n, "dir")); {
	case dir == "ltr" || dir == "rtl":
		return func() string { return dir }
	case dir == "auto" || tagOf(n) == atom.Bdi:
		return sync.OnceValue(func() string { return cmp.Or(contentDirection(n), "ltr") })
	}
	return nil
}

// contentDirection returns the direction of the first letter below n, leaving out the elements that have their own direction.
func contentDirection(n *html.Node) (direction string) {
	for child := n.FirstChild; child != nil && direction == ""; child = child.NextSibling {
		switch tag := tagOf(child); {
		case child.Type == html.TextNode:
			direction = textDirection(child.Data)
		case tag == atom.Script || tag == atom.Style || tag == atom.Textarea || tag == atom.Template:
		case directionSetBy(child) == nil:
			direction = contentDirection(child)
		}
	}
	return direction
}

// textDirection returns the direction of the first letter in text, or "" if it has none.
func textDirection(text string) string {
	for _, r := range text {
		switch properties, _ := bidi.LookupRune(r); properties.Class() {
		case bidi.L:
			return "ltr"
		case bidi.R, bidi.AL:
			return "rtl"
		}
	}
	return ""
}
