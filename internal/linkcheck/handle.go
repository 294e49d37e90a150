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
	asInput  = "input"  // named by the user or by an index of sitemaps; it may be a sitemap
	asListed = "listed" // in a sitemap
	asPage   = "page"   // found by recursion; read if it ends up in scope
	asTarget = "target" // only to be checked
)

func request(label, method string, u weburl.URL, private bool) *crawl.Request {
	name := "source "
	if label == asTarget {
		name = method + " "
	}
	return &crawl.Request{
		URL: string(u), Host: u.Host(), Method: method, Label: label, Private: private, SameDepth: label == asTarget,
		Key: weburl.CustomKey(name + string(u)), CustomKey: true,
	}
}

// formatOf returns "" for what has neither links nor anchors to read.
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

// wanted reports whether the body of an answer is of any use.
func wanted(r *crawl.Request, header http.Header) bool {
	return r.Label == asInput ||
		r.Method == http.MethodGet && (extract.MediaType(header) == "" || formatOf(r, header, nil).HasAnchors())
}

// handle makes an item of a success, and remembers a target's.
func (w *web) handle(_ context.Context, response *crawl.Response) (yield crawl.Yield, err error) {
	r := response.Request
	a := answerTo(r)
	a.Code, a.Read, a.Private, a.Checked = response.Status, r.Method == http.MethodGet, response.Private, time.Now()
	d := &document{}
	switch format := formatOf(r, response.Header, response.Body); {
	case r.Label == asInput && (r.Referrer != "" || sitemap.IsXML(response.Body)): // an index lists only sitemaps
		if d, err = scanSitemap(response.Body, w.maxBody); err != nil {
			return yield, err
		}
	case a.Read && (format.HasAnchors() || format != "" && r.Label == asInput):
		if format == markup.HTML {
			d.Document = markup.Scan(format, string(extract.New(response).Text()))
		} else {
			d.Document = markup.Scan(format, charset.DecodeFile(response.Body))
		}
	}
	if d.Document != nil {
		a.Document = d.Document
		a.IsSource, yield.Links = w.follow(r, d)
		if !a.IsSource {
			d.Links = nil
		}
		for i := range d.Links {
			d.Links[i].Ref = secret.MaskURL(d.Links[i].Ref)
		}
	}
	if a.IsSource && w.eager != nil {
		yield.Links = append(yield.Links, w.eagerTargets(a, yield.Links)...)
	}
	if r.Label == asTarget && !w.Web.Insecure { // what was checked together is not to expire together
		a.Until = a.Checked.Add(time.Duration(float64(w.remember) * (1 - jitter*rand.Float64())))
	}
	fields, err := rawjson.Marshal(a)
	yield.Items = []crawl.Item{{Type: "answer", Fields: fields}}
	if a.Until.After(a.Checked) {
		yield.StateChanges = []crawl.StateChange{{Name: a.URL, Value: fields}}
	}
	return yield, err
}

// jitter is the most that a memory's life is cut by.
const jitter = 0.25

// follow reports whether a document is a source, and returns the sources that it leads to.
func (w *web) follow(r *crawl.Request, d *document) (isSource bool, links []*crawl.Request) {
	final, scope, start := weburl.URL(r.Target().URL), w.scope, r.Data
	// The site is where its start URL ends up, and each of its requests carries that.
	if r.Referrer == "" && r.Label == asInput && !scope.Allows(final) {
		start = rawjson.AppendString(nil, string(final))
	}
	if start != nil {
		scope = scope.With(weburl.URL(gjson.ParseBytes(start).Str))
	}
	if r.Label == asTarget || r.Label == asPage && !scope.Allows(final) {
		return false, nil
	}
	base, seen := weburl.NewBase(final, d.Base, nil), map[string]bool{}
	add := func(label, written string) {
		ref, _, _ := strings.Cut(written, "#")
		if seen[ref] || w.ignore.match(written) {
			return
		}
		seen[ref] = true
		if u, err := base.Resolve(ref); err == nil && !w.ignore.match(string(u)) && (label != asPage || scope.Allows(u)) {
			link := request(label, http.MethodGet, u, false)
			link.Data, link.SameDepth = start, label != asPage
			links = append(links, link)
		}
	}
	for _, ref := range d.lists {
		add(asInput, ref)
	}
	for _, ref := range d.pages {
		add(asListed, ref)
	}
	for _, link := range d.Links {
		if w.recursive && !link.Embedded {
			add(asPage, link.Ref)
		}
	}
	return true, links
}

// eagerTargets returns the requests for a page's links, but for those to the pages that are to be read.
func (w *web) eagerTargets(page *answer, pages []*crawl.Request) []*crawl.Request {
	s := page.source()
	w.eager(s)
	toRead := map[string]bool{}
	for _, r := range pages {
		toRead[r.URL] = true
	}
	requests, _ := w.plan([]*source{s})
	return slices.DeleteFunc(requests, func(r *crawl.Request) bool { return toRead[r.URL] })
}

func (a *answer) source() *source {
	return &source{name: a.Final, url: weburl.URL(a.Final), private: a.Private, document: &document{Document: a.Document}}
}
