package engine

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// maxRefusals is how often a request may be refused while its host serves others.
const maxRefusals = 10

// judge decides what becomes of a request that brought no page. It runs in the loop.
func (e *engine) judge(j *attempt, result fetched) *crawl.Outcome {
	outcome := e.judgeResult(j, result)
	outcome.Cookies = result.Cookies
	return outcome
}

func (e *engine) judgeResult(j *attempt, result fetched) *crawl.Outcome {
	r, response := j.request, result.Response
	if result.Err != nil {
		return e.judgeError(j, result)
	}
	reason := fetch.StatusText(response.Status)
	if result.answer == frontier.RateLimited {
		verdict := e.finish(j, frontier.Report{
			Signal: frontier.RateLimited, Reason: reason, RateLimitedAt: r.RateLimitedAt,
			RetryAfter: fetch.RetryAfter(response.Header, time.Now()),
		})
		if e.Check.accepts(r, response.Status) {
			return accepted(r, response.Status)
		}
		return e.refused(r, response.Status, verdict.SingledOut)
	}
	verdict := e.finish(j, frontier.Report{Signal: result.answer, Reason: "down: " + reason})
	if e.Check.accepts(r, response.Status) {
		return accepted(r, response.Status)
	}
	r.Status = response.Status
	if verdict.Paused {
		return deferred(r, reason)
	}
	to, isRedirect, err := location(response)
	switch {
	case e.Login != nil && e.Login.IsSessionExpired(r, response.Status, ""):
		return turnedAway(r)
	case isRedirect && err == nil:
		_, fragment, _ := strings.Cut(response.Header.Get("Location"), "#")
		return e.redirect(r, response, to, weburl.EscapeBytes(fragment), becomesGet(r, response.Status))
	case isRedirect:
		reason += ": " + err.Error()
	}
	return e.failed(r, crawl.HTTP, reason, response.Status == http.StatusRequestTimeout || response.Status >= 500)
}

func (e *engine) judgeError(j *attempt, result fetched) *crawl.Outcome {
	err := result.Err
	if e.work.Err() != nil || err.Fatal != nil {
		e.halt(err.Fatal)
		e.finish(j, frontier.Report{Signal: frontier.NoSignal})
		return released(j.request)
	}
	if err.Resend {
		e.finish(j, frontier.Report{Signal: frontier.NoSignal})
		return released(j.request)
	}
	j.request.Status = err.Status
	if e.finish(j, frontier.Report{Signal: result.answer, Reason: "unreachable: " + err.Reason}).Paused {
		return deferred(j.request, err.Reason)
	}
	return e.failed(j.request, err.Category, err.Reason, err.Temporary)
}

func (e *engine) finish(j *attempt, report frontier.Report) frontier.Verdict {
	return e.frontier.Finish(j.slot, report, time.Now())
}

func (e *engine) refused(r *crawl.Request, status int, singledOut bool) *crawl.Outcome {
	r.Status = status
	if e.Check != nil && r.Target().Method == http.MethodHead && !r.RateLimitedAt.IsZero() {
		return askAgainWithGet(r, fetch.StatusText(status)) // it may be HEAD that is refused
	}
	if r.RateLimitedAt.IsZero() {
		r.RateLimitedAt, r.RateLimits = time.Now(), 1
	} else if singledOut {
		r.RateLimits++
	}
	if r.RateLimits >= maxRefusals {
		reason := fmt.Sprintf("refused %d times with %s while its host served other pages", r.RateLimits, fetch.StatusText(status))
		return e.failed(r, crawl.RateLimited, reason, false)
	}
	return deferred(r, fetch.StatusText(status))
}

func isRefusal(response *crawl.Response) bool {
	_, asked := response.Header["Retry-After"]
	return response.Status == http.StatusTooManyRequests || response.Status == http.StatusServiceUnavailable && asked
}
