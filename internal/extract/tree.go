package extract

import (
	"errors"
	"unsafe"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract/htmlparse"
	"github.com/dogged-crawler/dogged/internal/sys/budget"
)

// DefaultMaxNodes is the default of [Document.MaxNodes]. A node takes some 100 bytes.
const DefaultMaxNodes = 2_000_000

// tree returns the page's tree, and parses the page on the first call. If that fails, the tree is empty.
func (d *Document) tree() *html.Node {
	if d.root == nil {
		var err error
		source, parse := d.source(), d.parseHTML
		if d.suspended == nil && d.isXML(source) {
			parse = d.parseXML
		}
		if d.root, err = parse(source); err != nil {
			d.root = &html.Node{Type: html.DocumentNode}
			d.fail(err)
		}
	}
	return d.root
}

// source is Text as a string that never changes.
func (d *Document) source() string {
	text := d.Text()
	if !d.BodyMayChange {
		return unsafe.String(unsafe.SliceData(text), len(text))
	}
	if d.textCopy == "" {
		d.textCopy = string(text)
	}
	return d.textCopy
}

func (d *Document) parseHTML(source string) (_ *html.Node, err error) {
	if d.suspended == nil { // a user's code may have changed the header since
		d.isXHTML = d.hasXMLType()
	}
	d.parsed, err = htmlparse.Parse(d.ctx, source, htmlparse.Options{
		MaxNodes:    d.MaxNodes,
		OmitText:    d.OmitText,
		SelfClosing: d.isXHTML,
		CDATA:       d.isXHTML,
		// A page of a few hundred kilobytes can have a tree of many megabytes, which its body's share does not cover.
		OnLarge: func() error {
			d.isLarge = true
			return budget.From(d.ctx).TakeLargeYield(d.ctx)
		},
	})
	limit, isLimit := errors.AsType[*htmlparse.LimitError](err)
	switch {
	case isLimit && limit.Limit == htmlparse.Nodes:
		return nil, crawl.Limitf("%w; raise --max-nodes to parse it", err)
	case isLimit:
		return nil, crawl.Limitf("%w", err)
	case err != nil:
		return nil, err
	}
	if d.trace != nil {
		d.trace.ImpliedTbody = d.parsed.ImpliedTbody
	}
	return d.parsed.Root, nil
}

// Release lets the next page reuse the memory of this one's tree. No Node of the document may be used afterwards.
func (d *Document) Release() {
	if d.parsed != nil {
		d.parsed.Release()
	}
	d.root, d.parsed, d.matcher, d.xpath, d.readings = nil, nil, nil, nil, readings{}
}

// Suspend is Release for a page that a user's code may have kept, and reports whether it released anything. The page is
// parsed again if it is used after all, and a Node from before must then go through [Node.Resumed]. It is called only once.
func (d *Document) Suspend() bool {
	if d.parsed == nil || d.isLarge || d.ctx.Err() != nil { // the second parse must not be able to fail
		return false
	}
	d.suspended = d.parsed
	d.Release()
	return true
}

// Resumed returns the counterpart of n in the tree that is parsed again after [Document.Suspend].
func (n Node) Resumed() Node {
	if n.node != nil {
		n.doc.tree()
		n.node = n.doc.parsed.Counterpart(n.node, n.doc.suspended)
	}
	return n
}

// FormPointers maps each control to the form that was open when the parser read it, which need not be an ancestor.
func (d *Document) FormPointers() map[*html.Node]*html.Node {
	pointers := map[*html.Node]*html.Node{}
	if d.tree(); d.parsed != nil {
		for _, control := range d.parsed.Controls {
			pointers[control.Element] = control.Form
		}
	}
	return pointers
}
