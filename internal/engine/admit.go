package engine

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Identify fills in the parts of a new request that follow from its URL.
func Identify(r *crawl.Request, ignoreParams []string) {
	u := weburl.URL(r.URL)
	r.Method, r.Host = cmp.Or(r.Method, http.MethodGet), u.Host()
	switch {
	case r.CustomKey:
	case r.Download: // a URL can be both followed and downloaded, and each URL that leads to a file gets its item
		r.Key, r.CustomKey = weburl.Key("download "+r.Method, u, r.Body, ignoreParams), true
	default:
		r.Key = weburl.Key(r.Method, u, r.Body, ignoreParams)
	}
}

// Allows reports whether r may go to u from a page. A sitemap may be anywhere, since only what it lists is crawled.
func Allows(scope *weburl.Scope, r *crawl.Request, page, u string) bool {
	if r.Download {
		return scope.AllowsFile(weburl.URL(u))
	}
	return r.Label == crawl.SitemapLabel || scope.AllowsFrom(weburl.URL(page), weburl.URL(u))
}

// admit keeps the links of a page that may be followed, and gives its items keys.
func (e *engine) admit(o *crawl.Outcome, response *crawl.Response) {
	scope := e.scope.Load()
	links := o.Links[:0]
	for _, link := range o.Links {
		depth := o.Request.Depth + 1
		if link.SameDepth {
			depth--
		}
		switch {
		case e.MaxDepth >= 0 && depth > e.MaxDepth && !link.Download || !Allows(scope, link, response.URL, link.URL):
			o.OutOfScope = append(o.OutOfScope, link)
		case len(link.URL) > e.MaxURL:
			o.TooLong = append(o.TooLong, link)
		default:
			Identify(link, e.IgnoreParams)
			link.Depth, link.Private = depth, response.Private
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
