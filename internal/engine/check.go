package engine

import (
	"context"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Check is how a run that checks links differs from a crawl. In such a run, a
// HEAD that fails is asked again as a GET.
type Check struct {
	// Abort ends the requests in flight, which a stop alone would wait for.
	Abort context.Context
	// Exempts reports whether robots.txt has no say in a request.
	Exempts func(*crawl.Request) bool
	// Accepts reports whether an answer other than 2xx will do. The request
	// then ends as failed with that status, and is not tried again.
	Accepts func(r *crawl.Request, status int) bool
	// Ignores reports whether a redirect is not to be followed. The request is then dropped.
	Ignores func(weburl.URL) bool
}

func (c *Check) exempts(r *crawl.Request) bool { return c != nil && c.Exempts(r) }

func (c *Check) accepts(r *crawl.Request, status int) bool { return c != nil && c.Accepts(r, status) }

func accepted(r *crawl.Request, status int) *crawl.Outcome {
	r.Attempts++
	r.State, r.Status, r.Category, r.Reason = crawl.Failed, status, crawl.HTTP, fetch.StatusText(status)
	return &crawl.Outcome{Request: r}
}

// askAgainWithGet starts r over, since many servers mishandle HEAD. It keeps its place, and spends no attempt.
func askAgainWithGet(r *crawl.Request, reason string) *crawl.Outcome {
	r.Hop = &crawl.Hop{Count: 1, URL: r.URL, Key: r.Key, Get: true, Private: r.Private}
	r.Host, r.RateLimits, r.RateLimitedAt = weburl.URL(r.URL).Host(), 0, time.Time{}
	r.Category, r.Reason = "", clip("HEAD failed: "+reason)
	return released(r)
}
