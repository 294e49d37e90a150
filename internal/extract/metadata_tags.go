package extract

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// pageTags is what a page's markup says about the page.
type pageTags struct {
	// meta has the content of the first meta tag with each name, in lower case.
	meta                map[string]string
	language, canonical string
	byline, dateline    string

	doc *Document
	// These count the elements that were looked at for a byline or a date, which bounds the work.
	bylines, datelines int
}

func (d *Document) readTags() *pageTags {
	tags := &pageTags{meta: map[string]string{}, doc: d}
	tags.read(d.tree(), true)
	return tags
}

// read goes through the elements in parent. isOwn is false in parts that are not about the page itself, such as comments.
func (t *pageTags) read(parent *html.Node, isOwn bool) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode {
			continue
		}
		var a struct{ class, property, name, rel string }
		for _, attribute := range n.Attr {
			switch attribute.Key {
			case "class":
				a.class = attribute.Val
			case "itemprop":
				a.property = attribute.Val
			case "name", "property", "http-equiv":
				a.name = attribute.Val
			case "rel":
				a.rel = attribute.Val
			}
		}
		node, isOwn := t.doc.elementNode(n), isOwn
		switch n.DataAtom {
		case atom.Svg, atom.Template:
			continue
		case atom.Html:
			t.language, _ = node.Attr("lang")
		case atom.Meta:
			t.addMeta(node, strings.ToLower(cmp.Or(a.name, a.property)), isOwn)
		case atom.Link:
			if strings.EqualFold(a.rel, "canonical") && t.canonical == "" {
				t.canonical, _ = node.Attr("href")
			}
		case atom.Nav, atom.Aside, atom.Pre, atom.Code:
			isOwn = false
		case atom.Body:
		default:
			if isOwn = isOwn && a.property != "review" && !isUnrelated(n, a.class); isOwn {
				t.addByline(node, a.class, a.property, a.rel)
			}
		}
		t.read(n, isOwn)
	}
}

func (t *pageTags) addMeta(meta Node, name string, isOwn bool) {
	content, _ := meta.Attr("content")
	switch before := t.meta[name]; {
	case !isOwn:
	case before == "":
		t.meta[name] = content
	case name == "citation_author" && len(before) < 1000:
		t.meta[name] += "; " + content // each name may have a comma
	}
}

func (t *pageTags) values(names []string) (values []string) {
	for _, name := range names {
		values = append(values, t.meta[name])
	}
	return values
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// isUnrelated reports whether n's class marks it as comments, a sidebar or the like. Only a short class is trusted, because a
// long one has words of all kinds, such as an article's tags.
func isUnrelated(n *html.Node, class string) bool {
	const shortClass = 40
	if class == "" || len(class) >= shortClass || n.DataAtom == atom.Article || n.DataAtom == atom.Main {
		return false
	}
	return strings.HasPrefix(class, "comment") || strings.HasPrefix(class, "sidebar") || containsAny(class, "related", "reviews")
}

// notAName matches what else a byline has, such as a date or "About the author".
var notAName = regexp.MustCompile(`(?i)[:,]|\b\d|author|( \S+){4}`)

// addByline takes a name or a date from the first short element that is marked as one.
func (t *pageTags) addByline(n Node, class, property, rel string) {
	const maxTries = 8
	if t.byline == "" && t.bylines < maxTries &&
		(property == "author" || rel == "author" || containsAny(class, "author", "byline", "username")) {
		t.bylines++
		if name := firstOf(authorName, shortText(n)); !notAName.MatchString(name) {
			t.byline = name
		}
	}
	if t.dateline == "" && t.datelines < maxTries &&
		(property == "datePublished" || n.node.DataAtom == atom.Time || containsAny(class, "published", "date")) &&
		!containsAny(class+property, "updated", "modified", "Modified") && !isAmidOtherWords(n.node) {
		t.datelines++
		stamp, _ := n.Attr("datetime")
		content, _ := n.Attr("content")
		t.dateline = firstOf(isoDate, stamp, content, shortText(n))
	}
}

var publishedWords = regexp.MustCompile(`(?i)publi|post|written|date|\bby\b|veröffentlicht|erstellt|公開|发布`)

// isAmidOtherWords reports whether a date follows words that do not say that it is the page's, as in "Support ends on".
func isAmidOtherWords(date *html.Node) bool {
	before := date.PrevSibling
	if before == nil || before.Type != html.TextNode {
		return false
	}
	words := before.Data[max(0, len(before.Data)-200):]
	return len(strings.Fields(words)) > 2 && !publishedWords.MatchString(words)
}

// shortText returns the text of an element, or "" if it has many descendants.
func shortText(n Node) string {
	const maxNodes = 20
	count := 0
	for range n.node.Descendants() {
		if count++; count > maxNodes {
			return ""
		}
	}
	return n.Text()
}
