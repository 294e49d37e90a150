// Package xmlparse parses XML into a tree of *html.Node, in linear time.
//
// In the tree, Data and Attr.Key are names as they were written, such as dc:creator, and Namespace is a URI. CDATA is text, and a
// processing instruction is a raw node. Real feeds are often not well-formed, which is why encoding/xml does not serve, so
// mistakes are mended rather than refused:
//
//   - A & or < that starts nothing is text, and HTML's entities are known.
//   - An attribute needs no quotes and no value.
//   - An end tag also closes what was left open inside its element, and one that closes nothing is ignored.
//   - HTML's <br>, <img> and the like are empty, unless the document has end tags for them.
//
// Nothing outside the document is ever read.
package xmlparse

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/net/html"
)

const (
	maxDepth = 10_000
	// largeTree is the number of nodes, some 10 MB, at which Options.OnLarge is called.
	largeTree = 100_000

	whitespace = " \t\n\r"
)

// ErrTooManyNodes says that a document is past Options.MaxNodes. The other limits give a crawl.LimitError.
var ErrTooManyNodes = errors.New("it has too many nodes")

// Options are the settings of Parse.
type Options struct {
	// MaxNodes, if not zero, is how many nodes the tree may have. Two attributes count as one node.
	MaxNodes int
	// OnLarge, if set, is called once if the tree grows to many megabytes. Its error ends the parse.
	OnLarge func() error
}

// Tree is a parsed document.
type Tree struct {
	Root *html.Node
	// Cut, if not nil, says that the document ends too early. The tree has what came before the cut, without the value that
	// the cut is in, since a part of a number or a URL would pass for the whole.
	Cut error
}

type parser struct {
	Options
	ctx    context.Context
	source string
	err    error

	current          *html.Node
	open             []openElement
	text             textRun
	cut              bool // inside a tag, a comment or the like
	noInstructionEnd bool // the search for a ?> has failed, and need not be made again

	names      map[string]*name  // by each spelling, and in lower case
	namespaces map[string]string // by prefix
	shadowed   []binding
	entities   entities

	steps, nodes, attributes int
	nodeSlab                 []html.Node
	attributeSlab, pending   []html.Attribute
}

// Parse parses a document that is in UTF-8. The tree's strings may be slices of source.
func Parse(ctx context.Context, source string, options Options) (Tree, error) {
	if strings.IndexByte(source, '\r') >= 0 || strings.IndexByte(source, 0) >= 0 {
		source = lineEnds.Replace(source)
	}
	root := &html.Node{Type: html.DocumentNode}
	p := &parser{
		Options: options, ctx: ctx, source: source, current: root, names: map[string]*name{},
		entities:   entities{values: map[string]string{}},
		namespaces: map[string]string{"xml": "http://www.w3.org/XML/1998/namespace", "xmlns": "http://www.w3.org/2000/xmlns/"},
	}
	p.content(source)
	cut := p.finish()
	if p.err != nil {
		return Tree{}, p.err
	}
	return Tree{root, cut}, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "")

// finish ends the document, and returns an error if it was cut off.
func (p *parser) finish() error {
	last := p.current
	if last.Type == html.DocumentNode {
		if p.flushText(); p.cut {
			return errors.New("the XML is cut off inside a tag or a comment")
		}
		return nil
	}
	if !HasElements(last) {
		last.Parent.RemoveChild(last)
	}
	return fmt.Errorf("the XML is cut off inside <%.100s>; only what comes before that was read", last.Data)
}

// HasElements reports whether any child of n is an element.
func HasElements(n *html.Node) bool {
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode {
			return true
		}
	}
	return false
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// step reports whether the parse may go on. Every loop calls it.
func (p *parser) step() bool {
	if p.steps++; p.steps%4096 == 0 {
		p.fail(p.ctx.Err())
	}
	return p.err == nil
}

