// Package extract finds links and fields in a page, for Go spiders and spider files alike. The costly steps (decoding,
// parsing and resolving links) are taken only when their result is needed.
package extract

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract/css"
	"github.com/dogged-crawler/dogged/internal/extract/htmlparse"
	"github.com/dogged-crawler/dogged/internal/extract/xpath"
	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Document is one page. It is not safe for concurrent use.
type Document struct {
	// MaxNodes is how many nodes the page's tree may have.
	MaxNodes int
	// BodyMayChange says that a user's code has the response's body. The tree then holds slices of a copy.
	BodyMayChange bool
	// OmitText says that only attributes and the title will be read, so the tree needs no other text.
	OmitText bool

	ctx      context.Context
	response *crawl.Response

	text       []byte
	textCopy   string // see source
	charset    encoding.Encoding
	root       *html.Node
	parsed     *htmlparse.Tree // nil unless root was parsed as HTML
	isXHTML    bool
	isLarge    bool            // whether parsed has over [htmlparse.LargeTree] nodes
	suspended  *htmlparse.Tree // what Suspend has released
	json       jsonCache
	err        error
	unreadable []Unreadable
	base       *weburl.Base
	links      map[string]weburl.URL
	trace      *Trace
	readings   readings
	metadata   *Metadata
	// matcher and xpath keep what selectors have learnt about the tree. Each is nil until first needed.
	matcher *css.Matcher
	xpath   *xpath.Tree
	xml     bool // whether root was parsed as XML
	// xmlBases caches the results of xmlBaseOf.
	xmlBases map[*html.Node]*weburl.Base
}

// New returns the document of a response.
func New(response *crawl.Response) *Document { return Open(context.Background(), response) }

// Open is like New, but records the use of selectors in the context's [Trace], if it has one.
func Open(ctx context.Context, response *crawl.Response) *Document {
	trace, _ := ctx.Value(traceKey{}).(*Trace)
	return &Document{MaxNodes: DefaultMaxNodes, ctx: ctx, response: response, trace: trace}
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

// Unreadable is a part of a page that a selector had to pass over.
type Unreadable struct {
	// Counter is the name under which a crawl counts such parts.
	Counter string
	Err     error
}

// Unreadable returns the blocks of JSON-LD, the data in scripts and the end of XML that selectors needed and could not read.
func (d *Document) Unreadable() []Unreadable { return d.unreadable }

// fail records why a selector could not be answered, unless there is a reason already.
func (d *Document) fail(err error) { d.err = cmp.Or(d.err, err) }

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
	// Under a long base, the results for many short links would take far more memory than the page.
	const maxGrowth = 256
	if err == nil && len(u) <= len(ref)+maxGrowth {
		d.links[ref] = u
	} else if errors.Is(err, weburl.ErrLongBase) {
		d.fail(crawl.Limitf("%w", err))
	}
	return u, err
}

func (d *Document) baseHref() string {
	if href, ok := d.rootXMLBase(); ok {
		return href
	}
	if text := d.Text(); d.root == nil && !mayHaveTag(text, "base") || !IsHTML(d.response.Header, d.response.Body) {
		return ""
	}
	if d.tree(); d.parsed == nil || d.parsed.Base == nil {
		return ""
	}
	href, _ := Node{node: d.parsed.Base}.Attr("href")
	return href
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
// skipped. With keepRoutes, a link keeps its [weburl.Route].
func (d *Document) Links(nodes []Node, attr string, keepRoutes bool) []weburl.URL {
	var links []weburl.URL
	seen := make(map[weburl.URL]bool, len(nodes))
	for _, n := range nodes {
		if ref, ok := n.Link(attr); ok {
			u, err := d.Resolve(ref)
			if keepRoutes {
				u += weburl.URL(weburl.Route(ref))
			}
			if err == nil && !seen[u] {
				seen[u] = true
				links = append(links, u)
			}
		}
	}
	return links
}
