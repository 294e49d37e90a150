package engine

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// maxRateLimits is how often a request may be rate-limited while its host serves other requests.
const maxRateLimits = 10

// judge decides what becomes of a request that brought no page. It tells the frontier first, which may pause the
// host: a 429 or an outage is the host's fault, and costs the request no attempt. It belongs to the loop.
type judge struct {
	policy   *policy
	frontier *frontier.Frontier
	sites    *sites
	work     context.Context // has ended if the requests in flight were abandoned
}

// report frees an attempt's slot, and tells the frontier what the attempt showed about its host.
func (j *judge) report(a *attempt, report frontier.Report) frontier.Verdict {
	return j.frontier.Finish(a.slot, report, time.Now())
}

func (j *judge) fetchFailed(a *attempt, e fetchFailed) (outcome *crawl.Outcome) {
	r := a.request
	switch {
	case e.Err != nil:
		if e.madeProgress && e.Err.Temporary {
			r.Attempts-- // a long download may be cut any number of times, as long as it gets further
		}
		outcome = j.fetchError(a, e.Err, e.signal)
		r.Attempts = max(r.Attempts, 0)
	case e.signal == frontier.RateLimited:
		outcome = j.rateLimited(a, e.Response)
	default:
		outcome = j.otherStatus(a, e.Response, e.signal)
	}
	outcome.Cookies = e.Cookies
	return outcome
}

func (j *judge) fetchError(a *attempt, err *fetch.Error, signal frontier.Signal) *crawl.Outcome {
	r := a.request
	if j.work.Err() != nil || err.Fatal != nil || err.Resend {
		j.report(a, frontier.Report{Signal: frontier.NoSignal})
		return released(r)
	}
	if !err.PausedUntil.IsZero() {
		j.report(a, sharedPause(err))
		return released(r)
	}
	r.Status = err.Status
	if j.report(a, frontier.Report{Signal: signal, Reason: "unreachable: " + err.Reason}).Paused {
		return deferred(r, err.Reason)
	}
	return j.policy.failed(r, err.Category, err.Reason, err.Temporary)
}

// rateLimited deals with a 429, or a 503 with Retry-After. The report makes the frontier
// pause the host and slow it down; see Finish in frontier/backoff.go.
func (j *judge) rateLimited(a *attempt, response *crawl.Response) *crawl.Outcome {
	r, status := a.request, fetch.StatusText(response.Status)
	verdict := j.report(a, frontier.Report{
		Signal: frontier.RateLimited, Reason: status, RateLimitedAt: r.RateLimitedAt,
		RetryAfter: fetch.RetryAfter(response.Header, time.Now()),
	})
	r.Status = response.Status
	if outcome := j.policy.Overrides.OnStatus(r, response.Status, true); outcome != nil {
		return outcome
	}
	if r.RateLimitedAt.IsZero() {
		r.RateLimitedAt, r.RateLimits = time.Now(), 1
	} else if verdict.SingledOut {
		r.RateLimits++
	}
	if r.RateLimits >= maxRateLimits {
		reason := fmt.Sprintf("refused %d times with %s while its host served other pages", r.RateLimits, status)
		return j.policy.failed(r, crawl.RateLimited, reason, false)
	}
	return deferred(r, status)
}

// otherStatus deals with a redirect or an error page.
func (j *judge) otherStatus(a *attempt, response *crawl.Response, signal frontier.Signal) *crawl.Outcome {
	r, reason := a.request, fetch.StatusText(response.Status)
	verdict := j.report(a, frontier.Report{Signal: signal, Reason: "down: " + reason})
	r.Status = response.Status
	if outcome := j.policy.Overrides.OnStatus(r, response.Status, false); outcome != nil {
		return outcome
	}
	if verdict.Paused {
		return deferred(r, reason)
	}
	to, isRedirect, err := redirectTarget(response)
	switch {
	case j.policy.isSessionExpired(r, response.Status, ""):
		return loggedOut(r)
	case isRedirect && err == nil:
		_, fragment, _ := strings.Cut(response.Header.Get("Location"), "#")
		return j.policy.redirect(r, response, to, weburl.EscapeBytes(fragment), becomesGet(r, response.Status))
	case isRedirect:
		reason += ": " + err.Error()
	}
	return j.policy.failed(r, crawl.HTTP, reason, response.Status == http.StatusRequestTimeout || response.Status >= 500)
}

// robotsFetched takes in an origin's robots.txt, and sends the request that needed it back to the queue.
func (j *judge) robotsFetched(a *attempt, result fetch.Result) *crawl.Outcome {
	if err := result.Err; err != nil {
		err.Reason = "robots.txt: " + err.Reason
		signal := frontier.Unreachable // without the file, the whole host is out of reach
		if a.originNeverAnswered || err.Stage == fetch.Unsent {
			signal = frontier.NoSignal // the link may only have the wrong scheme for a port that works
		}
		return j.fetchError(a, err, signal)
	}
	now, response, outcome := time.Now(), result.Response, released(a.request)
	if response.Status == http.StatusTooManyRequests || response.Status >= 500 {
		j.report(a, frontier.Report{
			Signal: frontier.RobotsUnavailable, Reason: "robots.txt answers " + fetch.StatusText(response.Status),
			RetryAfter: fetch.RetryAfter(response.Header, now),
		})
		return outcome
	}
	outcome.Robots = &crawl.Robots{Origin: targetURL(a.request).Origin(), Body: response.Body, FetchedAt: now}
	j.report(a, frontier.Report{Signal: frontier.Served, RobotsOnly: true})
	j.frontier.SetCrawlDelay(a.slot, j.sites.addRobots(outcome.Robots).Delay, now)
	return outcome
}
