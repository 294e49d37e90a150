package engine

import (
	"context"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
)

// fetched is the result of a job's call, with what it shows about the host.
type fetched struct {
	fetch.Result
	answer frontier.Signal
}

func answerOf(result fetch.Result) frontier.Signal {
	switch {
	case result.Err != nil:
		return [...]frontier.Signal{
			fetch.Unsent: frontier.NoSignal, fetch.Connecting: frontier.Unreachable,
			fetch.Waiting: frontier.NoResponse, fetch.Reading: frontier.Served,
		}[result.Err.Stage]
	case isRefusal(result.Response):
		return frontier.RateLimited
	case result.Response.Status >= http.StatusBadGateway && result.Response.Status <= http.StatusGatewayTimeout:
		return frontier.NoResponse
	}
	return frontier.Served
}

// fetch makes a call. If a host has gone silent, it also asks for robots.txt,
// to tell bad pages from an outage.
func (e *engine) fetch(j *attempt, call fetch.Call) fetched {
	result := e.call(call)
	f := fetched{result, answerOf(result)}
	if f.answer == frontier.NoResponse && j.probeHost && e.pace(j) {
		f.answer = frontier.Unreachable
		if answerOf(e.call(fetch.Call{Request: robotsRequest(j), Prefix: 1})) == frontier.Served {
			f.answer = frontier.Served
		}
	}
	return f
}

// pace waits out the host's delay, and reports whether the run still wants the job.
func (e *engine) pace(j *attempt) bool { return sleep(e.work, j.delay) }

func (e *engine) call(call fetch.Call) fetch.Result { return e.callWithin(e.work, call) }

func (e *engine) callWithin(ctx context.Context, call fetch.Call) (result fetch.Result) {
	if err := e.protect(call.Request, func() error { result = e.Client.Do(ctx, call); return nil }); err != nil {
		result.Err = &fetch.Error{Category: crawl.Parse, Reason: err.Error()}
	}
	return result
}
