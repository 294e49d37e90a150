package engine

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// redirect moves r to a new URL and queues it again, at the position that it had. With get, it goes on as a GET with no body.
func (p *policy) redirect(r *crawl.Request, response *crawl.Response, to weburl.URL, fragment string, get bool) *crawl.Outcome {
	hop := crawl.Hop{Count: 1, URL: string(to), Get: get, Private: response.Private}
	if r.Hop != nil {
		hop.Count, hop.Get, hop.Chain = r.Hop.Count+1, get || r.Hop.Get, r.Hop.Chain
	}
	hop.Chain.Statuses = append(hop.Chain.Statuses, response.Status)
	hop.Chain.Fragment = cmp.Or(fragment, hop.Chain.Fragment)
	if p.renders(r) {
		hop.Chain.Route = weburl.Route("#" + hop.Chain.Fragment)
	}
	r.Status = response.Status
	switch {
	case hop.Count > p.MaxRedirects:
		return p.failed(r, crawl.Limit, fmt.Sprintf("more than %d redirects (--max-redirects)", p.MaxRedirects), false)
	case len(to)+len(fragment) > p.MaxURL:
		return p.failed(r, crawl.Limit, fmt.Sprintf("redirected to a URL of more than %d bytes (--max-url)", p.MaxURL), false)
	case p.isSessionExpired(r, 0, to):
		return loggedOut(r)
	case !p.Overrides.FollowsRedirect(to):
		r.Hop, r.Host = &hop, to.Host()
		return dropped(r, "redirected to a URL that is ignored")
	}
	var addedToScope string
	switch scope, isSeed := p.scope.Load(), r.Depth == 0 && r.Referrer == ""; {
	case scope.AllowsFrom(weburl.URL(response.URL), to) || r.Download && scope.AllowsFile(to):
	case isSeed && scope.SameHostLinks && scope.AllowsFrom(to, to): // a seed from a list keeps to its new host from now on
	case isSeed && scope.With(to).Allows(to):
		p.addToScope(to)
		addedToScope = string(to)
		p.Log.Info("a start URL redirected, which widens the scope", "scope", p.scope.Load().String())
	case !InScope(scope, r, response.URL, string(to)):
		outcome := dropped(r, "redirected out of scope, to "+string(to))
		outcome.OutOfScope = []*crawl.Request{r}
		return outcome
	}
	r.Hop, r.Host = &hop, to.Host()
	target := r.Target()
	hop.Key = weburl.Key(target.Method, to+weburl.URL(r.Route()), target.Body, p.IgnoreParams)
	outcome := released(r)
	outcome.AddToScope = addedToScope
	return outcome
}

// redirectTarget returns where a response redirects to, if it is a redirect.
func redirectTarget(response *crawl.Response) (to weburl.URL, isRedirect bool, err error) {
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

// becomesGet reports whether a browser would follow a redirect with this status by a GET, whatever the method was.
func becomesGet(r *crawl.Request, status int) bool {
	method := r.Target().Method
	return status == http.StatusSeeOther && method != http.MethodHead || status < http.StatusSeeOther && method == http.MethodPost
}
