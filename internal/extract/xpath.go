package extract

import (
	"fmt"
	"strings"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/extract/xpath"
)

// XPath compiles an XPath 1.0 expression. Below a match, //a searches only inside the match, as a CSS selector would.
func XPath(source string) (*Selector, error) {
	expression, err := xpath.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("bad XPath %q: %w", source, err)
	}
	failed := func(n Node, err error) bool {
		if err != nil {
			n.doc.fail(fmt.Errorf("XPath %q: %w", source, err))
		}
		return err != nil
	}
	find := func(n Node, limit int) (nodes []Node) {
		root := n.DOM()
		if root == nil {
			return nil
		}
		err := expression.Evaluate(n.doc.ctx, n.doc.xpathTree(), root, limit == 1, func(match *html.Node, value string) {
			if match != nil {
				nodes = append(nodes, n.doc.elementNode(match))
			} else {
				nodes = append(nodes, Node{doc: n.doc, value: value})
			}
		})
		if failed(n, err) {
			return nil
		}
		return nodes
	}
	holds := func(n Node) bool {
		root := n.DOM()
		if root == nil {
			return false
		}
		holds, err := expression.Holds(n.doc.ctx, n.doc.xpathTree(), root)
		return !failed(n, err) && holds
	}
	return &Selector{source: source, find: find, holds: holds}, nil
}

// xpathTree returns what XPath has learnt about the page's tree, which must have been parsed.
func (d *Document) xpathTree() *xpath.Tree {
	if d.xpath == nil {
		d.xpath = &xpath.Tree{XML: d.xml}
	}
	return d.xpath
}

// looksLikeXPath reports whether source starts in a way that XPath can and CSS cannot, such as with a slash.
func looksLikeXPath(source string) bool {
	for _, start := range []string{"/", "./", "..", "(", "@"} {
		if strings.HasPrefix(source, start) {
			return true
		}
	}
	return source == "."
}
