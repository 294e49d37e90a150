package spider

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/sys/budget"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Builder collects the links and items that a handler makes of one page. Every kind of handler goes through it,
// so all have the same rules and limits. It is not safe for concurrent use.
type Builder struct {
	Env      Env
	Response *crawl.Response
	Document *extract.Document

	ctx   context.Context
	yield crawl.Yield
	err   error
	notes map[string]int64
	// size counts the bytes of the yield. full is set once something did not fit, and from then on nothing is added.
	size int
	full error
}

// NewBuilder returns an empty builder for a page. Nothing is parsed until a selector needs it.
func NewBuilder(ctx context.Context, env Env, response *crawl.Response) *Builder {
	document := extract.Open(ctx, response)
	document.MaxNodes = cmp.Or(env.MaxNodes, document.MaxNodes)
	return &Builder{Env: env, Response: response, Document: document, ctx: ctx}
}

// CheckRoom fails the page, and returns the error, unless that many more bytes fit in its yield. A handler calls it while it
// builds a large item, to give up early. If the yield is getting large, it waits for the run's budget.
func (b *Builder) CheckRoom(bytes int) error { return b.checkRoom(0, bytes) }

func (b *Builder) checkRoom(links, bytes int) error {
	if b.full == nil {
		b.full = b.Env.Yield.Check(len(b.yield.Links)+links, b.size+bytes)
	}
	if b.full == nil && b.size+bytes > budget.LargeYield {
		b.full = budget.From(b.ctx).TakeLargeYield(b.ctx)
	}
	return b.Fail(b.full)
}

// reserve counts what is about to be added to the yield, or fails the page if it does not fit.
func (b *Builder) reserve(links, bytes int) error {
	b.size += bytes
	return b.checkRoom(links, 0)
}

func (b *Builder) addLink(link *crawl.Request) error {
	err := b.reserve(1, link.Size())
	if err == nil {
		b.yield.Links = append(b.yield.Links, link)
	}
	return err
}

// Follow adds a GET for each distinct URL that the nodes link to. It passes over links that are malformed or not on the web.
func (b *Builder) Follow(nodes []extract.Node, label string) { b.addLinks(nodes, label, false) }

// Download is Follow for files, each of which gives an item of itemType when it is saved.
func (b *Builder) Download(nodes []extract.Node, itemType string) { b.addLinks(nodes, itemType, true) }

func (b *Builder) addLinks(nodes []extract.Node, label string, download bool) {
	// Links are resolved a chunk at a time, so that little work is wasted once the limit is reached.
	const chunkSize = 4096
	var seen map[weburl.URL]bool
	if len(nodes) > chunkSize {
		seen = map[weburl.URL]bool{}
	}
	if b.Env.ObeyNofollow {
		nodes = slices.DeleteFunc(slices.Clone(nodes), b.IsNofollow)
	}
	for chunk := range slices.Chunk(nodes, chunkSize) {
		for _, u := range b.Document.Links(chunk, "", !download && b.Env.Render[label] != nil) {
			if !seen[u] && b.addLink(&crawl.Request{URL: string(u), Label: label, Download: download}) != nil {
				return
			}
			if seen != nil {
				seen[u] = true
			}
		}
	}
}

// IsNofollow reports whether a link is to be passed over for its rel=nofollow, and counts it if so.
func (b *Builder) IsNofollow(link extract.Node) bool {
	if !b.Env.ObeyNofollow || !link.IsNofollow() {
		return false
	}
	b.Note(crawl.NoteNofollow, 1)
	return true
}

// Note adds to one of the [crawl.Notes].
func (b *Builder) Note(name string, n int) {
	if b.notes == nil {
		b.notes = map[string]int64{}
	}
	b.notes[name] += int64(n)
}

// Resolve makes a link absolute. If the pages of its label are rendered, it keeps its hash route.
func (b *Builder) Resolve(ref, label string) (weburl.URL, error) {
	u, err := b.Document.Resolve(ref)
	if err == nil && b.Env.Render[label] != nil {
		u += weburl.URL(weburl.Route(ref))
	}
	return u, err
}

// isRendered reports whether the response comes from the browser, so that no site can have made up the browser's headers.
func (b *Builder) isRendered() bool {
	r := b.Response
	return b.Env.Render[r.Request.Label] != nil && r.File == nil && !r.Failed && extract.IsHTML(r.Header, r.Body)
}

