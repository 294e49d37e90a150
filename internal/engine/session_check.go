package engine

import (
	"context"
	"errors"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// sessionState is what a check has found out about the session.
type sessionState int

const (
	sessionNotChecked sessionState = iota
	sessionAlive
	sessionDead
	// sessionUnknown means that the canaries could not tell. They may all be public, for example.
	sessionUnknown
	// sessionCheckAbandoned means that the run was ending.
	sessionCheckAbandoned
)

// sessionCheck is the result of a check.
type sessionCheck struct {
	state sessionState
	// canary is the page that proved the session alive, and guestAnswer is what a guest got in its place.
	canary      *crawl.Request
	guestAnswer answer
	// anyServed says that some canary was served, even if it proved nothing.
	anyServed bool
}

// answer is as much of a response as a check compares.
type answer struct {
	kind   answerKind
	status int
	// to is where a redirect leads, without its query.
	to string
}

type answerKind int

const (
	// noAnswer includes those that say nothing about the session, such as a 503.
	noAnswer answerKind = iota
	pageServed
	loginAsked
	// pageRefused is any other answer in place of the page, such as a 403 or a redirect.
	pageRefused
)

func withoutQuery(u weburl.URL) string { return u.Origin() + u.Path() }

// sessionChecker sends the requests of one task's checks. Nothing that it fetches is stored, except for the cookies.
type sessionChecker struct {
	*worker
	loop    mailbox
	cookies []crawl.Cookie
}

// checkSession does a task that follows an attempt, to tell the loop what the attempt's outcome is worth.
func (w *worker) checkSession(ctx context.Context, t *Task) {
	checker, checked := &sessionChecker{worker: w, loop: t.loop}, sessionChecked{ofTask: t.id()}
	if t.kind == guestCheckTask {
		checked.state = checker.checkAsGuest(ctx, copyRequest(t.Request))
	} else {
		checked.sessionCheck = checker.check(ctx, t.canaries)
	}
	checked.cookies = checker.cookies
	t.loop.send(checked)
}

// check fetches canaries again. A canary that is served to the crawl and not to a guest proves the session alive.
// One that is no longer served proves less, since its URL may have worked only once. So the others are still tried.
func (c *sessionChecker) check(ctx context.Context, canaries []*crawl.Request) sessionCheck {
	result, askedToLogIn := sessionCheck{state: sessionUnknown}, false
	for _, r := range canaries {
		switch own := c.fetch(ctx, r, true); own.kind {
		case pageServed:
			result.anyServed = true
			// A guest may also be refused for want of some other cookie, such as that of a consent banner.
			if guest := c.fetch(ctx, r, false); guest.kind == loginAsked || guest.kind == pageRefused && !askedToLogIn {
				return sessionCheck{state: sessionAlive, canary: r, guestAnswer: guest, anyServed: true}
			}
		case loginAsked:
			result.state, askedToLogIn = sessionDead, true
		case pageRefused:
			if result.state != sessionDead && own.status != http.StatusGone && own == c.fetch(ctx, r, false) {
				result.state = sessionDead
			}
		case noAnswer:
		}
	}
	if ctx.Err() != nil {
		result.state = sessionCheckAbandoned
	}
	return result
}

// checkAsGuest tells whether the session was still alive when r's page was served. It was, if a guest cannot get that page.
func (c *sessionChecker) checkAsGuest(ctx context.Context, r *crawl.Request) sessionState {
	guest := c.fetch(ctx, r, false)
	// A form's token is tied to some cookie, so the form may be refused without cookies even if it needs no login.
	lacksToken := r.Target().Method != http.MethodGet && mayRefuseToken(guest.status)
	if guest.kind == loginAsked || guest.kind == pageRefused && !lacksToken {
		return sessionAlive
	}
	return sessionUnknown
}

func (c *sessionChecker) fetch(ctx context.Context, r *crawl.Request, withCookies bool) answer {
	call := fetch.Call{Request: r, TextOnly: c.TextOnly}
	if r.Download {
		call.Prefix = 1 << 20 // enough for any page that asks to log in
	}
	result, err := c.sender.sendUnqueued(ctx, c.loop, call, withCookies)
	c.cookies = append(c.cookies, result.Cookies...)
	if err != nil {
		return answer{}
	}
	page, status := result.Response, result.Response.Status
	to, redirects, _ := redirectTarget(page)
	if status/100 == 2 {
		to, redirects = extract.Refresh(page)
	}
	switch {
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests:
		return answer{}
	case c.policy.isSessionExpired(r, status, to):
		return answer{kind: loginAsked}
	case redirects && to != "":
		return answer{pageRefused, status, withoutQuery(to)}
	case status/100 != 2:
		return answer{pageRefused, status, ""}
	case c.showsLoggedOut(ctx, page):
		return answer{kind: loginAsked}
	}
	return answer{kind: pageServed}
}

// showsLoggedOut asks the handler, since a spider has its own signs of a session that has ended. The yield is discarded.
func (w *worker) showsLoggedOut(ctx context.Context, page *crawl.Response) bool {
	_, err := w.runHandler(ctx, page.Request, page)
	return errors.Is(err, crawl.ErrLoggedOut)
}
