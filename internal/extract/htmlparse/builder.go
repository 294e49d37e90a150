package htmlparse

import (
	"context"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// mode is an insertion mode. It handles one token, and may hand it on to another mode.
type mode func(*builder, *token)

// builder is the tree construction stage, 13.2.6. Its fields are the standard's parse state.
type builder struct {
	options   Options
	meter     meter
	tokenizer tokenizer
	tree      *Tree

	mode, originalMode mode
	templateModes      []mode
	open               stack
	formatting         formattingList
	head, form         *html.Node
	framesetOK         bool
	fosterParenting    bool
	// skipNewline is set by <pre> and <listing>, which ignore a line break that comes first.
	skipNewline      bool
	pendingTableText []string

	// joinedText and rootAttributes keep repeated additions to one node linear.
	joinedText     map[*html.Node]*strings.Builder
	rootAttributes map[*html.Node]map[string]bool
	// line is the number of line feeds before the offset lineCounted.
	line, lineCounted int
}

func newBuilder(ctx context.Context, page string, options Options) *builder {
	b := &builder{options: options, tree: &Tree{}, mode: initial, framesetOK: true}
	b.meter = newMeter(ctx, len(page), &b.options)
	b.tokenizer = tokenizer{
		page: page, meter: &b.meter, cdata: options.CDATA,
		hasCR: strings.Contains(page, "\r"), hasNUL: strings.Contains(page, "\x00"),
	}
	b.open = stack{meter: &b.meter, elements: make([]*html.Node, 0, 32)}
	b.formatting.meter = &b.meter
	return b
}

func (b *builder) run() {
	b.tree.Root = b.newNode(html.DocumentNode, "")
	for t := new(token); ; {
		b.meter.step(1)
		current := b.tree.Root
		if len(b.open.elements) > 0 {
			current = b.open.current()
		}
		b.tokenizer.next(t, current)
		if b.skipNewline {
			if b.skipNewline = false; t.kind == textToken {
				t.data = strings.TrimPrefix(t.data, "\n")
			}
		}
		if current.Namespace != "" && !b.takesHTML(t) {
			foreignContent(b, t)
		} else {
			b.mode(b, t)
		}
		if t.kind == eofToken {
			b.tree.Unclosed = current
			return
		}
		if t.kind == startTag && t.selfClosing && b.options.SelfClosing {
			b.endEmptyElement(t)
		}
	}
}

// endEmptyElement acts as if an end tag had followed, unless the start tag left no element open.
func (b *builder) endEmptyElement(t *token) {
	if n := b.open.current(); n.Data == t.data && n.Namespace == "" && n.FirstChild == nil {
		t.kind = endTag
		b.mode(b, t)
	}
}

// reprocess switches the insertion mode, and handles the token again.
func (b *builder) reprocess(m mode, t *token) {
	b.mode = m
	m(b, t)
}

// resetMode finds the insertion mode from the open elements, as 13.2.4.1 says.
func (b *builder) resetMode() {
	b.open.search(func(n *html.Node) bool {
		switch tagOf(n) {
		case atom.Td, atom.Th:
			b.mode = inCell
		case atom.Tr:
			b.mode = inRow
		case atom.Tbody, atom.Thead, atom.Tfoot:
			b.mode = inTableBody
		case atom.Caption:
			b.mode = inCaption
		case atom.Colgroup:
			b.mode = inColumnGroup
		case atom.Table:
			b.mode = inTable
		case atom.Template:
			b.mode = b.templateModes[len(b.templateModes)-1]
		case atom.Head:
			b.mode = inHead
		case atom.Body:
			b.mode = inBody
		case atom.Html:
			b.mode = afterHead
		default:
			return false
		}
		return true
	})
}

func (b *builder) inTemplate() bool { return len(b.templateModes) > 0 }

// is reports whether the token is of the given kind, and has one of the tags.
func (t *token) is(kind tokenKind, tags ...atom.Atom) bool {
	if t.kind == kind {
		for _, tag := range tags {
			if t.tag == tag {
				return true
			}
		}
	}
	return false
}

// cutSpace takes the leading white space off a text token, and returns it.
func (t *token) cutSpace() (space string) {
	length := skipSpace(t.data, 0)
	space, t.data = t.data[:length], t.data[length:]
	return space
}

func isSpace(text string) bool { return skipSpace(text, 0) == len(text) }
