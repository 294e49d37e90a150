package engine

import (
	"net/http"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// PutOff starts the reason of a request that waits for its host.
const PutOff = "put off after: "

// deferred sends r to the back with no attempt spent, so that other requests probe its host too.
func deferred(r *crawl.Request, reason string) *crawl.Outcome {
	r.Category, r.Reason = "", clip(PutOff+reason)
	outcome := released(r)
	outcome.ToBack = true
	return outcome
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
	o.Request.Hop, o.Request.Host, o.ResetRedirects = nil, weburl.URL(o.Request.URL).Host(), true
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
