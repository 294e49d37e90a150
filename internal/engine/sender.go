package engine

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/engine/pacer"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// sender makes the worker's HTTP requests.
type sender struct {
	client  *fetch.Client
	log     *slog.Logger
	history historyReader
	pacer   *pacer.Client // may be nil
	limits  func(host string) frontier.HostLimits
	// running ends when the run is asked to stop.
	running context.Context
}

// send makes a call, once it has its turn among the processes that share the host.
func (s sender) send(ctx context.Context, call fetch.Call) fetch.Result {
	return s.sendInTurn(ctx, ctx, call, 0)
}

// sendInTurn is like send, but gives up its wait for a turn when waiting ends. Delay replaces the host's own if it is longer.
func (s sender) sendInTurn(ctx, waiting context.Context, call fetch.Call, delay time.Duration) fetch.Result {
	if s.pacer == nil {
		return s.sendNow(ctx, call)
	}
	host := targetURL(call.Request).Host()
	limits := s.limits(host)
	limits.Delay = max(limits.Delay, delay)
	done, err := s.pacer.Wait(waiting, host, limits)
	if paused, ok := errors.AsType[*pacer.PausedError](err); ok {
		return fetch.Result{Err: &fetch.Error{Reason: paused.Reason, PausedUntil: paused.Until, Temporary: true}}
	} else if errors.Is(err, pacer.ErrGone) {
		return fetch.Result{Err: &fetch.Error{Reason: err.Error(), Fatal: err}}
	} else if err != nil {
		return fetch.Result{Err: &fetch.Error{Reason: err.Error(), Resend: ctx.Err() == nil}}
	}
	result := s.sendNow(ctx, call)
	signal := signalOf(result)
	turn := pacer.Result{Served: signal == frontier.Served, RateLimitedAt: call.Request.RateLimitedAt}
	if signal == frontier.RateLimited {
		turn.RateLimit = fetch.StatusText(result.Response.Status)
		turn.RetryAfter = fetch.RetryAfter(result.Response.Header, time.Now())
	}
	done(turn)
	return result
}

// sharedPause returns the report that has this run's frontier pause a host as another process has.
func sharedPause(err *fetch.Error) frontier.Report {
	left := max(time.Until(err.PausedUntil), time.Millisecond)
	return frontier.Report{Signal: frontier.Down, Reason: err.Reason, RetryAfter: left}
}

// sendNow makes a call. A panic in the user's middleware becomes its error.
func (s sender) sendNow(ctx context.Context, call fetch.Call) (result fetch.Result) {
	var panicked error
	defer func() {
		if panicked != nil {
			result.Err = &fetch.Error{Category: crawl.Parse, Reason: panicked.Error()}
		}
	}()
	defer recoverPanic(s.log, call.Request, &panicked)
	return s.client.Do(ctx, call)
}

// sendQueued makes the call for a task's own request. If that fails, it may also
// ask for robots.txt and for a page that worked before, to tell a bad page from an outage.
func (s sender) sendQueued(ctx context.Context, t *Task, call fetch.Call) fetched {
	result := s.sendInTurn(ctx, s.running, call, t.baseDelay)
	f := fetched{result, signalOf(result)}
	if f.signal == frontier.NoResponse && t.probeHost && sleep(ctx, t.delay) {
		f.signal = frontier.Unreachable
		if signalOf(s.send(ctx, fetch.Call{Request: robotsRequest(t), Prefix: 1})) == frontier.Served {
			f.signal = frontier.Served
		}
	}
	if mayBeMaintenance(t, f) {
		var err error
		if f.signal, err = s.diagnose(ctx, t, f.Response.Status); err != nil {
			f.Response, f.Err = nil, &fetch.Error{Reason: err.Error(), Fatal: err}
		}
	}
	return f
}

// pausedError says that a host is not to be asked for now.
type pausedError struct {
	host string
	frontier.Wait
}

func (e *pausedError) Error() string { return e.host + " is paused: " + e.Reason }

// busyPoll is how often an unqueued request, such as a login, checks whether its host has a free slot.
const busyPoll = 5 * time.Millisecond

// sendUnqueued makes a call that is in no queue, such as a step of a login or a request of a page's script. The call waits
// for a slot at its host, and tells the frontier how it went. The error is a [pausedError], a [fetch.Error], or that of ctx.
func (s sender) sendUnqueued(ctx context.Context, loop mailbox, call fetch.Call, withCookies bool) (fetch.Result, error) {
	u := targetURL(call.Request)
	grant, err := waitForSlot(ctx, loop, u, withCookies)
	if err != nil {
		return fetch.Result{}, err
	}
	call.Jar = grant.jar
	result := s.send(ctx, call)
	report := frontier.Report{Signal: signalOf(result)}
	switch {
	case ctx.Err() != nil:
		report.Signal = frontier.NoSignal
	case result.Err != nil && !result.Err.PausedUntil.IsZero():
		report = sharedPause(result.Err)
	case result.Err != nil:
		report.Reason = "unreachable: " + result.Err.Reason
	default:
		report.Reason = fetch.StatusText(result.Response.Status)
		report.RetryAfter = fetch.RetryAfter(result.Response.Header, time.Now())
	}
	switch verdict := loop.finishUnqueued(grant.slotID, report); {
	case verdict.Paused:
		return result, &pausedError{u.Host(), frontier.Wait{Until: verdict.Until, Paused: true, Reason: report.Reason}}
	case result.Err != nil && result.Err.Resend:
		return s.sendUnqueued(ctx, loop, call, withCookies)
	case result.Err != nil:
		return result, result.Err
	}
	return result, nil
}

func waitForSlot(ctx context.Context, loop mailbox, u weburl.URL, withCookies bool) (unqueuedGrant, error) {
	reply := make(chan unqueuedGrant, 1)
	for {
		switch grant, ok := ask(loop, beginUnqueued{u, withCookies, reply}, reply); {
		case !ok || grant.err != nil: // the run is ending
			return grant, context.Canceled
		case grant.wait.Paused:
			return grant, &pausedError{u.Host(), grant.wait}
		case grant.slotID != 0:
			return grant, nil
		case !sleep(ctx, max(time.Until(grant.wait.Until), busyPoll)):
			return grant, ctx.Err()
		}
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