// content reads the document, or the value of an entity.
func (p *parser) content(s string) {
	for s != "" && p.step() {
		end := strings.IndexByte(s, '<')
		if end < 0 {
			end = len(s)
		}
		p.decode(s[:end], &p.text, p.content)
		if s = s[end:]; s != "" {
			s = p.markup(s)
		}
	}
}

// markup reads what starts with the < at the start of s, and returns the rest. So do the functions that it calls.
func (p *parser) markup(s string) (rest string) {
	switch {
	case startsName(s[1:]):
		return p.startTag(s[1:])
	case strings.HasPrefix(s, "</"):
		tag, rest := p.until(s[2:], ">")
		if !p.cut {
			p.endTag(tag[:nameLength(tag)])
		}
		return rest
	case strings.HasPrefix(s, "<![CDATA["):
		text, rest := p.until(s[len("<![CDATA["):], "]]>")
		p.text.add(text)
		return rest
	case strings.HasPrefix(s, "<!--"):
		comment, rest := p.until(s[len("<!--"):], "-->")
		if !p.cut {
			p.add(html.CommentNode, comment)
		}
		return rest
	case strings.HasPrefix(s, "<?") && startsName(s[2:]):
		return p.instruction(s)
	case startsDoctype(s):
		return p.doctype(s)
	case strings.HasPrefix(s, "<!"):
		_, rest = p.until(s, ">")
		return rest
	}
	p.text.add("<")
	return s[1:]
}

func (p *parser) until(s, end string) (before, after string) {
	before, after, found := strings.Cut(s, end)
	p.cut = !found
	return before, after
}

// instruction reads a processing instruction. Sloppy ones lack the last question mark, above all those that start with xml.
func (p *parser) instruction(s string) (rest string) {
	target := strings.ToLower(strings.TrimSuffix(s[2:2+nameLength(s[2:])], "?"))
	closed := false
	if !strings.HasPrefix(target, "xml") && !p.noInstructionEnd {
		_, rest, closed = strings.Cut(s, "?>")
		p.noInstructionEnd = !closed
	}
	if !closed {
		_, rest = p.until(s, ">")
	}
	if !p.cut && target != "xml" {
		p.add(html.RawNode, s[:len(s)-len(rest)])
	}
	return rest
}

// add appends a node to the current element, after any text that was read before it.
func (p *parser) add(kind html.NodeType, data string) *html.Node {
	if kind != html.TextNode {
		p.flushText()
	}
	if len(p.nodeSlab) == 0 {
		p.nodeSlab = make([]html.Node, min(16+p.nodes, 1024))
	}
	n := &p.nodeSlab[0]
	p.nodeSlab = p.nodeSlab[1:]
	n.Type, n.Data = kind, data
	p.current.AppendChild(n)
	p.nodes++
	p.checkSize()
	return n
}

func (p *parser) checkSize() {
	switch size := p.nodes + p.attributes/2; {
	case p.MaxNodes > 0 && size > p.MaxNodes:
		p.fail(fmt.Errorf("%w: more than %d", ErrTooManyNodes, p.MaxNodes))
	case size > largeTree && p.OnLarge != nil:
		p.fail(p.OnLarge())
		p.OnLarge = nil
	}
}

func (p *parser) flushText() {
	text := p.text.take()
	if text != "" && (p.current.Type != html.DocumentNode || strings.Trim(text, whitespace+"\uFEFF") != "") {
		p.add(html.TextNode, text)
	}
}

// textRun joins pieces of text, and copies them only if there are several.
type textRun struct {
	only   string
	joined []byte
}

func (t *textRun) add(s string) {
	switch {
	case s == "":
	case t.only == "" && len(t.joined) == 0:
		t.only = s
	default:
		t.joined, t.only = append(append(t.joined, t.only...), s...), ""
	}
}

func (t *textRun) take() string {
	text := t.only + string(t.joined)
	t.only, t.joined = "", t.joined[:0]
	return text
}
