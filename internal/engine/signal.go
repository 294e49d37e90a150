package engine

import (
	"net/http"

	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
)

// fetched is the result of a fetch, with what it shows about the host.
type fetched struct {
	fetch.Result
	signal frontier.Signal
}

// signalOf says what the result of a fetch shows about its host. This is where a 429 is recognised.
func signalOf(result fetch.Result) frontier.Signal {
	if result.Err != nil {
		return [...]frontier.Signal{
			fetch.Unsent: frontier.NoSignal, fetch.Connecting: frontier.Unreachable,
			fetch.Waiting: frontier.NoResponse, fetch.Reading: frontier.Served,
		}[result.Err.Stage]
	}
	_, hasRetryAfter := result.Response.Header["Retry-After"]
	switch status := result.Response.Status; {
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable && hasRetryAfter:
		return frontier.RateLimited
	case isGatewayError(status):
		return frontier.NoResponse
	}
	return frontier.Served
}
