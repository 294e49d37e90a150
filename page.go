package dogged

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Page is a fetched page. It also collects the links, items and changes of state that its handler produces. A Page belongs
// to one call of one handler, and is not safe for concurrent use.
//
// A selector is CSS, or XPath if it starts with "/", "./", "..", "(", "@" or "xpath:". A selector that starts with "$" is
// a path into JSON, as in "$.items[*].name". A selector such as "jsonld:Product.offers.price" looks in the page's JSON-LD.
//
// A programming error, such as a bad selector or an unknown label, fails the page even if the handler then returns nil. So
// such an error cannot go unnoticed.
type Page struct {
	// URL is where the page came from, after any redirects.
	// A rendered page has its hash route, and is wherever its steps have led.
	URL    string
	Status int
	Header http.Header
	// Body is decompressed, but still in the page's own charset. See [Page.Source].
	Body []byte
	// Label is the name of the page's handler.
	Label string
	// Depth is the number of links between a start URL and this page.
	Depth int
	// FirstURL is the URL that was asked for, before any redirect. Referrer is the page that linked to it, or "" for a seed.
	FirstURL, Referrer string
	// Attempt is 1 the first time, and one more after each failure that was retried.
	Attempt int
	// Failure says why the request has failed, for a handler in [Spider.Failed]. Such a page has no Body.
	Failure string
	// State holds the spider's values that last across pages and runs.
	State State

	ctx      context.Context
	spider   *Spider
	builder  *spider.Builder
	storeErr error
	// detach stops ctx from cancelling selectors. It returns false if ctx has already ended.
	detach func() bool
	// treeMu is held while the page's tree is in use, since a goroutine that the handler started may still be using the tree
	// when the handler returns.
	treeMu     sync.Mutex
	suspended  bool // the tree was recycled when the handler returned
	sharesTree bool // the handler has been given a node, so the tree is never recycled
	// emitted, if not nil, collects the items with their original Go values, for [Try].
	emitted *[]Item
}

func newPage(ctx context.Context, s *Spider, env spider.Env, r *crawl.Response) *Page {
	// A page that is kept must still answer selectors after the run, so ctx cancels them only until the handler returns.
	selectorCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	p := &Page{
		Status: r.Status, Header: r.Header, Body: r.Body, Label: r.Request.Label, Depth: r.Request.Depth,
		FirstURL: r.Request.URL, Referrer: r.Request.Referrer, Attempt: r.Request.Attempts + 1,
		ctx: ctx, spider: s, builder: spider.NewBuilder(selectorCtx, env, r), detach: context.AfterFunc(ctx, stop),
	}
	p.URL, p.State = p.builder.PageURL(), State{p}
	p.builder.Document.BodyMayChange = true
	return p
}

// handle calls the page's handler or, for a download, emits the item that records the file.
func (p *Page) handle(file *crawl.File) (crawl.Yield, error) {
	defer p.suspend()
	if file != nil {
		return p.yield(p.Emit(p.Label, p.builder.Response.Request.Key.String(), File(*file)))
	}
	handler := p.spider.Handlers[p.Label]
	if r := p.builder.Response; r.Failed {
		p.Failure, handler = r.Request.Reason.String(), p.spider.Failed[p.Label]
	}
	if err := cmp.Or(p.spider.checkLabel(p.Label), p.applyFile()); err != nil {
		return crawl.Yield{}, err
	} else if handler == nil { // the spider's file has all the rules for it
		return p.yield(nil)
	}
	return p.yield(handler(p.ctx, p))
}

// suspend lets the next page reuse the memory of this one's tree, which few handlers keep.
func (p *Page) suspend() {
	if p.detach() {
		p.treeMu.Lock()
		defer p.treeMu.Unlock()
		p.suspended = !p.sharesTree && p.builder.Document.Suspend()
	}
}

// yield returns what the handler collected, and the error that decides the page's outcome. An error that the page
// recorded, such as a bad selector, takes precedence over the handler's own error, which may be only a consequence of it.
func (p *Page) yield(err error) (crawl.Yield, error) {
	if p.storeErr != nil {
		return crawl.Yield{}, &crawl.StoreError{Err: p.storeErr}
	}
	// These two errors mean that the site sent some other page, such as a block page, so errors in reading it do not count.
	if errors.Is(err, ErrRetry) || errors.Is(err, ErrLoggedOut) {
		return p.builder.Yield(), err
	}
	return p.builder.Yield(), cmp.Or(p.builder.Err(), err)
}

