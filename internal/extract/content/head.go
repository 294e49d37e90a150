package content

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// head is what a page's <head> says about the page.
type head struct {
	title string
	// isThread says that the page is a discussion, whose replies are as much its content as its first post.
	isThread bool
}

var threadWords = regexp.MustCompile(`(?i)forum|discuss|/(threads?|topics?|questions|comments)/\S*\d|(view|show)(topic|thread)`)

func readHead(page *html.Node) (h head) {
	const maxLength = 500
	root := firstElement(page)
	if root == nil || firstElement(root) == nil {
		return h
	}
	var address string
	for n := firstElement(firstElement(root)); n != nil; n = nextElement(n) {
		switch {
		case n.DataAtom == atom.Title && n.FirstChild != nil:
			h.title = n.FirstChild.Data[:min(len(n.FirstChild.Data), maxLength)]
		case n.DataAtom == atom.Link && attr(n, "rel") == "canonical":
			address = attr(n, "href")
		case n.DataAtom == atom.Meta && attr(n, "property") == "og:url":
			address = cmp.Or(address, attr(n, "content"))
		}
	}
	h.isThread = threadWords.MatchString(address[:min(len(address), maxLength)]) || strings.Contains(h.title, "Forum")
	return h
}
