package linkcheck

import (
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// overrides are the ways in which a check treats its requests differently from a crawl. They implement [engine.Overrides].
type overrides struct{ *Options }

// ObeysRobots is true only for pages that are read for their links. Checking that a link works is not crawling.
func (overrides) ObeysRobots(r *crawl.Request) bool { return r.Label != labelTarget }

func (o overrides) FollowsRedirect(to weburl.URL) bool { return !o.ignores(string(to)) }

// OnStatus ends a request whose status the user accepts. It is stored as failed with that status, and is not tried again.
func (o overrides) OnStatus(r *crawl.Request, status int, rateLimited bool) *crawl.Outcome {
	switch {
	case o.accepts(status, r.URL, r.Target().URL):
		r.Attempts++
		r.State, r.Category, r.Reason = crawl.Failed, crawl.HTTP, crawl.NewReason(fetch.StatusText(status))
		return &crawl.Outcome{Request: r}
	case rateLimited && !r.RateLimitedAt.IsZero(): // after a second 429, it may be HEAD itself that the host refuses
		return o.OnFailure(r, fetch.StatusText(status))
	}
	return nil
}

// OnFailure starts a failed HEAD over as a GET, since many servers mishandle HEAD.
// The request keeps its position in the queue, and spends no attempt.
func (overrides) OnFailure(r *crawl.Request, reason string) *crawl.Outcome {
	if r.Target().Method != http.MethodHead {
		return nil
	}
	r.Hop = &crawl.Hop{Count: 1, URL: r.URL, Key: r.Key, Get: true, Private: r.Private}
	r.Host, r.RateLimits, r.RateLimitedAt = weburl.URL(r.URL).Host(), 0, time.Time{}
	r.State, r.Category, r.Reason = crawl.Pending, "", crawl.NewReason("HEAD failed: "+reason)
	return &crawl.Outcome{Request: r}
}
