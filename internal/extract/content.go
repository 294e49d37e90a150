package extract

import (
	"errors"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract/content"
)

// maxContent is how many times as long as its page a page's content may be, and minContentLimit is the limit for a small page.
const maxContent, minContentLimit = 16, 4 << 20

var errLongContent = crawl.Limitf("its content would be over %d MiB, and over %d times as long as the page",
	minContentLimit>>20, maxContent)

// Content is an element, or the main content of a page, to be written as Markdown or text.
type Content struct {
	doc  *Document
	part content.Part
}

// ErrNoElement is the error for the content of something that is not HTML.
var ErrNoElement = errors.New("only an element of an HTML page has content; select one, and not an attribute, JSON or XML")

// Content returns an element's content, or the main content if n is the whole page, without the matches of some selectors.
func (n Node) Content(without ...*Selector) (Content, error) {
	if n.element() == nil || n.inXML() {
		return Content{}, ErrNoElement
	}
	omitted := content.Set{}
	for _, selector := range without {
		for _, match := range selector.find(n, -1) {
			omitted[match.node] = true
		}
	}
	if n.kind == wholePage {
		return Content{n.doc, content.Main(n.element(), omitted)}, nil
	}
	return Content{n.doc, content.Element(n.node, omitted)}, nil
}

// Render writes the content. If that passes a limit, it returns "" and the page fails.
func (c Content) Render(format content.Format) string {
	d := c.doc
	err, limit := d.checkReading(), max(minContentLimit, maxContent*len(d.Text()))
	if err == nil {
		text, nodes := c.part.Render(content.Options{Format: format, Resolve: d.wholeLink, MaxBytes: limit})
		if d.readings.work += int64(len(text)) + nodeReading*nodes; len(text) <= limit {
			return text
		}
		err = errLongContent
	}
	d.fail(err)
	return ""
}

// Digest is the same for the pages of two URLs if they have the same title and content.
func (c Content) Digest(title string) []byte { return c.part.Digest(title, c.doc.wholeLink) }

// wholeLink is Resolve for a link that is shown and not fetched. It keeps the fragment, and addresses of mail and telephones.
// A saved page has no URL, so its relative links stay as they are. It returns "" for a link that is malformed or has any
// other scheme, such as one that runs a script.
func (d *Document) wholeLink(ref string) string {
	u, err := d.Resolve(ref)
	scheme, _, hasColon := strings.Cut(strings.ToLower(ref), ":")
	switch _, fragment, _ := strings.Cut(ref, "#"); {
	case err == nil && u != "" && fragment != "":
		return string(u) + "#" + fragment
	case err == nil && u != "":
		return string(u)
	case hasColon && (scheme == "mailto" || scheme == "tel" || scheme == "ftp"), !hasColon && d.response.URL == "":
		return ref
	}
	return ""
}

// HoldsContent is false for an element such as a script or a title, whose text is no part of a page's content.
func (n Node) HoldsContent() bool { return n.node == nil || !content.IsNotText(n.node) }
