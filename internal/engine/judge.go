package engine

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/frontier"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// maxRefusals is how often a request may be refused while its host serves others.
const maxRefusals = 10

// judge decides what becomes of a request that brought no page. It runs in the loop.
func (e *engine) judge(j *job, result fetched) *crawl.Outcome {
	outcome := e.judgeResult(j, result)
	outcome.Cookies = result.Cookies
	return outcome
}

func (e *engine) judgeResult(j *job, result fetched) *crawl.Outcome {
	r, response := j.request, result.Response
	if result.Err != nil {
		return e.judgeError(j, result)
	}
	reason := statusText(response.Status)
	if result.answer == frontier.Refused {
		verdict := e.finish(j, frontier.Report{
			Answer: frontier.Refused, Reason: reason, RefusedAt: r.RefusedAt,
			RetryAfter: fetch.RetryAfter(response.Header, time.Now()),
		})
		if e.Check.accepts(r, response.Status) {
			return accepted(r, response.Status)
		}
		return e.refused(r, response.Status, verdict.SingledOut)
	}
	verdict := e.finish(j, frontier.Report{Answer: result.answer, Reason: "down: " + reason})
	if e.Check.accepts(r, response.Status) {
		return accepted(r, response.Status)
	}
	if r.Status = response.Status; verdict.Paused {
		return deferred(r, reason)
	}
	to, isRedirect, err := location(response)
	switch {
	case e.Login != nil && e.Login.TurnsAway(r, response.Status, ""):
		return turnedAway(r)
	case isRedirect && err == nil:
		_, fragment, _ := strings.Cut(response.Header.Get("Location"), "#")
		return e.redirect(r, response, to, weburl.EscapeBytes(fragment), becomesGet(r, response.Status))
	case isRedirect:
		reason += ": " + err.Error()
	}
	return e.failed(r, crawl.HTTP, reason, response.Status == http.StatusRequestTimeout || response.Status >= 500)
}

func (e *engine) judgeError(j *job, result fetched) *crawl.Outcome {
	err := result.Err
	if e.work.Err() != nil || err.Halt != nil {
		e.halt(err.Halt)
		e.finish(j, frontier.Report{Answer: frontier.Nothing})
		return released(j.request)
	}
	if err.Blameless {
		e.finish(j, frontier.Report{Answer: frontier.Nothing})
		return released(j.request)
	}
	j.request.Status = err.Status
	if e.finish(j, frontier.Report{Answer: result.answer, Reason: "unreachable: " + err.Reason}).Paused {
		return deferred(j.request, err.Reason)
	}
	return e.failed(j.request, err.Category, err.Reason, err.Temporary)
}

func (e *engine) finish(j *job, report frontier.Report) frontier.Verdict {
	return e.frontier.Finish(j.slot, report, time.Now())
}

func (e *engine) refused(r *crawl.Request, status int, singledOut bool) *crawl.Outcome {
	if r.Status = status; e.Check != nil && r.Target().Method == http.MethodHead && !r.RefusedAt.IsZero() {
		return askAgainWithGet(r, statusText(status)) // it may be HEAD that is refused
	}
	if r.RefusedAt.IsZero() {
		r.RefusedAt, r.Refusals = time.Now(), 1
	} else if singledOut {
		r.Refusals++
	}
	if r.Refusals >= maxRefusals {
		reason := fmt.Sprintf("refused %d times with %s while its host served other pages", r.Refusals, statusText(status))
		return e.failed(r, crawl.RateLimited, reason, false)
	}
	return deferred(r, statusText(status))
}

// deferred sends r to the back with no attempt spent, so that other requests probe its host too.
func deferred(r *crawl.Request, reason string) *crawl.Outcome {
	r.Category, r.Reason = "", clip("put off after: "+reason)
	outcome := released(r)
	outcome.ToBack = true
	return outcome
}

func isRefusal(response *crawl.Response) bool {
	_, asked := response.Header["Retry-After"]
	return response.Status == http.StatusTooManyRequests || response.Status == http.StatusServiceUnavailable && asked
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

func statusText(status int) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
}

// failed spends an attempt of r, and queues it again if another may help and is left.
func (e *engine) failed(r *crawl.Request, category crawl.Category, reason string, temporary bool) *crawl.Outcome {
	if e.Check != nil && r.Target().Method == http.MethodHead {
		return askAgainWithGet(r, reason)
	}
	r.Attempts++
	r.State, r.Category, r.Reason = crawl.Failed, category, clip(reason)
	if temporary && r.Attempts <= e.Retries(r.Host) {
		r.State, r.NotBefore = crawl.Pending, time.Now().Add(frontier.Backoff(r.Attempts-1))
	}
	return &crawl.Outcome{Request: r, ToBack: r.State == crawl.Pending}
}

// released gives r back as it is, to the place it had.
func released(r *crawl.Request) *crawl.Outcome {
	r.State = crawl.Pending
	return &crawl.Outcome{Request: r}
}

// restart takes a request back to its own URL.
func restart(o *crawl.Outcome) *crawl.Outcome {
	o.Request.Hop, o.Request.Host, o.Restart = nil, weburl.URL(o.Request.URL).Host(), true
	return o
}

func dropped(r *crawl.Request, reason string) *crawl.Outcome {
	r.State, r.Category, r.Reason = crawl.Dropped, "", clip(reason)
	return &crawl.Outcome{Request: r}
}

// clip makes a reason fit to store: it may quote a page.
func clip(reason string) string {
	const most = 2000
	if len(reason) > most {
		reason = reason[:most] + "…"
	}
	if reason == "" {
		return "no reason given"
	}
	return strings.ToValidUTF8(strings.ReplaceAll(reason, "\x00", "\uFFFD"), "\uFFFD")
}
