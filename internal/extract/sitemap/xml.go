package sitemap

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// maxDepth is far more than a feed with XHTML in it needs.
const maxDepth = 200

// name is an element's name in lower case. Namespaces are often missing or wrong, so the prefix stands in for them.
type name struct{ prefix, local string }

func isRoot(n name) bool {
	return slices.Contains([]string{"urlset", "sitemapindex", "rss", "rdf", "feed"}, n.local)
}

// element is an open element.
type element struct {
	name
	attributes map[string]string
	line       int
	base       *url.URL // from xml:base, or nil
}

// xmlReader reads the entries of a sitemap or a feed. It uses a tokeniser for HTML, because one for XML gives up at the first
// bare &, control character or missing end tag, and all the URLs after that would be lost.
type xmlReader struct {
	tokens *html.Tokenizer
	visit  func(Entry)
	line   int
	// open are the open elements from the root on. It is empty in the junk before and after a document.
	open []element
	// entryAt is the index in open of the entry that is being read, or 0. Its fields are its children, so the <loc> of an
	// image or the <link> of a source is not one.
	entryAt int
	entry   entryBuilder
	text    []byte // of the open field

	sawRoot, sawJunk bool
	// lost counts the entries of a sitemap that have no URL.
	lost, firstLostLine int
}

func newXMLReader(r io.Reader, visit func(Entry)) *xmlReader {
	x := &xmlReader{tokens: html.NewTokenizer(r), visit: visit, line: 1}
	x.tokens.AllowCDATA(true)
	return x
}

func (x *xmlReader) read() error {
	for {
		kind := x.tokens.Next()
		lines := bytes.Count(x.tokens.Raw(), []byte("\n"))
		switch kind {
		case html.ErrorToken:
			return x.finish(x.tokens.Err())
		case html.StartTagToken, html.SelfClosingTagToken:
			if x.startTag(kind == html.SelfClosingTagToken); len(x.open) > maxDepth {
				return crawl.Limitf("its elements are nested more than %d deep", maxDepth)
			}
		case html.EndTagToken:
			x.endTag(x.tagName())
		case html.TextToken:
			x.addText(x.tokens.Raw())
		case html.CommentToken, html.DoctypeToken:
		}
		x.line += lines
	}
}

func (x *xmlReader) finish(err error) error {
	inFirstTag := !x.sawRoot && !x.sawJunk && len(x.tokens.Raw()) > 0
	cutShort := len(x.open) > 0 || inFirstTag
	if x.entryAt > 0 && x.entry.hasOwnURL() { // an open field is left out, since its text may be incomplete
		x.visit(x.entry.build())
	}
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case cutShort:
		return errCutShort
	case !x.sawRoot && x.sawJunk:
		return errNotAList
	case !x.sawRoot:
		return errEmpty
	case x.lost > 0:
		return &FlawError{reason: fmt.Sprintf("%d of its entries had no <loc>, the first in line %d", x.lost, x.firstLostLine)}
	}
	return nil
}

func (x *xmlReader) tagName() name {
	tag, _ := x.tokens.TagName()
	if prefix, local, ok := strings.Cut(string(tag), ":"); ok {
		return name{prefix, local}
	}
	return name{local: string(tag)}
}

func (x *xmlReader) startTag(selfClosing bool) {
	e := element{name: x.tagName(), line: x.line}
	if len(x.open) == 0 && !isRoot(e.name) {
		x.sawJunk = true
		return
	}
	x.sawRoot = true
	x.tokens.NextIsNotRawText()
	for more := true; more; {
		var key, value []byte
		if key, value, more = x.tokens.TagAttr(); key != nil {
			if e.attributes == nil {
				e.attributes = map[string]string{}
			}
			e.attributes[string(key)] = strings.TrimSpace(string(value))
		}
	}
	if strings.Contains(e.attributes["xmlns"], "/sitemap-") { // one of Google's extensions, with no prefix
		e.prefix = e.attributes["xmlns"]
	}
	if x.closeImplied(e.name); len(x.open) > 0 {
		e.base = x.open[len(x.open)-1].base
	}
	e.base = baseWithin(e.base, e.attributes["xml:base"])
	switch {
	case x.entryAt == 0 && x.isEntry(e.name):
		x.entryAt, x.entry = len(x.open), newEntryBuilder(x.open[0].local, e)
		x.text = x.text[:0]
	case len(x.open) == x.entryAt+1:
		x.text = x.text[:0]
	}
	// Feeds have HTML in their descriptions, in which some elements have no end tag.
	if x.open = append(x.open, e); selfClosing || slices.Contains([]string{"br", "hr", "img", "p", "li"}, e.local) {
		x.closeFrom(len(x.open) - 1)
	}
}

