package engine

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// redirect moves r to a new URL and queues it again, in the place it had.
func (e *engine) redirect(r *crawl.Request, response *crawl.Response, to weburl.URL, fragment string, get bool) *crawl.Outcome {
	hop := crawl.Hop{Count: 1, URL: string(to), Get: get, Private: response.Private}
	if r.Hop != nil {
		hop.Count, hop.Get, hop.Chain = r.Hop.Count+1, get || r.Hop.Get, r.Hop.Chain
	}
	hop.Chain.Statuses = append(hop.Chain.Statuses, response.Status)
	hop.Chain.Fragment = cmp.Or(fragment, hop.Chain.Fragment)
	r.Status = response.Status
	switch {
	case hop.Count > e.MaxRedirects:
		return e.failed(r, crawl.Limit, fmt.Sprintf("more than %d redirects (--max-redirects)", e.MaxRedirects), false)
	case len(to)+len(fragment) > e.MaxURL:
		return e.failed(r, crawl.Limit, fmt.Sprintf("redirected to a URL of more than %d bytes (--max-url)", e.MaxURL), false)
	case e.Login != nil && e.Login.IsSessionExpired(r, 0, to):
		return turnedAway(r)
	case e.Check != nil && e.Check.Ignores(to):
		r.Hop, r.Host = &hop, to.Host()
		return dropped(r, "redirected to a URL that is ignored")
	}
	var widen string
	switch scope, isSeed := e.scope.Load(), r.Depth == 0 && r.Referrer == ""; {
	case scope.AllowsFrom(weburl.URL(response.URL), to) || r.Download && scope.AllowsFile(to):
	case isSeed && scope.SameHostLinks && scope.AllowsFrom(to, to): // its new site is its own as the old one was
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
	outcome.AddToScope = widen
	return outcome
}

// widen makes u part of the scope, as if it were a start URL.
func (e *engine) widen(u weburl.URL) {
	for scope := e.scope.Load(); !scope.Allows(u) && !e.scope.CompareAndSwap(scope, scope.With(u)); {
		scope = e.scope.Load()
	}
}

// location returns where a response redirects to, if it is a redirect.
func location(response *crawl.Response) (to weburl.URL, isRedirect bool, err error) {
	switch response.Status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		if ref := response.Header.Get("Location"); ref != "" {
			to, err = weburl.NewBase(weburl.URL(response.URL), "", nil).Resolve(weburl.EscapeBytes(ref))
			return to, true, err
		}
	}
	return "", false, nil
}

func becomesGet(r *crawl.Request, status int) bool {
	method := r.Target().Method
	return status == http.StatusSeeOther && method != http.MethodHead || status < http.StatusSeeOther && method == http.MethodPost
}

func locationOrNone(response *crawl.Response) weburl.URL {
	to, _, _ := location(response)
	return to
}
