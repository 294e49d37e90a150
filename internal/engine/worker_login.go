package engine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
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
	ended.skipped, ended.err = w.policy.Login.Do(t.loginAgain, func(r *crawl.Request) (*crawl.Response, error) {
		return w.sendLoginStep(ctx, t.loop, r, &ended)
	})
	for ended.err == nil && !ended.skipped && ended.checksPassed < t.checks {
		if ended.state = w.checkSession(ctx, t, &ended.cookies); ended.state == sessionDead {
			break
		}
		ended.checksPassed++
	}
	t.loop.send(ended)
}

// sendLoginStep sends a request, follows its redirects, and notes the cookies that
// it is given in the login's event. Its errors quote no URL, since a query may hold a token.
func (w *worker) sendLoginStep(ctx context.Context, loop mailbox, r *crawl.Request, ended *loginEnded) (*crawl.Response, error) {
	for hops := 1; ; hops++ {
		result, err := w.sender.sendUnqueued(ctx, loop, fetch.Call{Request: r, AnyStatus: true}, true)
		ended.cookies = append(ended.cookies, result.Cookies...)
		if err != nil {
			return nil, err
		}
		response := result.Response
		ended.noteCookies(response)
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

// noteCookies keeps cookieNames up to date with a response.
func (e *loginEnded) noteCookies(response *crawl.Response) {
	const maxNames = 50
	set, deleted := cookieChanges(response)
	e.cookieNames = slices.DeleteFunc(e.cookieNames, func(name string) bool {
		return slices.Contains(deleted, name) || slices.Contains(set, name)
	})
	e.cookieNames = append(e.cookieNames, set[:min(len(set), maxNames-len(e.cookieNames))]...)
}

// reportDeletedCookies tells the loop which cookies a response deletes, as a logout does with the session's.
func (t *Task) reportDeletedCookies(response *crawl.Response) {
	if t.policy.Login != nil && response != nil {
		if _, deleted := cookieChanges(response); len(deleted) > 0 {
			t.loop.send(cookiesDeleted{t.id(), deleted})
		}
	}
}