// fail records err, unless it is nil, as a reason to fail the page. It returns err.
func (p *Page) fail(err error) error { return p.builder.Fail(err) }

func (p *Page) root() Element { return Element{page: p, node: p.builder.Document.Root()} }

// Source returns the body as text, decoded as a browser would.
func (p *Page) Source() string { return string(p.builder.Document.Text()) }

// JSON decodes the body into v. The JSON may be behind a guard such as )]}', in a JSONP callback, or assigned to a variable.
// A decoding error also fails the page.
func (p *Page) JSON(v any) error {
	if err := p.builder.Document.DecodeJSON(v); err != nil {
		return p.fail(fmt.Errorf("read the page as JSON: %w", err))
	}
	return nil
}

// HeaderLink returns the absolute URL that the Link header gives for a relation such as "next", or "" if there is none.
func (p *Page) HeaderLink(relation string) string {
	if link := extract.HeaderLink(p.Header, relation); link != "" {
		return p.Resolve(link)
	}
	return ""
}

// Text returns the text of the first match, with white space collapsed, or "" if nothing matches.
func (p *Page) Text(selector string) string { return p.root().Text(selector) }

// Attr returns an attribute of the first match, or "" if there is no match or no such attribute.
func (p *Page) Attr(selector, name string) string { return p.root().Attr(selector, name) }

// All returns every match.
func (p *Page) All(selector string) []Element { return p.root().All(selector) }

// First returns the first match. If there is none, the result is empty.
func (p *Page) First(selector string) Element { return p.root().First(selector) }

// Texts returns the text of every match.
func (p *Page) Texts(selector string) []string { return p.root().Texts(selector) }

// Attrs returns an attribute of every match that has it.
func (p *Page) Attrs(selector, name string) []string { return p.root().Attrs(selector, name) }

// Exists reports whether anything matches.
func (p *Page) Exists(selector string) bool { return p.root().Exists(selector) }

// Follow queues the link of each match, for the handler named label. The link is the element's href or src, or the value
// that an XPath selects. Malformed links are skipped.
func (p *Page) Follow(selector, label string) { p.root().Follow(selector, label) }

// Download saves the file that each match links to. It finds the links as [Page.Follow] does. When a file is complete, a
// [File] item of type itemType is added. The default type is "file".
func (p *Page) Download(selector, itemType string) { p.root().Download(selector, itemType) }

// Resolve makes a link absolute, as a browser would on this page, and removes its fragment. It returns "" if the link is
// malformed, or is not http or https.
func (p *Page) Resolve(link string) string {
	u, _ := p.resolve(link)
	return string(u)
}

func (p *Page) resolve(link string) (weburl.URL, error) {
	p.treeMu.Lock() // the base URL is in the tree
	defer p.treeMu.Unlock()
	return p.builder.Document.Resolve(link)
}

// Arg returns the value of one of the spider's arguments. An unknown name fails the page.
func (p *Page) Arg(name string) string {
	value, ok := p.builder.Env.Args[name]
	if !ok {
		_ = p.fail(fmt.Errorf("%q is not one of the spider's Args", name))
	}
	return value
}

// Data decodes the Data of the page's [Request] into v. If the request had no data, v is left unchanged.
func (p *Page) Data(v any) error {
	if len(p.builder.Response.Request.Data) == 0 {
		return nil
	}
	return p.fail(json.Unmarshal(p.builder.Response.Request.Data, v))
}

// Emit passes an item through the spider's pipeline and adds it to the page's results. The value is a struct or map that
// encodes as a JSON object. If several items of a window have the same type and key, only the first is kept. An item with
// an empty key is identified by its page and its order on that page.
func (p *Page) Emit(itemType, key string, value any) error {
	return p.emit(Item{itemType, key, value}, rawjson.Marshal)
}

func (p *Page) emit(item Item, encode func(any) ([]byte, error)) error {
	for _, step := range p.spider.Pipeline {
		if err := step(p.ctx, &item); errors.Is(err, ErrDrop) {
			return nil
		} else if err != nil {
			return p.fail(err)
		}
	}
	fields, err := encode(item.Value)
	if err == nil && fields[0] != '{' {
		err = fmt.Errorf("its value must be a struct or a map, not %T", item.Value)
	}
	if err == nil {
		err = p.builder.Emit(item.Type, item.Key, fields)
	}
	if err != nil {
		return p.fail(fmt.Errorf("emit an item: %w", err))
	}
	if p.emitted != nil {
		item.Key = spider.ValidKey(item.Key)
		*p.emitted = append(*p.emitted, item)
	}
	return nil
}
