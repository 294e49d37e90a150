package browser

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

const (
	pollInterval = 25 * time.Millisecond // between checks of whether the page is ready
	// A page with no selector to wait for is ready once it has made no request for quietPeriod.
	quietPeriod = 500 * time.Millisecond
	// Time spent waiting for responses does not count against a page's timeout, but one wait may take at most
	// maxTimeoutFactor times the timeout.
	maxTimeoutFactor = 10

	renderedType = "text/html; charset=utf-8"
)

// visit is the rendering of one page in a tab.
type visit struct {
	tab     *tab
	pool    *Pool
	page    *crawl.Response
	network fetch.PageNetwork
	spec    *Page

	rows        *keptRows
	screenshots []string // the JSON of their files
	ctx         context.Context
	cancel      func(cause error)
	handlers    sync.WaitGroup
	cookies     cookieSync
	clock       clock

	mu          sync.Mutex
	finished    bool
	mainFrame   string // the id of the top-level frame
	requests    int    // since the last action
	acted       bool   // a step has done something to the page
	fetched     []*fetchedJSON
	fetchedSize int
}

func (v *visit) run(ctx context.Context) (*crawl.Response, error) {
	v.ctx, v.cancel = context.WithCancelCause(v.tab.ctx)
	defer context.AfterFunc(ctx, func() { v.cancel(ctx.Err()) })()
	v.clock.resetIdle()
	v.cookies = cookieSync{tab: v.tab, network: v.network, url: v.page.URL}
	v.rows = newKeptRows(v.spec)
	v.clock.beginWait("", "")
	if v.spec.WaitFor != nil {
		v.clock.noteObstacle("nothing matched " + v.spec.WaitFor.String())
	}
	v.tab.visit.Store(v)
	v.handlers.Go(v.enforceTimeout)

	read, err := v.load()
	if err != nil && v.ctx.Err() != nil && v.tab.ctx.Err() == nil {
		err = context.Cause(v.ctx)
	} else if err != nil && !errors.As(err, new(*fetch.Error)) {
		err = crashError("the browser could not show it: " + err.Error())
	}
	v.mu.Lock()
	v.finished = true
	v.mu.Unlock()
	v.tab.visit.Store(nil)
	v.cancel(nil)
	v.handlers.Wait()
	if err == nil || errors.As(err, new(fetch.NavigationError)) {
		v.cookies.copyToJar()
	}
	if show := v.pool.config.OnScreenshot; show != nil && ctx.Err() == nil {
		limited, cancel := context.WithTimeout(v.tab.ctx, commandTimeout)
		defer cancel()
		if png, err := chromedp.Run(limited, chromedp.CaptureScreenshot()); err == nil {
			show(png)
		}
	}
	if err != nil {
		return nil, v.explain(err)
	}
	return v.response(read), nil
}

func (v *visit) response(read snapshot) *crawl.Response {
	rendered := *v.page
	rendered.Body, rendered.Header = []byte(read.HTML), v.page.Header.Clone()
	// The validators are dropped too, because the data that a page's scripts load can change while its HTML does not.
	for _, name := range []string{
		"Content-Length", "Content-Encoding", "Etag", "Last-Modified", crawl.ShownURLHeader, crawl.ScreenshotHeader,
	} {
		rendered.Header.Del(name)
	}
	rendered.Header.Set("Content-Type", renderedType)
	for _, file := range v.screenshots {
		rendered.Header.Add(crawl.ScreenshotHeader, file)
	}
	if u, _, err := weburl.Parse(read.URL); err == nil && v.acted {
		rendered.Header.Set(crawl.ShownURLHeader, string(u)+weburl.Route(read.URL))
	}
	if v.isLogin() {
		rendered.Header.Set(crawl.StorageHeader, read.storage)
	}
	return &rendered
}

// enforceTimeout cancels a visit that waits too long for one thing.
func (v *visit) enforceTimeout() {
	for limit := v.network.Timeout(); v.sleep(pollInterval); {
		if reason := v.clock.tick(limit); reason != "" {
			v.cancel(&fetch.Error{Category: crawl.Timeout, Reason: reason, Temporary: true})
		}
	}
}

// watchBusy keeps the page from counting as idle while its scripts are running, or the machine has no time for them.
func (v *visit) watchBusy() {
	for v.sleep(pollInterval) {
		v.clock.whileBusy(func() { _, _ = chromedp.Run(v.ctx, chromedp.Evaluate[int]("0")) }) // it is answered between two tasks
	}
}

// sleep returns false if the visit ends first.
func (v *visit) sleep(d time.Duration) bool {
	select {
	case <-v.ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (v *visit) isLogin() bool { return v.page.Request.Label == crawl.LoginLabel }

// explain returns the error of a page that has failed, after a last look at it.
func (v *visit) explain(err error) error {
	ctx, cancel := context.WithTimeout(v.tab.ctx, commandTimeout)
	defer cancel()
	failure, isFailure := errors.AsType[*fetch.Error](err)
	switch field := v.pool.config.LoginField; {
	case !isFailure || failure.Fatal != nil:
	case v.isLogin():
		failure.Reason = queryPattern.ReplaceAllString(failure.Reason, "") // a query may have the password
		if failure.Category == crawl.Timeout && v.hasActed() {
			// This error is not a temporary one, since trying again could lock the account.
			return fmt.Errorf("%s; check its steps, and the variables that they name", failure.Reason)
		}
	case field != nil && failure.Category == crawl.Timeout:
		if shows, _ := call[bool](ctx, "showsLogin", toPageSelector(field)); shows {
			return crawl.ErrLoggedOut
		}
	}
	return err
}

var queryPattern = regexp.MustCompile(`\?\S+`)
