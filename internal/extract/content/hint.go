package content

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// landmark is an element's own claim to be content.
type landmark uint8

const (
	noLandmark landmark = iota
	articleLandmark
	mainLandmark
)

func landmarkOf(n *html.Node) landmark {
	switch {
	case n.DataAtom == atom.Main || attr(n, "role") == "main":
		return mainLandmark
	case n.DataAtom == atom.Article:
		return articleLandmark
	}
	return noLandmark
}

// hintKind is what a tag, a role or a word in a class suggests. Boilerplate is what a site puts around every page.
type hintKind uint8

const (
	declaredBoilerplate hintKind = iota
	boilerplate
	likelyBoilerplate
	comments
)

// hintWords has the tags, the roles and the words of classes and ids that many sites use.
var hintWords = [...]struct{ tags, roles, names string }{
	declaredBoilerplate: {tags: "nav footer dialog", roles: "navigation contentinfo dialog alertdialog menu menubar search"},
	boilerplate: {
		names: `footer nav navbar navigation navheader navfooter menu submenu megamenu breadcrumb breadcrumbs pagination pager
			modal popup popover dialog flyout offcanvas drawer cookie cookies consent gdpr subscribe signup login signin
			related recommended copyright masthead colophon printfooter`,
	},
	likelyBoilerplate: {
		tags:  "aside header form button label fieldset noscript",
		roles: "banner complementary button listbox tooltip",
		names: `header topbar sidebar side aside widget toc prev skip search form dropdown toolbar actions button buttons tooltip
			social share sharing follow newsletter subscription contact account feedback
			promo advert advertisement ad ads sponsor sponsored banner cta popular trending teaser
			filter filters sort facets cart badge rating stars review testimonial testimonials
			legal disclaimer disclosure privacy author byline bio avatar profile signature meta tags categories credit`,
	},
	comments: {names: "comment comments respond disqus reviews"},
}

// hint is the number of one of the hintWords.
type hint uint8

// hiddenHint is for whatever is not shown at first. That may be a menu, but also the answer to a question.
const hiddenHint hint = 0

var (
	allHints            = []hintWord{hiddenHint: {"hidden", likelyBoilerplate}}
	tagHints, roleHints = map[string]hint{}, map[string]hint{}
	nameHints           = map[string]hint{
		"hidden": hiddenHint, "visuallyhidden": hiddenHint, "sr": hiddenHint, "screenreader": hiddenHint,
	}
)

func init() {
	for kind, words := range hintWords {
		add := func(hints map[string]hint, list string) {
			for word := range strings.FieldsSeq(list) {
				hints[word], allHints = hint(len(allHints)), append(allHints, hintWord{word, hintKind(kind)})
			}
		}
		add(tagHints, words.tags)
		add(roleHints, words.roles)
		add(nameHints, words.names)
	}
}

type hintWord struct {
	word string
	kind hintKind
}

func (h hint) word() string   { return allHints[h].word }
func (h hint) kind() hintKind { return allHints[h].kind }

func eachHint(n *html.Node, visit func(hint)) {
	if n.DataAtom == atom.Html || n.DataAtom == atom.Body || isPartOfText(n) {
		return
	}
	if h, ok := tagHints[n.Data]; ok {
		visit(h)
	}
	for _, a := range n.Attr {
		switch a.Key {
		case "role":
			if h, ok := roleHints[a.Val]; ok {
				visit(h)
			}
		case "class":
			eachNameHint(a.Val, visit)
		case "id":
			if !isNamedForItsText(n, a.Val) {
				eachNameHint(a.Val, visit)
			}
		}
	}
	if isHidden(n) && attr(n, "role") != "region" && !containsAny(attr(n, "class"), "accordion", "answer", "faq", "tab-") {
		visit(hiddenHint)
	}
}

// isPartOfText reports whether n is, whatever else its markup says, a note, a quotation's source, the label or the body of
// a tab or of an answer that folds away, or a link or a button around a heading's words.
func isPartOfText(n *html.Node) bool {
	role := attr(n, "role")
	if role == "note" || role == "tab" || role == "tabpanel" || strings.HasPrefix(role, "doc-") && role != "doc-toc" {
		return true
	}
	switch n.DataAtom {
	case atom.Aside:
		return containsAny(attr(n, "class"), "note", "tip", "admonition", "callout", "topic", "quote")
	case atom.Footer:
		return n.Parent.DataAtom == atom.Blockquote || n.Parent.DataAtom == atom.Figure
	case atom.Label:
		return strings.Contains(attr(n, "for"), "tab") || strings.HasPrefix(attr(n, "class"), "task")
	case atom.Button:
		return headingLevel(n.Parent) > 0 || attr(n, "aria-expanded") != "" && strings.HasSuffix(textStart(n), "?")
	}
	return n.DataAtom == atom.A && headingLevel(n.Parent) > 0
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// isNamedForItsText reports whether n's id is likely to be an anchor that was made of its text, such as "related-work".
func isNamedForItsText(n *html.Node, id string) bool {
	switch {
	case headingLevel(n) > 0, n.DataAtom == atom.Dt, n.DataAtom == atom.A, n.DataAtom == atom.Table:
		return true
	case strings.HasPrefix(attr(n, "class"), "sect"), strings.ToUpper(id) == id: // Sphinx, AsciiDoc and DocBook
		return true
	}
	heading := firstElement(n)
	for heading != nil && heading.FirstChild == nil { // further anchors
		heading = nextElement(heading)
	}
	return n.DataAtom == atom.Section && heading != nil && headingLevel(heading) > 0 && attr(n, "class") == ""
}

// eachNameHint finds the hints among the words of a class or an id, such as "site-footer" or "shareButtons".
func eachNameHint(names string, visit func(hint)) {
	for name := range strings.FieldsSeq(names) {
		if strings.ContainsAny(name, ":[(") { // a rule of style, as in md:hidden
			continue
		}
		var buffer [16]byte
		word := buffer[:0]
		for i := 0; i <= len(name); i++ {
			isLetter := i < len(name) && 'a' <= name[i]|0x20 && name[i]|0x20 <= 'z'
			if len(word) > 0 && (!isLetter || name[i] < 'a' && name[i-1] >= 'a') {
				switch string(word) {
				case "has", "with", "no", "not", "overflow", "tag", "category", "accordion", "faq": // as in has-sidebar
					i, isLetter = len(name), false
				}
				// Manuals have names such as doc-comment.
				if h, ok := nameHints[string(word)]; ok && (i == len(word) || string(word) != "comment") {
					visit(h)
				}
				word = word[:0]
			}
			if isLetter && len(word) < cap(word) {
				word = append(word, name[i]|0x20)
			}
		}
	}
}
