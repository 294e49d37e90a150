package engine

import (
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/robots"
)

// robotsRedirects is how many hops RFC 9309 asks a crawler to follow.
const robotsRedirects = 5

func robotsRequest(j *attempt) *crawl.Request {
	return &crawl.Request{URL: j.url().Origin() + "/robots.txt", Method: http.MethodGet, Private: j.request.Target().Private}
}

// visitRobots spends a request's turn on its origin's robots.txt, which thereby
// obeys the host's pace and pauses like any page. It runs in a worker.
func (e *engine) visitRobots(j *attempt) {
	if len(e.Client.Middleware) > 0 {
		e.mark(j)
	}
	request := robotsRequest(j)
	result := e.call(fetch.Call{Request: request, Prefix: robots.MaxSize})
	for hops := 1; result.Err == nil && hops <= robotsRedirects; hops++ {
		to, isRedirect, err := location(result.Response)
		if !isRedirect || err != nil || !e.pace(j) {
			break
		}
		request.Hop = &crawl.Hop{Count: hops, URL: string(to), Private: result.Response.Private}
		next := e.call(fetch.Call{Request: request, Prefix: robots.MaxSize})
		if next.Err != nil && !next.Err.Temporary { // a redirect that leads nowhere is no robots.txt
			break
		}
		result = next
	}
	e.post(func() { e.end(e.judgeRobots(j, result)) })
}

func (e *engine) judgeRobots(j *attempt, result fetch.Result) *crawl.Outcome {
	if err := result.Err; err != nil {
		err.Reason = "robots.txt: " + err.Reason
		answer := frontier.Unreachable // without the file, the whole host is out of reach
		if j.originNeverAnswered || err.Stage == fetch.Unsent {
			answer = frontier.NoSignal // it may be the wrong scheme for a port that is well
		}
		return e.judgeError(j, fetched{result, answer})
	}
	now, response := time.Now(), result.Response
	if response.Status == http.StatusTooManyRequests || response.Status >= 500 {
		e.finish(j, frontier.Report{
			Signal: frontier.RobotsUnavailable, Reason: "robots.txt answers " + fetch.StatusText(response.Status),
			RetryAfter: fetch.RetryAfter(response.Header, now),
		})
		return released(j.request)
	}
	outcome := released(j.request)
	outcome.Robots = &crawl.Robots{Origin: j.url().Origin(), Body: response.Body, FetchedAt: now}
	e.finish(j, frontier.Report{Signal: frontier.Served, RobotsOnly: true})
	e.frontier.SetCrawlDelay(j.slot, e.sites.learn(outcome.Robots).Delay, now)
	return outcome
}
