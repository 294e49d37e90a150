package engine

import (
	"context"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// pausedError says that a host is not to be asked for now.
type pausedError struct {
	host string
	frontier.Wait
}

func (e *pausedError) Error() string { return e.host + " is paused: " + e.Reason }

// busyPoll is how soon a request aside looks again at a host that has as many as it may.
const busyPoll = 5 * time.Millisecond

// fetchUnqueued makes a call that is in no queue, when its host's pace allows, and tells the frontier how it
// went. It runs in a worker. Its error is a [pausedError], a [fetch.Error], or that of ctx.
func (e *engine) fetchUnqueued(ctx context.Context, call fetch.Call, withCookies bool) (fetch.Result, error) {
	u := weburl.URL(call.Request.Target().URL)
	var slot *frontier.Slot
	var wait frontier.Wait
	var err error
	for slot == nil {
		asked := e.inLoop(func() {
			if withCookies {
				call.Jar, err = e.sites.jar(u)
			}
			if err == nil {
				slot, wait, err = e.frontier.BeginUnqueued(u.Host(), time.Now())
			}
			e.fail(err)
		})
		switch {
		case !asked || err != nil:
			return fetch.Result{}, context.Canceled
		case wait.Paused:
			return fetch.Result{}, &pausedError{u.Host(), wait}
		case slot == nil && !sleep(ctx, max(time.Until(wait.Until), busyPoll)):
			return fetch.Result{}, ctx.Err()
		}
	}
	result := e.callWithin(ctx, call)
	report := frontier.Report{Signal: answerOf(result)}
	switch {
	case ctx.Err() != nil:
		report.Signal = frontier.NoSignal
	case result.Err != nil:
		report.Reason = "unreachable: " + result.Err.Reason
	default:
		report.Reason = fetch.StatusText(result.Response.Status)
		report.RetryAfter = fetch.RetryAfter(result.Response.Header, time.Now())
	}
	var verdict frontier.Verdict
	e.inLoop(func() { verdict = e.frontier.Finish(slot, report, time.Now()) })
	switch {
	case verdict.Paused:
		return result, &pausedError{u.Host(), frontier.Wait{Until: verdict.Until, Paused: true, Reason: report.Reason}}
	case result.Err != nil && result.Err.Resend:
		return e.fetchUnqueued(ctx, call, withCookies)
	case result.Err != nil:
		return result, result.Err
	}
	return result, nil
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// putOff is the outcome of a request whose turn was spoilt by a pause, which may be another host's.
func (e *engine) putOff(r *crawl.Request, paused *pausedError) *crawl.Outcome {
	outcome := deferred(r, paused.Error())
	if paused.host != r.Host {
		r.NotBefore = paused.Until
	}
	return outcome
}