func (x *xmlReader) isEntry(n name) bool {
	if len(x.open) == 0 {
		return false
	}
	switch root := x.open[0]; root.local {
	case "urlset", "sitemapindex":
		own := n.prefix == "" || n.prefix == root.prefix || len(x.open) == 1 && n.local != "loc"
		return own && (n.local == "url" || n.local == "sitemap" || n.local == "loc")
	case "feed":
		return n.local == "entry"
	}
	return n.local == "item"
}

// closeImplied closes the elements whose end tags are missing, if a start tag shows that they have ended.
func (x *xmlReader) closeImplied(next name) {
	if len(x.open) > 0 && next == x.open[0].name { // the document starts again
		x.closeFrom(0)
	}
	if x.entryAt == 0 {
		return
	}
	entry := x.open[x.entryAt]
	inField := len(x.open) == x.entryAt+2 && isSimpleField(x.open[x.entryAt+1].local)
	switch {
	case next == entry.name && (inField || len(x.open) == x.entryAt+1):
		x.closeFrom(x.entryAt)
	case inField && isSimpleField(next.local):
		x.closeFrom(x.entryAt + 1)
	}
}

func isSimpleField(local string) bool {
	return slices.Contains([]string{"loc", "lastmod", "changefreq", "priority", "link", "guid", "pubdate"}, local)
}

func (x *xmlReader) endTag(n name) {
	for i, e := range slices.Backward(x.open) {
		if e.local == n.local && (e.prefix == n.prefix || i == len(x.open)-1) {
			x.closeFrom(i)
			return
		}
	}
}

// closeFrom closes open[i] and the elements inside it.
func (x *xmlReader) closeFrom(i int) {
	for last := len(x.open) - 1; last >= i; last-- {
		e := x.open[last]
		x.open = x.open[:last]
		if x.entryAt == 0 || last > x.entryAt+1 {
			continue
		}
		text := strings.TrimFunc(string(x.text), isBlank)
		x.text = x.text[:0]
		if last == x.entryAt {
			x.entry.offer(text, ownText, e)
			x.endEntry(e)
		} else if previous, ok := x.entry.addField(e, text); ok {
			x.visit(previous)
		}
	}
}

func isBlank(r rune) bool { return r <= ' ' || r == '\u00A0' || r == '\uFEFF' || r == '\u200B' }

func (x *xmlReader) endEntry(e element) {
	x.entryAt = 0
	if entry := x.entry.build(); entry.URL != "" {
		x.visit(entry)
	} else if x.entry.inSitemap { // an item of a feed need not have a link
		if x.lost++; x.lost == 1 {
			x.firstLostLine = e.line
		}
	}
}

var reference = regexp.MustCompile(`&#?\w+;`)

func (x *xmlReader) addText(raw []byte) {
	if len(x.open) == 0 {
		x.sawJunk = x.sawJunk || len(bytes.TrimFunc(raw, func(r rune) bool { return isBlank(r) || r == '<' })) > 0
	}
	if x.entryAt == 0 || len(x.open) > x.entryAt+2 {
		return
	}
	if data, ok := bytes.CutPrefix(raw, []byte("<![CDATA[")); ok {
		raw = bytes.TrimSuffix(data, []byte("]]>"))
	} else if bytes.IndexByte(raw, '&') >= 0 {
		// A reference must be whole, so that the bare & of ?a=1&copy=2 or &region; stays as it is.
		raw = reference.ReplaceAllFunc(raw, func(ref []byte) []byte {
			if text := html.UnescapeString(string(ref)); text == ";" || !strings.HasSuffix(text, ";") {
				return []byte(text)
			}
			return ref
		})
	}
	x.text = append(x.text, raw...)
}
