package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/download"
	"github.com/dogged-crawler/dogged/internal/sys/budget"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// render replaces a page's response with the page as its scripts left it. If that cannot
// be done, it returns what becomes of the request instead, and any reason to stop the run.
func (w *worker) render(ctx context.Context, t *Task, page *HandledPage) (instead *crawl.Outcome, fatal error) {
	r, network := t.Request, &pageNetwork{worker: w, loop: t.loop, url: t.url(), jar: t.jar, page: page.Response}
	rendered, err := w.Renderer.Render(ctx, page.Response, network)
	page.Cookies = append(page.Cookies, network.cookies...)
	if err == nil {
		err = budget.From(ctx).TakeBody(ctx, int64(len(rendered.Body)))
	}
	navigation, navigated := errors.AsType[fetch.NavigationError](err)
	paused, isPause := errors.AsType[*pausedError](err)
	failure, isFailure := errors.AsType[*fetch.Error](err)
	switch {
	case err == nil:
		page.Response, page.Cached = rendered, nil
		return nil, nil
	case ctx.Err() != nil:
		return released(r), nil
	case navigated:
		return w.policy.redirect(r, page.Response, navigation.To, navigation.Fragment, true), nil
	case errors.Is(err, crawl.ErrLoggedOut):
		return loggedOut(r), nil
	case isPause && r.RateLimits+1 < maxRateLimits:
		r.RateLimits++
		return deferredByPause(r, paused), nil
	case isPause:
		reason := fmt.Sprintf("put off %d times, the last because %v", maxRateLimits, paused)
		return w.policy.failed(r, crawl.RateLimited, reason, false), nil
	case isFailure && failure.Fatal == nil:
		return w.policy.failed(r, failure.Category, failure.Reason, failure.Temporary), nil
	}
	return released(r), err
}

// pageNetwork is the [fetch.PageNetwork] of one page that is being rendered.
type pageNetwork struct {
	worker *worker
	loop   mailbox
	url    weburl.URL
	jar    *fetch.Jar
	page   *crawl.Response

	mu          sync.Mutex
	cookies     []crawl.Cookie // to be committed with the page
	screenshots int
}

func (n *pageNetwork) isLogin() bool { return n.page.Request.Label == crawl.LoginLabel }

func (n *pageNetwork) Storage() string {
	if stored := n.worker.policy.loginStorage.Load(); stored != nil && !n.isLogin() {
		return *stored
	}
	return ""
}

func (n *pageNetwork) SaveScreenshot(ctx context.Context, png []byte) (*crawl.File, error) {
	n.screenshots++
	page := n.page.Request
	part, err := n.worker.Files.Open(&crawl.Request{
		URL: n.url.Origin() + "/screenshot.png", Referrer: page.URL, Label: crawl.ScreenshotType, Download: true,
		Key: weburl.CustomKey(fmt.Sprint("screenshot ", n.screenshots, " of ", page.Key)),
	})
	if err != nil {
		return nil, &fetch.Error{Fatal: err}
	}
	defer part.Close()
	var file *crawl.File
	response := &crawl.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"image/png"}}}
	if err = part.Write(response, bytes.NewReader(png)); err == nil {
		file, err = part.Publish(ctx)
	}
	if errors.As(err, new(*download.DownError)) {
		return nil, &fetch.Error{Category: crawl.Network, Reason: err.Error(), Temporary: true}
	} else if err != nil && !errors.As(err, new(*fetch.Error)) {
		return nil, &fetch.Error{Fatal: err}
	}
	if err == nil {
		file.URL = page.URL
	}
	return file, err
}

func (n *pageNetwork) Timeout() time.Duration {
	return n.worker.Client.HostTimeout(n.url.Host())
}

func (n *pageNetwork) Cookies() []string { return n.jar.ForScripts(n.url) }

func (n *pageNetwork) SetCookies(lines []string) {
	n.keep(n.jar.AcceptFromScript(n.url, lines))
}

func (n *pageNetwork) keep(cookies []crawl.Cookie) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cookies = append(n.cookies, cookies...)
}

// Fetch lets a script come from wherever a download may. Data must also come from a host in scope, or from the page's own site.
func (n *pageNetwork) Fetch(ctx context.Context, r *crawl.Request, isScript bool) (*crawl.Response, error) {
	policy, u := n.worker.policy, weburl.URL(r.URL)
	scope, ownSite := policy.scope.Load(), fetch.Site(u) == fetch.Site(n.url)
	if !scope.AllowsFile(u) || !isScript && !ownSite && !scope.AllowsHost(u) {
		return nil, fetch.BlockedError{Err: errors.New("out of scope")}
	}
	if n.worker.obeysRobots && !n.isLogin() {
		if allowed, ok := n.loop.robotsAllow(u); ok && !allowed {
			return nil, fetch.BlockedError{Err: errors.New("robots.txt disallows it")}
		}
	}
	r.Private = n.page.Private
	ctx, hold := n.worker.budget.NewHold(ctx, budget.PageRequest)
	context.AfterFunc(ctx, hold.Release)
	result, err := n.worker.sender.sendUnqueued(ctx, n.loop, fetch.Call{Request: r, AnyStatus: true}, ownSite)
	n.keep(result.Cookies)
	// The page goes on without another site's script, such as a tracker, even if a retry might bring it.
	failure, failed := errors.AsType[*fetch.Error](err)
	if failed && failure.Fatal == nil && (!failure.Temporary || !ownSite && isScript) {
		return nil, fetch.BlockedError{Err: failure}
	} else if err != nil {
		return nil, err
	}
	response := result.Response
	switch to, _, _ := redirectTarget(response); {
	case ownSite && !n.isLogin() && policy.isSessionExpired(r, response.Status, to):
		return nil, crawl.ErrLoggedOut
	case ownSite && response.Status >= http.StatusInternalServerError:
		reason := fmt.Sprintf("%.200s: %s", u, fetch.StatusText(response.Status))
		return nil, &fetch.Error{Category: crawl.HTTP, Reason: reason, Temporary: true}
	}
	return response, nil
}
