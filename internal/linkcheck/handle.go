package linkcheck

import (
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/extract/sitemap"
	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// The labels of requests.
const (
	labelInput  = "input"  // named by the user or by a sitemap index; may itself be a sitemap
	labelListed = "listed" // listed in a sitemap
	labelPage   = "page"   // found by recursion; a source if its final URL is in scope
	labelTarget = "target" // only checked; its own links are not
)

func newRequest(label, method string, u weburl.URL, private bool) *crawl.Request {
	name := "source "
	if label == labelTarget {
		name = method + " "
	}
	return &crawl.Request{
		URL: string(u), Host: u.Host(), Method: method, Label: label, Private: private, SameDepth: label == labelTarget,
		Key: weburl.CustomKey(name + string(u)), CustomKey: true,
	}
}

// formatOf returns the format of a response, or "" if the response has neither links nor anchors to read.
func formatOf(r *crawl.Request, header http.Header, body []byte) markup.Format {
	byName := markup.ByName(weburl.URL(r.Target().URL).Path())
	switch mediaType := extract.MediaType(header); {
	case extract.IsHTML(header, body):
		return markup.HTML
	case strings.HasSuffix(mediaType, "markdown"):
		return markup.Markdown
	case byName != "" && byName != markup.HTML &&
		(mediaType == "" || mediaType == "application/octet-stream" || strings.HasPrefix(mediaType, "text/")):
		return byName
	case mediaType == "text/plain":
		return markup.Text
	}
	return ""
}

// needsBody reports whether a response's body is worth downloading.
func needsBody(r *crawl.Request, header http.Header) bool {
	return r.Label == labelInput ||
		r.Method == http.MethodGet && (extract.MediaType(header) == "" || formatOf(r, header, nil).HasAnchors())
}

// handle is the engine's handler. It emits a successful response as an item and, for a target, also caches the result in the
// crawl's state.
func (rc *remoteChecker) handle(ctx context.Context, response *crawl.Response) (yield crawl.Yield, err error) {
	r := response.Request
	fetched := newFetchResult(r)
	fetched.Code, fetched.Private = response.Status, response.Private
	fetched.Read, fetched.Checked = r.Method == http.MethodGet, time.Now()
	d := &document{}
	switch format := formatOf(r, response.Header, response.Body); {
	case r.Label == labelInput && (r.Referrer != "" || sitemap.IsXML(response.Body)): // a referrer is a sitemap index
		if d, err = scanSitemap(response.Header.Get("Content-Type"), response.Body, rc.maxBody); err != nil {
			return yield, err
		}
	case fetched.Read && (format.HasAnchors() || format != "" && r.Label == labelInput):
		var text string
		if format == markup.HTML {
			text = string(extract.New(response).Text())
		} else {
			text = charset.DecodeFile(response.Body)
		}
		if d.Document, err = markup.Scan(ctx, format, text); err != nil {
			return yield, err
		}
	}
	if d.Document != nil {
		fetched.Document = d.Document
		fetched.IsSource, yield.Links = rc.follow(r, d)
		if !fetched.IsSource {
			d.Links = nil
		}
		for i := range d.Links {
			d.Links[i].Ref = secret.MaskURL(d.Links[i].Ref)
		}
	}
	if fetched.IsSource && rc.resolveLinks != nil {
		yield.Links = append(yield.Links, rc.targetRequests(fetched, yield.Links)...)
	}
	if r.Label == labelTarget && !rc.options.Web.Insecure { // a result from an --insecure check is not cached
		fetched.Until = fetched.Checked.Add(time.Duration(float64(rc.options.remember) * (1 - maxExpiryJitter*rand.Float64())))
	}
	fields, err := rawjson.Marshal(fetched)
	yield.Items = []crawl.Item{{Type: "answer", Fields: fields}}
	if fetched.Until.After(fetched.Checked) {
		yield.StateChanges = []crawl.StateChange{{Name: fetched.URL, Value: fields}}
	}
	return yield, err
}

// maxExpiryJitter is the largest fraction by which a cache entry's lifetime is randomly shortened, so that URLs that were
// checked together do not all expire together.
const maxExpiryJitter = 0.25

// follow reports whether a document is a source, and returns requests for the further sources that it links to.
func (rc *remoteChecker) follow(r *crawl.Request, d *document) (isSource bool, links []*crawl.Request) {
	final, scope, start := weburl.URL(r.Target().URL), rc.scope, r.Data
	// If a start URL redirects out of scope, its final URL widens the scope. Every request that descends from the start URL
	// carries that final URL in its Data.
	if r.Referrer == "" && r.Label == labelInput && !scope.Allows(final) {
		start = rawjson.AppendString(nil, string(final))
	}
	if start != nil {
		scope = scope.With(weburl.URL(gjson.ParseBytes(start).Str))
	}
	if r.Label == labelTarget || r.Label == labelPage && !scope.Allows(final) {
		return false, nil
	}
	base, seen := weburl.NewBase(final, d.Base, nil), map[string]bool{}
	add := func(label, written string) {
		ref, _, _ := strings.Cut(written, "#")
		if seen[ref] {
			return
		}
		u, err := base.Resolve(ref)
		if rc.options.ignores(string(u), written) {
			return
		}
		if seen[ref] = true; err == nil && (label != labelPage || scope.Allows(u)) {
			link := newRequest(label, http.MethodGet, u, false)
			link.Data, link.SameDepth = start, label != labelPage
			links = append(links, link)
		}
	}
	for _, ref := range d.sitemaps {
		add(labelInput, ref)
	}
	for _, ref := range d.pages {
		add(labelListed, ref)
	}
	for _, link := range d.Links {
		if rc.options.recursive && !link.Embedded && !link.Ignored {
			add(labelPage, link.Ref)
		}
	}
	return true, links
}

// targetRequests returns the requests that check a page's links. It leaves out the URLs in pages, which are about to be fetched
// as sources anyway.
func (rc *remoteChecker) targetRequests(page *fetchResult, pages []*crawl.Request) []*crawl.Request {
	s := page.asSource()
	rc.resolveLinks(s)
	toRead := map[string]bool{}
	for _, r := range pages {
		toRead[r.URL] = true
	}
	requests, _ := rc.planRequests([]*source{s})
	return slices.DeleteFunc(requests, func(r *crawl.Request) bool { return toRead[r.URL] })
}

func (f *fetchResult) asSource() *source {
	return &source{name: f.Final, url: weburl.URL(f.Final), private: f.Private, document: &document{Document: f.Document}}
}
