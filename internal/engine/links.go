package engine

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Identify fills in the parts of a new request that follow from its URL: its host, its key, and its default method.
func Identify(r *crawl.Request, ignoreParams *weburl.IgnoredParams) {
	u := weburl.URL(r.URL)
	r.Method, r.Host = cmp.Or(r.Method, http.MethodGet), u.Host()
	switch {
	case r.CustomKey:
	case r.Download:
		// A key of its own lets a URL be both followed and downloaded, and gives
		// each URL its item even if several redirect to the same file.
		r.Key, r.CustomKey = weburl.Key("download "+r.Method, u, r.Body, ignoreParams), true
	default:
		r.Key = weburl.Key(r.Method, u, r.Body, ignoreParams)
	}
}

// InScope reports whether r may go from a page to the URL u. A sitemap may be anywhere, since only what it lists is crawled.
func InScope(scope *weburl.Scope, r *crawl.Request, page, u string) bool {
	if r.Download {
		return scope.AllowsFile(weburl.URL(u))
	}
	return r.Label == crawl.SitemapLabel || scope.AllowsFrom(weburl.URL(page), weburl.URL(u))
}

// admit keeps those of a page's links that may be followed, and gives keys to them and to the items that have none. A link that
// leads further into a path that repeats itself is kept as dropped, so that the user can see it and bring it back.
func (p *policy) admit(o *crawl.Outcome, response *crawl.Response) {
	scope := p.scope.Load()
	links := o.Links[:0]
	// This is the URL before any redirect, or a trap could do all its growing in redirects.
	repetition := weburl.RepetitionOf(weburl.URL(o.Request.URL))
	for _, link := range o.Links {
		depth := o.Request.Depth + 1
		if link.SameDepth {
			depth--
		}
		tooDeep := p.MaxDepth >= 0 && depth > p.MaxDepth && !link.Download
		switch {
		case tooDeep || !InScope(scope, link, response.URL, link.URL):
			o.OutOfScope = append(o.OutOfScope, link)
		case len(link.URL) > p.MaxURL:
			o.TooLong = append(o.TooLong, link)
		default:
			Identify(link, p.IgnoreParams)
			link.Depth, link.Private = depth, response.Private
			if !link.Download && repetition.GrowsInto(weburl.URL(link.URL)) {
				link.State, link.Reason = crawl.Dropped, crawl.NewReason(crawl.RepeatingReason)
			}
			links = append(links, link)
		}
	}
	o.Links = links
	for i := range o.Items {
		if item := &o.Items[i]; item.Key == "" {
			item.Key = o.Request.Key.String() + "#" + strconv.Itoa(i+1)
		}
	}
}
