package engine

import (
	"context"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/robots"
)

// maxRobotsRedirects is how many hops RFC 9309 asks a crawler to follow.
const maxRobotsRedirects = 5

func robotsRequest(t *Task) *crawl.Request {
	return &crawl.Request{URL: t.url().Origin() + "/robots.txt", Method: http.MethodGet, Private: t.Request.Target().Private}
}

// fetchRobots spends a request's slot on its origin's robots.txt. That way it obeys the host's pace and pauses, as a page does.
func (w *worker) fetchRobots(ctx context.Context, t *Task) {
	if len(w.Client.Middleware) > 0 {
		t.BeginHandling(ctx)
	}
	request := robotsRequest(t)
	result := w.sender.sendInTurn(ctx, w.sender.running, fetch.Call{Request: request, Prefix: robots.MaxSize}, t.baseDelay)
	for hops := 1; result.Err == nil && hops <= maxRobotsRedirects; hops++ {
		to, isRedirect, err := redirectTarget(result.Response)
		if !isRedirect || err != nil {
			break
		}
		if !sleep(ctx, t.delay) { // the redirect must not be stored as if it were the file
			result = fetch.Result{Err: &fetch.Error{Reason: ctx.Err().Error()}}
			break
		}
		request.Hop = &crawl.Hop{Count: hops, URL: string(to), Private: result.Response.Private}
		// If the redirect leads nowhere, the file is unreachable, and RFC 9309 then allows nothing.
		if result = w.sender.send(ctx, fetch.Call{Request: request, Prefix: robots.MaxSize}); result.Err != nil {
			result.Err.Reason = "redirected to " + to.Origin() + ": " + result.Err.Reason
		}
	}
	t.loop.send(robotsFetched{t.id(), result})
}
