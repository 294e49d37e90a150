package content

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// isControl reports whether n is something that a site's tools put into the text: a permalink sign, a link that skips ahead,
// a button that copies code, a line's number, or a formula's drawing beside its source.
func isControl(n *html.Node) bool {
	if n.DataAtom == atom.A && isPermalink(n) {
		return true
	}
	if n.DataAtom == atom.Button || n.Data == "clipboard-copy" {
		return strings.Contains(strings.ToLower(attr(n, "class")+attr(n, "aria-label")+attr(n, "title")+n.Data), "copy") ||
			strings.HasPrefix(strings.ToLower(textStart(n)), "copy")
	}
	if n.DataAtom == atom.Noscript { // one that asks for scripts, and not one that has the page for those without them
		text := textStart(n)
		return len(text) < maxTextStart && strings.Contains(strings.ToLower(text), "javascript")
	}
	if n.DataAtom == atom.Span && strings.Contains(attr(n, "style"), "user-select:none") {
		return isNumbers(n)
	}
	for class := range strings.FieldsSeq(attr(n, "class")) {
		switch class {
		case "copybutton", "copybtn", "copy-btn", "copy-button", "copy-code-button", "katex-html", "mw-editsection":
			return true
		case "lang": // the label of a code block
			return n.NextSibling != nil && isPreformatted(n.NextSibling)
		case "copy", "copy-code", "copy-to-clipboard":
			return slices.Contains([]string{"copy", "copy code", "copy to clipboard"}, strings.ToLower(textStart(n)))
		case "linenos", "lineno", "linenodiv", "line-number", "line-numbers", "linenumber", "gutter", "ln", "lnt":
			return !isPreformatted(n) && isNumbers(n)
		}
	}
	return false
}

func isNumbers(n *html.Node) bool { return strings.Trim(textStart(n), "0123456789 \n") == "" }

func isPermalink(a *html.Node) bool {
	if !strings.Contains(attr(a, "href"), "#") {
		return false
	}
	switch text := strings.TrimRight(textStart(a), "\ufe0e\ufe0f"); text {
	case "¶", "🔗", "⚓", "↩", "\u200b":
		return true
	case "#", "§", "∞":
		return headingLevel(a.Parent) > 0 || attr(a, "class") != ""
	default:
		class := attr(a, "class")
		isMarked := attr(a, "href")[0] == '#' && (strings.Contains(class, "anchor") || strings.Contains(class, "link"))
		return strings.HasPrefix(text, "Skip to ") ||
			isMarked && slices.ContainsFunc(permalinkLabels, func(label string) bool { return strings.HasPrefix(text, label) })
	}
}

// permalinkLabels start the words that a permalink has for screen readers.
var permalinkLabels = []string{"Permalink", "Link to this", "Link to heading", "Direct link to", "Section titled", "Anchor link"}

const maxTextStart = 200

// textStart returns the first few words in n. It looks at few nodes, so that asking it of every element takes linear time.
func textStart(n *html.Node) string {
	const maxNodes = 24
	text, seen := "", 0
	for d := range n.Descendants() {
		if d.Type == html.TextNode && d.Parent.DataAtom != atom.Title {
			text += d.Data[:min(len(d.Data), maxTextStart)]
		}
		if seen++; seen == maxNodes || len(text) >= maxTextStart {
			break
		}
	}
	return strings.TrimSpace(text)
}
