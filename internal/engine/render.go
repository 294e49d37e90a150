package engine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Renderer runs the scripts of pages. It has no network: the engine fetches a page, and whatever the page asks for.
type Renderer interface {
	Renders(label string) bool
	// Tabs is how many pages it can take at once.
	Tabs() int
	// Render returns the page as its scripts left it. Its error may be a [fetch.NavigationError] or a [fetch.Error].
	Render(ctx context.Context, page *crawl.Response, web fetch.PageNetwork) (*crawl.Response, error)
}

type pageWeb struct {
	e    *engine
	j    *attempt
	page *crawl.Response

	mu      sync.Mutex
	cookies []crawl.Cookie
}

func (w *pageWeb) Timeout() time.Duration { return w.e.Client.HostTimeout(w.j.url().Host()) }

func (w *pageWeb) Cookies() []string { return w.j.jar.ForScripts(w.j.url()) }

func (w *pageWeb) SetCookies(lines []string) { w.keep(w.j.jar.Accept(w.j.url(), lines)) }

func (w *pageWeb) keep(cookies []crawl.Cookie) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cookies = append(w.cookies, cookies...)
}

// Fetch lets scripts come from wherever files may, and data from the page's own site too.
func (w *pageWeb) Fetch(ctx context.Context, r *crawl.Request, isScript bool) (*crawl.Response, error) {
	e, u, scope := w.e, weburl.URL(r.URL), w.e.scope.Load()
	ownSite := fetch.Site(u) == fetch.Site(w.j.url())
	if !scope.AllowsFile(u) || !isScript && !ownSite && !scope.AllowsHost(u) {
		return nil, fetch.BlockedError{Err: errors.New("out of scope")}
	}
	allowed := true
	if e.Frontier.Robots {
		e.inLoop(func() {
			rules, _, err := e.sites.rules(u.Origin(), time.Now())
			allowed = rules == nil || rules.Allows(u.PathAndQuery())
			e.fail(err)
		})
	}
	if !allowed {
		return nil, fetch.BlockedError{Err: errors.New("robots.txt disallows it")}
	}
	r.Private = w.page.Private
	result, err := e.fetchUnqueued(ctx, fetch.Call{Request: r, AnyStatus: true}, ownSite)
	w.keep(result.Cookies)
	failure, failed := errors.AsType[*fetch.Error](err)
	switch {
	case failed && failure.Fatal == nil && (!failure.Temporary || !ownSite && isScript): // as when a tracker is down
		return nil, fetch.BlockedError{Err: failure}
	case err != nil:
		return nil, err
	case ownSite && e.Login != nil && e.Login.IsSessionExpired(r, result.Response.Status, locationOrNone(result.Response)):
		return nil, crawl.ErrLoggedOut
	case ownSite && result.Response.Status >= http.StatusInternalServerError:
		return nil, &fetch.Error{
			Category: crawl.HTTP, Reason: fmt.Sprintf("%.200s: %s", u, fetch.StatusText(result.Response.Status)), Temporary: true,
		}
	}
	return result.Response, nil
}

// render returns the rendered page, or else what becomes of its request. It runs in a worker.
func (e *engine) render(j *attempt, page *crawl.Response) (*crawl.Response, []crawl.Cookie, *crawl.Outcome) {
	r, web := j.request, &pageWeb{e: e, j: j, page: page}
	rendered, err := e.Renderer.Render(e.work, page, web)
	if err == nil {
		return rendered, web.cookies, nil
	}
	var outcome *crawl.Outcome
	navigation, navigated := errors.AsType[fetch.NavigationError](err)
	paused, isPause := errors.AsType[*pausedError](err)
	failure, isFailure := errors.AsType[*fetch.Error](err)
	switch {
	case e.work.Err() != nil:
		outcome = released(r)
	case navigated:
		outcome = e.redirect(r, page, navigation.To, "", true)
	case errors.Is(err, crawl.ErrLoggedOut):
		outcome = turnedAway(r)
	case isPause && r.RateLimits+1 < maxRefusals:
		r.RateLimits++
		outcome = e.putOff(r, paused)
	case isPause:
		outcome = e.failed(r, crawl.RateLimited, fmt.Sprintf("put off %d times, the last because %v", maxRefusals, paused), false)
	case isFailure && failure.Fatal == nil:
		outcome = e.failed(r, failure.Category, failure.Reason, failure.Temporary)
	default:
		outcome = released(r)
		e.post(func() { e.halt(err) })
	}
	return nil, web.cookies, outcome
}
