package engine

import (
	"context"
	"math/rand/v2"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// A server error may mean a bad page, which should fail, or a site in maintenance, which should be waited for. Its robots.txt
// cannot tell the two apart, because that is often a plain file which is served all along. A page that worked before can.

const (
	// minFailingPages is how many pages of a host that has served none must be waiting, for their errors to count as an outage.
	minFailingPages = 3
	// A host that still serves its first page or two, perhaps from a cache, is down all the same if it answers 502 to 504 for
	// at least minCachedOutage pages, and those are more than cachedOutageRatio times the pages that it has served.
	minCachedOutage, cachedOutageRatio = 20, 10
)

// isServerError reports whether a response is one that a site in maintenance gives.
func isServerError(response *crawl.Response) bool {
	return response != nil && (response.Status == http.StatusInternalServerError || isGatewayError(response.Status))
}

func isGatewayError(status int) bool {
	return status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout
}

// mayBeMaintenance reports whether a fetch brought a server error that nothing has explained yet. A link check does not wait for
// maintenance to end: the error is its verdict.
func mayBeMaintenance(t *Task, f fetched) bool {
	if !isServerError(f.Response) || f.signal == frontier.RateLimited || f.signal == frontier.Unreachable {
		return false
	}
	_, isCrawl := t.policy.Overrides.(noOverrides)
	return isCrawl
}

// diagnose says whether a task's server error came from a host that is Down, or from a bad page of a host that has Served. It
// returns NoResponse if it cannot tell yet. It looks into the matter only if the host has been failing, or if the request would
// otherwise fail for good.
func (s sender) diagnose(ctx context.Context, t *Task, status int) (frontier.Signal, error) {
	r := t.Request
	lastAttempt := r.Attempts >= t.policy.Retries(r.Host)
	if !t.probeHost && !lastAttempt {
		return frontier.NoResponse, nil
	}
	h, err := s.history.HostHistory(r)
	gateway := isGatewayError(status)
	switch {
	case err != nil:
		return frontier.NoSignal, err
	case gateway && lastAttempt && h.Left >= minCachedOutage && h.Left > cachedOutageRatio*h.Done:
		return frontier.Down, nil
	case !gateway && r.Sweep != 0 && h.Left <= h.Done: // the user is retrying a few pages that have failed before
	case len(h.ServedURLs) > 0: // any one of them may have gone bad since, so each probe picks afresh
		return s.probePage(ctx, t, h.ServedURLs[rand.N(len(h.ServedURLs))]), nil
	case gateway && h.Left >= minCachedOutage: // no page is known to work, and many are at stake
		return s.probeUntried(ctx, t, h.UntriedURLs), nil
	case h.Left <= h.Done: // the host has served most of its pages, so the few that are left are taken to be bad
	case h.Left >= minFailingPages && (gateway || lastAttempt), gateway && r.Depth == 0:
		return s.probeUntried(ctx, t, h.UntriedURLs), nil
	}
	return frontier.NoResponse, nil
}

// probeUntried takes a host that has served nothing to be Down, unless it serves a page from further back in its queue.
// Without that, a run of bad pages at the head of the queue would hold up all the good ones behind them.
func (s sender) probeUntried(ctx context.Context, t *Task, urls []string) frontier.Signal {
	if len(urls) == 0 {
		return frontier.Down
	}
	url := urls[rand.N(len(urls))]
	if allowed, _ := t.loop.robotsAllow(weburl.URL(url)); !allowed {
		return frontier.Down
	}
	return s.probePage(ctx, t, url)
}

// probePage asks for a page other than the task's. It sends no cookies, so that it cannot disturb a session.
func (s sender) probePage(ctx context.Context, t *Task, url string) frontier.Signal {
	if !sleep(ctx, t.delay) {
		return frontier.Down
	}
	request := &crawl.Request{URL: url, Method: http.MethodGet, Private: t.Request.Target().Private}
	result := s.send(ctx, fetch.Call{Request: request, Prefix: 1})
	switch signal := signalOf(result); {
	case signal == frontier.NoSignal:
		return frontier.NoResponse
	case signal == frontier.Served && !isServerError(result.Response):
		return frontier.Served
	}
	return frontier.Down
}
