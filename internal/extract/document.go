// Package extract finds links and fields in a page, for Go spiders and spider files alike. The costly steps (decoding,
// parsing and resolving links) are taken only when their result is needed.
package extract

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Document is one page. It is not safe for concurrent use.
type Document struct {
	// MaxTags, if not zero, is how many tags the page may have for a DOM to be built. Each takes some 200 bytes there.
	MaxTags int

	ctx      context.Context
	response *crawl.Response

	text     []byte
	charset  encoding.Encoding
	root     *html.Node
	json     *string // nil until first needed; "" if the body is not JSON
	jsonErr  error
	entities []*entity
	err      error
	base     *weburl.Base
	links    map[string]weburl.URL
	trace    *Trace
	xml      bool // whether root was parsed as XML
}

// New returns the document of a response.
func New(response *crawl.Response) *Document { return Open(context.Background(), response) }

// Open is like New, but records the use of selectors in the context's [Trace], if it has one.
func Open(ctx context.Context, response *crawl.Response) *Document {
	trace, _ := ctx.Value(traceKey{}).(*Trace)
	return &Document{ctx: ctx, response: response, trace: trace}
}

// Text is the body in UTF-8.
func (d *Document) Text() []byte {
	if d.text == nil {
		d.text, d.charset = charset.DecodePage(contentType(d.response.Header), d.response.Body)
	}
	return d.text
}

// Charset is the charset in which the page's links and forms encode their text. It is nil for UTF-8.
func (d *Document) Charset() encoding.Encoding {
	d.Text()
	return d.charset
}

// Response is the response that the page came in.
func (d *Document) Response() *crawl.Response { return d.response }

// Root is the whole page. It is parsed as HTML or as JSON when a selector of that kind is first used on it.
func (d *Document) Root() Node { return Node{doc: d, kind: wholePage} }

// Err returns the error from parsing the page as HTML or JSON for a selector. Such a selector matches nothing.
func (d *Document) Err() error { return d.err }

// fail records why a selector could not be answered, unless there is a reason already.
func (d *Document) fail(err error) { d.err = cmp.Or(d.err, err) }

func (d *Document) tree() *html.Node {
	if d.root == nil && d.MaxTags > 0 && bytes.Count(d.Text(), []byte("<")) > d.MaxTags {
		d.root = &html.Node{Type: html.DocumentNode}
		d.err = crawl.Limitf("it has more than %d tags; raise --max-tags to parse it", d.MaxTags)
	}
	if d.root == nil {
		var err error
		if d.root, err = parse(d.Text()); err != nil {
			d.root, d.err = &html.Node{Type: html.DocumentNode}, fmt.Errorf("parse the page: %w", err)
		}
	}
	return d.root
}

// parse parses HTML with scripting off, so the content of <noscript> becomes part of the tree.
func parse(text []byte) (*html.Node, error) {
	return html.ParseWithOptions(bytes.NewReader(text), html.ParseOptionEnableScripting(false))
}

// Resolve makes a link absolute, as a browser would on this page.
func (d *Document) Resolve(ref string) (weburl.URL, error) {
	if hash := strings.IndexByte(ref, '#'); hash >= 0 {
		ref = ref[:hash+1] // keep the #, or the URL parser would trim a space before it
	}
	if u, ok := d.links[ref]; ok {
		return u, nil
	}
	if d.base == nil {
		href := d.baseHref()
		d.base, d.links = new(weburl.NewBase(weburl.URL(d.response.URL), href, d.charset)), map[string]weburl.URL{}
	}
	u, err := d.base.Resolve(ref)
	if err == nil {
		d.links[ref] = u
	}
	return u, err
}

func (d *Document) baseHref() string {
	text := d.Text()
	if !mayHaveTag(text, "base") || !IsHTML(d.response.Header, d.response.Body) {
		return ""
	}
	for n := range d.tree().Descendants() {
		if n.DataAtom == atom.Base && n.Namespace == "" {
			if href, ok := (Node{node: n}).Attr("href"); ok {
				return href
			}
		}
	}
	return ""
}

// mayHaveTag is a quick search for "<name". It can give a false positive, but never a false negative.
func mayHaveTag(text []byte, name string) bool {
	for {
		i := bytes.IndexByte(text, '<')
		if i < 0 || len(text) <= i+len(name) {
			return false
		}
		text = text[i+1:]
		if text[0]|0x20 == name[0] && strings.EqualFold(string(text[:len(name)]), name) {
			return true
		}
	}
}

// Links returns the distinct URLs that nodes link to, in order. Links that are malformed, or are not http or https, are
// skipped.
func (d *Document) Links(nodes []Node, attr string) []weburl.URL {
	var links []weburl.URL
	seen := make(map[weburl.URL]bool, len(nodes))
	for _, n := range nodes {
		if ref, ok := n.Link(attr); ok {
			if u, err := d.Resolve(ref); err == nil && !seen[u] {
				seen[u] = true
				links = append(links, u)
			}
		}
	}
	return links
}
