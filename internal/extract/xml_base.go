package extract

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/weburl"
)

const (
	xmlBase = "xml:base"
	// maxXMLBase bounds a base URL, which nested elements could otherwise lengthen thousands of times. A longer one is ignored.
	maxXMLBase = 2048
	// rootScanBytes is how far into a document its root's attributes are looked for, which keeps other pages cheap.
	rootScanBytes = 16 << 10
)

// rootXMLBase returns the xml:base of an XML document's root. It applies to every link on the page, as <base href> does in HTML.
func (d *Document) rootXMLBase() (string, bool) {
	if text := d.Text(); !bytes.Contains(text[:min(len(text), rootScanBytes)], []byte(xmlBase)) || !d.isXML(d.source()) {
		return "", false
	}
	for n := range d.tree().ChildNodes() {
		if n.Type == html.ElementNode {
			return Node{node: n}.Attr(xmlBase)
		}
	}
	return "", false
}

// againstXMLBase makes a link of n absolute, if an xml:base applies to n.
func (n Node) againstXMLBase(ref string) string {
	if !n.inXML() {
		return ref
	}
	base := n.doc.xmlBaseOf(n.DOM())
	if base == nil {
		return ref
	}
	u, err := base.Resolve(ref)
	if err != nil {
		return ref
	}
	if _, fragment, ok := strings.Cut(ref, "#"); ok {
		return string(u) + "#" + fragment
	}
	return string(u)
}

// xmlBaseOf returns the base URL of an element, or nil if neither it nor an ancestor has an xml:base.
func (d *Document) xmlBaseOf(n *html.Node) *weburl.Base {
	if n.Type != html.ElementNode {
		return nil
	}
	base, known := d.xmlBases[n]
	if known {
		return base
	}
	base = d.xmlBaseOf(n.Parent)
	if href, ok := (Node{node: n}).Attr(xmlBase); ok {
		outer := weburl.URL(d.response.URL)
		if base != nil {
			outer, _ = base.Resolve("")
		}
		if outer != "" && len(outer)+len(href) <= maxXMLBase {
			base = new(weburl.NewBase(outer, href, d.charset))
		}
	}
	if d.xmlBases == nil {
		d.xmlBases = map[*html.Node]*weburl.Base{}
	}
	d.xmlBases[n] = base
	return base
}
