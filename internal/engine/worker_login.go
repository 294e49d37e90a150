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
	var formRequest crawl.Request // the login's first step
	ended.skipped, ended.err = w.policy.Login.Do(t.loginAgain, func(r *crawl.Request) (*crawl.Response, error) {
		if formRequest.URL == "" {
			formRequest = *r
		}
		page, err := w.sendLoginStep(ctx, t.loop, r, &ended)
		if err == nil && w.Renderer != nil && w.Renderer.Renders(crawl.LoginLabel) {
			return w.renderLogin(ctx, t.loop, page, &ended)
		}
		return page, err
	})
	ended.mayHaveExpired = ended.mayHaveExpired || ended.leftForm && t.loginAgain // the same fields have worked before
	if ended.skipped && t.loginAgain {
		ended.err = w.confirmStillLoggedIn(ctx, t.loop, formRequest)
	}
	checker := &sessionChecker{worker: w, loop: t.loop}
	for ended.err == nil && !ended.skipped && ended.checksPassed < t.checks {
		if ended.state = checker.check(ctx, t.canaries).state; ended.state == sessionDead {
			break
		}
		ended.checksPassed++
	}
	ended.cookies = append(ended.cookies, checker.cookies...)
	t.loop.send(ended)
}

// renderLogin does the steps of a login in the browser, and notes the cookies and the storage that they leave.
func (w *worker) renderLogin(ctx context.Context, loop mailbox, page *crawl.Response, e *loginEnded) (*crawl.Response, error) {
	if page.Status/100 != 2 && page.Status != http.StatusUnauthorized {
		return nil, fmt.Errorf("its page answers %s; check the login's url", fetch.StatusText(page.Status))
	}
	u := weburl.URL(page.URL)
	grant, err := waitForSlot(ctx, loop, u, true) // only the jar that comes with the slot is needed
	if err != nil {
		return nil, err
	}
	loop.finishUnqueued(grant.slotID, frontier.Report{Signal: frontier.NoSignal})
	page.Request.Label = crawl.LoginLabel
	network := &pageNetwork{worker: w, loop: loop, url: u, jar: grant.jar, page: page}
	rendered, err := w.Renderer.Render(ctx, page, network)
	if e.cookies = append(e.cookies, network.cookies...); err == nil {
		e.storage = rendered.Header.Get(crawl.StorageHeader)
	}
	return rendered, err
}

// confirmStillLoggedIn asks as a guest for a login page that has shown the crawl no form. If a guest is shown none either,
// the page is out of order, as during maintenance, and says nothing about the session.
func (w *worker) confirmStillLoggedIn(ctx context.Context, loop mailbox, formRequest crawl.Request) error {
	result, err := w.sender.sendUnqueued(ctx, loop, fetch.Call{Request: &formRequest}, false)
	if err != nil || result.Response.Status/100 != 2 || w.policy.Login.ShowsForm(result.Response) {
		return err
	}
	return &fetch.Error{Category: crawl.HTTP, Reason: "its page shows no form, even to a guest", Temporary: true}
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
		if toLogin := w.policy.Login.IsLoginURL(to); hops == 1 && r.Method == http.MethodPost {
			ended.leftForm = get && !toLogin
		} else if toLogin {
			ended.mayHaveExpired = ended.leftForm
		}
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
