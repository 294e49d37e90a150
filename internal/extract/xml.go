package extract

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract/xmlparse"
	"github.com/dogged-crawler/dogged/internal/sys/budget"
)

const xhtmlNamespace = "http://www.w3.org/1999/xhtml"

var (
	// feedRoots are the first elements that show a text to be XML, even with no declaration and the wrong content type.
	feedRoots = []string{"rss", "feed", "rdf:RDF", "urlset", "sitemapindex", "opml"}

	// These are HTML's names, for the HTML that XML carries and for telling the two apart.
	blockNames = wordSet("article aside blockquote br center dd div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 " +
		"header hr li main nav ol p pre section table td th tr ul")
	inlineNames = wordSet("a abbr b bdi big cite code del em font i img ins kbd mark q s small span strong sub sup tt u var wbr")
	pageNames   = wordSet("base body form frameset head html iframe link meta noscript script style title")
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// hasXMLType reports whether the content type is XML to a browser. XHTML's is.
func (d *Document) hasXMLType() bool {
	mediaType := MediaType(d.response.Header)
	return mediaType == "text/xml" || mediaType == "application/xml" || strings.HasSuffix(mediaType, "+xml")
}

// isXML reports whether the page is to be parsed as XML. XHTML is not, so that it has HTML's links, forms and text.
func (d *Document) isXML(source string) bool {
	start := xmlparse.Sniff(source)
	root := strings.ToLower(start.Root)
	switch {
	case root == "html":
		return false
	case slices.Contains(feedRoots, start.Root):
		return true
	case IsHTML(d.response.Header, d.response.Body): // some programs put a declaration before a piece of HTML
		return start.Declared && root != "" && !blockNames[root] && !inlineNames[root] && !pageNames[root]
	}
	return start.Declared || d.hasXMLType()
}

func (d *Document) parseXML(source string) (*html.Node, error) {
	d.xml = true
	tree, err := xmlparse.Parse(d.ctx, source, xmlparse.Options{
		MaxNodes: d.MaxNodes,
		OnLarge:  func() error { return budget.From(d.ctx).TakeLargeYield(d.ctx) },
	})
	if errors.Is(err, xmlparse.ErrTooManyNodes) {
		return nil, crawl.Limitf("%w; raise --max-nodes to parse it", err)
	}
	if tree.Cut != nil {
		d.unreadable = append(d.unreadable, Unreadable{"cut-off XML", tree.Cut})
	}
	return tree.Root, err
}

// inXML reports whether n is an element of an XML document, or the whole of one.
func (n Node) inXML() bool { return n.doc != nil && n.DOM() != nil && n.doc.xml }

// addXML adds the text inside an XML element. In a record, such as an <item>, each field is a word of its own. In prose, where
// elements stand amid text, only HTML's block elements separate words.
func (w *textBuilder) addXML(parent *html.Node) {
	isProse := false
	for n := parent.FirstChild; n != nil && !isProse; n = n.NextSibling {
		isProse = n.Type == html.TextNode && strings.TrimSpace(n.Data) != ""
	}
	for n := range parent.ChildNodes() {
		w.work += nodeReading
		switch {
		case n.Type == html.TextNode:
			w.add(n.Data)
		case n.Type != html.ElementNode:
		case n.Namespace == xhtmlNamespace && (n.Data == "script" || n.Data == "style" || n.Data == "template"):
		case blockNames[n.Data] || !isProse && !inlineNames[n.Data]:
			w.add(" ")
			w.addXML(n)
			w.add(" ")
		default:
			w.addXML(n)
		}
	}
}

// xmlLink returns the link in an XML element that has no href or src: its url, as in <enclosure url="…"/>, or else its text,
// as in RSS's <link>.
func (n Node) xmlLink() (string, bool) {
	if link, ok := n.Attr("url"); ok {
		return link, true
	}
	if n.Tag() == "a" || xmlparse.HasElements(n.DOM()) {
		return "", false
	}
	link := n.Text()
	return link, link != ""
}

func (n Node) outerXML() string {
	var markup strings.Builder
	writeXML(&markup, n.DOM())
	return markup.String()
}

// innerXML returns the HTML that an XML element holds. A feed has that as text, escaped or in CDATA, unless it is made of
// elements, or Atom's type attribute says that the text is plain.
func (n Node) innerXML() string {
	var markup strings.Builder
	contentType, _ := n.Attr("type")
	textIsHTML := !xmlparse.HasElements(n.DOM()) && contentType != "text" && contentType != "text/plain"
	for child := range n.DOM().ChildNodes() {
		if textIsHTML && child.Type == html.TextNode {
			markup.WriteString(child.Data)
		} else {
			writeXML(&markup, child)
		}
	}
	return strings.TrimSpace(markup.String())
}

var (
	textEscaper      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;")
	attributeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "\r", "&#13;", "\n", "&#10;", "\t", "&#9;")
)

// writeXML writes markup that means the same as XML and as HTML: an empty <br/>, but an empty <p></p>.
func writeXML(w *strings.Builder, n *html.Node) {
	switch n.Type {
	case html.TextNode:
		w.WriteString(textEscaper.Replace(n.Data))
	case html.CommentNode:
		w.WriteString("<!--" + n.Data + "-->")
	case html.RawNode:
		w.WriteString(n.Data)
	case html.ElementNode:
		w.WriteString("<" + n.Data)
		for _, a := range n.Attr {
			w.WriteString(" " + a.Key + `="` + attributeEscaper.Replace(a.Val) + `"`)
		}
		if n.FirstChild == nil && xmlparse.IsVoidInHTML(n.Data) {
			w.WriteString("/>")
			return
		}
		w.WriteString(">")
	}
	for child := range n.ChildNodes() {
		writeXML(w, child)
	}
	if n.Type == html.ElementNode {
		w.WriteString("</" + n.Data + ">")
	}
}
