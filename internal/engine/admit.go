package engine

import (
	"cmp"
	"fmt"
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
	case r.OwnKey:
	case r.Download: // a URL can be both followed and downloaded, and each URL that leads to a file gets its item
		r.Key, r.OwnKey = weburl.Key("download "+r.Method, u, r.Body, ignoreParams), true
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
		if link.Listed {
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

// redirect moves r to a new URL and queues it again, in the place it had.
func (e *engine) redirect(r *crawl.Request, response *crawl.Response, to weburl.URL, fragment string, get bool) *crawl.Outcome {
	hop := crawl.Hop{Count: 1, URL: string(to), Get: get, Private: response.Private}
	if r.Hop != nil {
		hop.Count, hop.Get, hop.Trail = r.Hop.Count+1, get || r.Hop.Get, r.Hop.Trail
	}
	hop.Trail.Statuses, hop.Trail.Fragment = append(hop.Trail.Statuses, response.Status), cmp.Or(fragment, hop.Trail.Fragment)
	r.Status = response.Status
	switch {
	case hop.Count > e.MaxRedirects:
		return e.failed(r, crawl.Limit, fmt.Sprintf("more than %d redirects (--max-redirects)", e.MaxRedirects), false)
	case len(to)+len(fragment) > e.MaxURL:
		return e.failed(r, crawl.Limit, fmt.Sprintf("redirected to a URL of more than %d bytes (--max-url)", e.MaxURL), false)
	case e.Login != nil && e.Login.TurnsAway(r, 0, to):
		return turnedAway(r)
	case e.Check != nil && e.Check.Ignores(to):
		r.Hop, r.Host = &hop, to.Host()
		return dropped(r, "redirected to a URL that is ignored")
	}
	var widen string
	switch scope, isSeed := e.scope.Load(), r.Depth == 0 && r.Referrer == ""; {
	case scope.AllowsFrom(weburl.URL(response.URL), to) || r.Download && scope.AllowsFile(to):
	case isSeed && scope.OwnSites && scope.AllowsFrom(to, to): // its new site is its own as the old one was
	case isSeed && scope.With(to).Allows(to):
		e.widen(to)
		widen = string(to)
		e.Log.Info("a start URL redirected, which widens the scope", "scope", e.scope.Load().String())
	case !Allows(scope, r, response.URL, string(to)):
		outcome := dropped(r, "redirected out of scope, to "+string(to))
		outcome.OutOfScope = []*crawl.Request{r}
		return outcome
	}
	r.Hop, r.Host = &hop, to.Host()
	target := r.Target()
	hop.Key = weburl.Key(target.Method, to, target.Body, e.IgnoreParams)
	outcome := released(r)
	outcome.Widen = widen
	return outcome
}

// widen makes u part of the scope, as if it were a start URL.
func (e *engine) widen(u weburl.URL) {
	for scope := e.scope.Load(); !scope.Allows(u) && !e.scope.CompareAndSwap(scope, scope.With(u)); {
		scope = e.scope.Load()
	}
}
