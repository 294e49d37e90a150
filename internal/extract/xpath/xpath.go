// Package xpath evaluates XPath 1.0 on trees of *html.Node, whether they were parsed from HTML or from XML. It adds the
// functions that Scrapy has, and a few of XPath 2.0.
//
// XPath 1.0 without variables has static types, so an expression is checked as it is parsed (parse.go) and becomes a tree of
// closures (expr.go). Nodes flow from step to step one at a time (path.go), which lets a search end at its first match.
package xpath

import (
	"context"
	"strings"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// maxString bounds the strings that an expression builds. Nested elements repeat each other's text, so joining theirs could
// otherwise take thousands of times the size of the page.
const maxString = 128 << 20

// Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	nodes *expr              // nil unless the result is a set of nodes
	text  func(focus) string // the result otherwise
	holds func(focus) bool
}

// Compile parses an expression. Its error names what is malformed or not supported.
func Compile(source string) (*Expr, error) {
	e, err := parse(source)
	if err != nil {
		return nil, err
	}
	if e.kind == nodeSet {
		return &Expr{nodes: e, holds: e.asBoolean()}, nil
	}
	return &Expr{text: e.asString(), holds: e.asBoolean()}, nil
}

// Evaluate calls yield with each match in document order, or only with the first. A match is an element or the document, or
// else nil and a value: the text of any other node, or a string, number or boolean result. After an error, what was yielded
// means nothing.
//
// The context node is also the root, so that //a searches only inside it. Axes such as .. can still lead out of it.
func (x *Expr) Evaluate(ctx context.Context, t *Tree, n *html.Node, onlyFirst bool, yield func(*html.Node, string)) error {
	f := start(ctx, t, n)
	emit := func(match node) bool {
		if match.attr == 0 && (match.Type == html.ElementNode || match.Type == html.DocumentNode) {
			yield(match.Node, "")
		} else {
			yield(nil, f.stringValue(match))
		}
		return true
	}
	switch {
	case x.nodes == nil:
		yield(nil, x.text(f))
	case !onlyFirst:
		x.nodes.each(f, true, emit)
	default:
		if match, ok := x.nodes.head(f); ok {
			emit(match)
		}
	}
	return f.err
}

// Holds returns the result as a boolean: whether it has any node, or is other than false, 0 and the empty string.
func (x *Expr) Holds(ctx context.Context, t *Tree, n *html.Node) (bool, error) {
	f := start(ctx, t, n)
	holds := x.holds(f)
	return holds && f.err == nil, f.err
}

// node is a node of XPath's data model, in which an attribute is a node too.
type node struct {
	*html.Node
	attr int // 1 for the element's first attribute, and 0 for the html.Node itself
}

func (n node) attribute() *html.Attribute { return &n.Attr[n.attr-1] }

// focus is what the standard calls the context of an expression.
type focus struct {
	*evaluation
	node           node
	position, size int
}

// evaluation is the state of one call of Evaluate.
type evaluation struct {
	ctx    context.Context
	tree   *Tree
	root   *html.Node
	work   int         // since ctx was last checked
	err    error       // once it is set, every walk ends at once and the results mean nothing
	cached map[any]any // see once
}

func start(ctx context.Context, t *Tree, n *html.Node) focus {
	return focus{evaluation: &evaluation{ctx: ctx, tree: t, root: n}, node: node{Node: n}, position: 1, size: 1}
}

// bytesPerVisit is about how much text can be read in the time of one visit to a node.
const bytesPerVisit = 16

// spend counts work, in units of about one visit to a node, and reports whether the evaluation may go on.
func (e *evaluation) spend(work int) bool {
	if e.work += work; e.work > 4096 {
		e.work = 0
		e.fail(e.ctx.Err())
	}
	return e.err == nil
}

func (e *evaluation) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// fits reports whether size bytes of text may be built, and fails the evaluation if not.
func (e *evaluation) fits(size int) bool {
	if size > maxString {
		e.fail(crawl.Limitf("it builds more than %d MiB of text; select fewer or smaller nodes", maxString>>20))
	}
	return e.err == nil
}

// stringValue returns the text of a node. For an element, that is all the text inside it.
func (e *evaluation) stringValue(n node) string {
	text := e.textOf(n)
	if !e.spend(1 + len(text)/bytesPerVisit) { // the caller is about to read it
		return ""
	}
	return text
}

func (e *evaluation) textOf(n node) string {
	switch {
	case n.attr != 0:
		return n.attribute().Val
	case n.Type == html.RawNode:
		_, data := instruction(n.Node)
		return data
	case n.Type == html.TextNode || n.Type == html.CommentNode:
		return n.Data
	case n.FirstChild != nil && n.FirstChild == n.LastChild && n.FirstChild.Type == html.TextNode:
		return n.FirstChild.Data
	}
	var text strings.Builder
	for at, last := n.Node, lastInside(n.Node); at != last && e.spend(1); {
		if at = next(at); at.Type == html.TextNode {
			text.WriteString(at.Data)
		}
	}
	return text.String()
}
