package engine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// logIn spends a request's slot on logging in.
func (w *worker) logIn(ctx context.Context, t *Task) {
	t.BeginHandling(ctx)
	t.loop.send(hostReleased{t.id(), frontier.NoSignal}) // each step of the login takes a slot of its own
	sleep(ctx, time.Until(t.loginAt))
	ended := loginEnded{ofTask: t.id()}
	ended.err = w.policy.Login.Do(func(r *crawl.Request) (*crawl.Response, error) {
		return w.sendLoginStep(ctx, t.loop, r, &ended.cookies)
	})
	t.loop.send(ended)
}

// sendLoginStep sends a request, follows its redirects, and adds the cookies that
// it is given to a list. Its errors quote no URL, since a query may hold a token.
func (w *worker) sendLoginStep(
	ctx context.Context, loop mailbox, r *crawl.Request, cookies *[]crawl.Cookie,
) (*crawl.Response, error) {
	for hops := 1; ; hops++ {
		result, err := w.sender.sendUnqueued(ctx, loop, fetch.Call{Request: r, AnyStatus: true}, true)
		*cookies = append(*cookies, result.Cookies...)
		if err != nil {
			return nil, err
		}
		response := result.Response
		to, isRedirect, err := redirectTarget(response)
		switch {
		case response.Status >= http.StatusInternalServerError:
			return nil, &fetch.Error{Category: crawl.HTTP, Reason: fetch.StatusText(response.Status), Temporary: true}
		case !isRedirect:
			return response, nil
		case err != nil || hops > w.policy.MaxRedirects:
			return nil, errors.New("its redirects lead nowhere")
		}
		get := becomesGet(r, response.Status) || r.Hop != nil && r.Hop.Get
		r.Hop = &crawl.Hop{Count: hops, URL: string(to), Get: get, Private: response.Private}
		if r.Target().Body != nil && !fetch.Trusts(weburl.URL(r.URL).Host(), to.Host()) {
			return nil, fmt.Errorf("it would have the password sent on to %s", to.Host())
		}
	}
}
