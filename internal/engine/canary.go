package engine

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
)

// sessionState is what a check has found out about the session.
type sessionState int

const (
	sessionNotChecked sessionState = iota
	sessionAlive
	sessionDead
	// sessionUnknown means that no canary could tell: all are public, or none answered.
	sessionUnknown
	// sessionCheckAbandoned means that the run was ending.
	sessionCheckAbandoned
)

const maxCanaries = 3

// canaries are a few pages that were fetched in a session, on which the session can be checked. They belong to the loop.
type canaries struct {
	all []*crawl.Request
	// private is how many at the front were fetched after they had waited for a login, and so most likely need one.
	private int
	// saidDead is true if a check has found the session dead since the last login.
	saidDead bool
}

// add keeps the latest pages, and prefers those that are private.
func (c *canaries) add(r *crawl.Request, private bool) {
	if r.Target().Method != http.MethodGet || !private && c.private == maxCanaries {
		return
	}
	canary := new(*r)
	if r.Hop != nil {
		canary.Hop = &crawl.Hop{Count: 1, URL: r.Hop.URL, Get: true, Private: r.Hop.Private}
	}
	at := c.private
	if private {
		at, c.private = 0, min(c.private+1, maxCanaries)
	}
	c.all = slices.Insert(c.all, at, canary)
	c.all = c.all[:min(len(c.all), maxCanaries)]
}

// copies returns the canaries for a worker.
func (c *canaries) copies() (all []*crawl.Request) {
	for _, r := range c.all {
		all = append(all, new(*r))
	}
	return all
}

// checkSession fetches canaries again. The session is dead if a canary is no longer served, and alive
// if a canary is served with the session's cookies and not without them. Nothing that is fetched is stored.
func (w *worker) checkSession(ctx context.Context, t *Task, cookies *[]crawl.Cookie) sessionState {
	fetchCanary := func(r *crawl.Request, withCookies bool) (served, known bool) {
		result, err := w.sender.sendUnqueued(ctx, t.loop, fetch.Call{Request: r}, withCookies)
		*cookies = append(*cookies, result.Cookies...)
		if err != nil || result.Response.Status >= http.StatusInternalServerError {
			return false, false
		}
		_, refreshes := extract.Refresh(result.Response)
		return result.Response.Status/100 == 2 && !refreshes && !w.showsLoggedOut(ctx, result.Response), true
	}
	for _, r := range t.canaries {
		if served, known := fetchCanary(r, true); known && !served {
			return sessionDead
		} else if known {
			if served, known := fetchCanary(r, false); known && !served {
				return sessionAlive
			}
		}
	}
	if ctx.Err() != nil {
		return sessionCheckAbandoned
	}
	return sessionUnknown
}

// showsLoggedOut asks the handler, since a spider has its own signs of a session that has ended. The yield is discarded.
func (w *worker) showsLoggedOut(ctx context.Context, page *crawl.Response) bool {
	_, err := w.runHandler(ctx, page.Request, page)
	return errors.Is(err, crawl.ErrLoggedOut)
}