// PageURL is the page's URL as a browser would show it: with its hash route, or wherever its steps have led.
func (b *Builder) PageURL() string {
	r := b.Response
	if shown := r.Header.Get(crawl.ShownURLHeader); shown != "" && b.isRendered() {
		return shown
	}
	return r.URL + r.Request.Route()
}

// Enqueue adds the request that a template makes of a URL and some values.
func (b *Builder) Enqueue(t *template.Request, u weburl.URL, values template.Values) error {
	link, err := t.Fill(u, values)
	if err = cmp.Or(err, template.CheckSize(link, b.Env.MaxData)); err != nil {
		return err
	}
	return b.addLink(link)
}

// EnqueueNextPage adds the request for a listing's next page. It goes before the page's other
// links, so that it keeps its label even if another rule has matched the same URL.
func (b *Builder) EnqueueNextPage(next *crawl.Request) {
	if b.reserve(1, next.Size()) == nil {
		b.yield.Links = slices.Insert(b.yield.Links, 0, next)
	}
}

// Emit adds an item whose fields are a JSON object. With an empty key, the item is known by its page and position.
func (b *Builder) Emit(itemType, key string, fields []byte) (err error) {
	if itemType == "" {
		return errors.New("it needs a type")
	}
	if bytes.Contains(fields, []byte(`"_`)) { // the names that feeds reserve all start with _
		rawjson.EachField(fields, func(name string, _ gjson.Result) { err = cmp.Or(err, crawl.CheckField(name)) })
	}
	item := crawl.Item{Type: itemType, Key: ValidKey(key), Fields: fields}
	if err == nil {
		err = b.reserve(0, item.Size())
	}
	if err == nil {
		b.yield.Items = append(b.yield.Items, item)
	}
	return err
}

// ValidKey escapes an item's key if it is not UTF-8. Feeds would otherwise write two such keys alike.
func ValidKey(key string) string {
	if !utf8.ValidString(key) {
		return weburl.EscapeBytes(key)
	}
	return key
}

// Adopt starts the builder from the yield of another handler for the same page. That yield must have no items.
func (b *Builder) Adopt(yield crawl.Yield) {
	b.yield = yield
	for _, link := range yield.Links {
		b.size += link.Size()
	}
}

// ChangeState adds a change of the spider's state.
func (b *Builder) ChangeState(change crawl.StateChange) {
	if b.reserve(0, change.Size()) == nil {
		b.yield.StateChanges = append(b.yield.StateChanges, change)
	}
}

// SetTotal records the site's total for a type of item, as the page states it.
func (b *Builder) SetTotal(itemType string, total int64) {
	if b.yield.Totals == nil {
		b.yield.Totals = map[string]int64{}
	}
	b.yield.Totals[itemType] = total
}

// Fail makes the page fail with err, unless err is nil or the page has failed already. It returns err.
// The handler may go on, so that a user who tries a page out sees all that it would give.
func (b *Builder) Fail(err error) error {
	b.err = cmp.Or(b.err, err)
	return err
}

// Yield returns what has been collected so far.
func (b *Builder) Yield() crawl.Yield {
	yield, notes := b.yield, maps.Clone(b.notes)
	if r := b.Response; b.isRendered() {
		for i, file := range r.Header.Values(crawl.ScreenshotHeader) {
			key := fmt.Sprint(r.Request.Key, "#", i+1)
			yield.Items = append(slices.Clip(yield.Items), crawl.Item{Type: crawl.ScreenshotType, Key: key, Fields: []byte(file)})
		}
	}
	if b.Env.ObeyRobotsMeta {
		if notes == nil {
			notes = map[string]int64{}
		}
		noindex, nofollow := b.Document.RobotsMeta()
		if noindex && len(yield.Items) > 0 {
			yield.Items, notes[crawl.NoteNoindex] = nil, 1
		}
		if nofollow && len(yield.Links) > 0 {
			notes[crawl.NoteNofollow] += int64(len(yield.Links))
			yield.Links = nil
		}
	}
	for _, name := range slices.Sorted(maps.Keys(notes)) {
		yield.StateChanges = append(slices.Clip(yield.StateChanges), crawl.StateChange{Name: name, Add: notes[name]})
	}
	return withUnreadable(yield, b.Document.Unreadable())
}

// Err returns why the page fails, if it does. A page that cannot be parsed explains any later error, so that comes first.
func (b *Builder) Err() error { return cmp.Or(b.Document.Err(), b.err) }
