package extract

import (
	"errors"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract/content"
)

// A page's content may be maxContentRatio times as long as the page, or minContentLimit bytes if that is more.
const maxContentRatio, minContentLimit = 16, 4 << 20

var errLongContent = crawl.Limitf("its content would be over %d MiB, and over %d times as long as the page",
	minContentLimit>>20, maxContentRatio)

// Content is an element, or the main content of a page, to be written as Markdown or text.
type Content struct {
	doc  *Document
	part content.Part
}

var errNoElement = errors.New("only an element of an HTML page has content; select one, and not an attribute, JSON or XML")

// Content returns an element's content, or the main content if n is the whole page, without the matches of some selectors.
func (n Node) Content(without ...*Selector) (Content, error) {
	if n.DOM() == nil || n.inXML() {
		return Content{}, errNoElement
	}
	omitted := content.Set{}
	for _, selector := range without {
		for _, match := range selector.find(n, -1) {
			omitted[match.node] = true
		}
	}
	if n.kind == wholePage {
		return Content{n.doc, content.Main(n.DOM(), omitted)}, nil
	}
	return Content{n.doc, content.Element(n.node, omitted)}, nil
}

// Render writes the content. If that passes a limit, it returns "" and the page fails.
func (c Content) Render(format content.Format) string {
	d := c.doc
	err, limit := d.checkReading(), max(minContentLimit, maxContentRatio*len(d.Text()))
	if err == nil {
		text, nodes := c.part.Render(content.Options{Format: format, Resolve: d.displayLink, MaxBytes: limit})
		d.readings.work += int64(len(text)) + nodeReading*nodes
		if len(text) <= limit {
			return text
		}
		err = errLongContent
	}
	d.fail(err)
	return ""
}

// Digest is the same for the pages of two URLs if they have the same title and content.
func (c Content) Digest(title string) []byte { return c.part.Digest(title, c.doc.displayLink) }

// displayLink is Resolve for a link that is shown and not fetched. It keeps the fragment, and mailto, tel and ftp links.
// A saved page has no URL, so its relative links stay as they are. It returns "" for a link that is malformed or has any
// other scheme, such as one that runs a script.
func (d *Document) displayLink(ref string) string {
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
