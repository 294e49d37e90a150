package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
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
	how     *Page

	rows        *keptRows
	screenshots []string // the JSON of their files
	ctx         context.Context
	cancel      func(cause error)
	handlers    sync.WaitGroup
	cookies     cookieSync

	mu                sync.Mutex
	finished          bool
	mainFrame         string // the id of the top-level frame
	requests, pending int
	lastResponse      time.Time
	blocked           []string
	fetched           []*fetchedJSON
	fetchedSize       int
	acted             bool // a step has done something to the page
	// What the visit is waiting for, since when, and how much of that time counts.
	step, obstacle string
	waitBegan      time.Time
	spent          time.Duration
}

func (v *visit) run(ctx context.Context) (*crawl.Response, error) {
	v.ctx, v.cancel = context.WithCancelCause(v.tab.ctx)
	defer context.AfterFunc(ctx, func() { v.cancel(ctx.Err()) })()
	v.lastResponse, v.cookies = time.Now(), cookieSync{tab: v.tab, network: v.network, url: v.page.URL}
	v.rows = newKeptRows(v.how)
	v.beginWait("", "")
	if v.how.WaitFor != nil {
		v.noteObstacle("nothing matched " + v.how.WaitFor.String())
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
	for _, name := range []string{"Content-Length", "Content-Encoding", "Etag", "Last-Modified", crawl.ShownURLHeader, crawl.ScreenshotHeader} {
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

func (v *visit) isLogin() bool { return v.page.Request.Label == crawl.LoginLabel }

// explain returns the error of a page that has failed, after a last look at it.
func (v *visit) explain(err error) error {
	ctx, cancel := context.WithTimeout(v.tab.ctx, commandTimeout)
	defer cancel()
	failure, isFailure := errors.AsType[*fetch.Error](err)
	switch field := v.pool.config.LoginField; {
	case !isFailure || failure.Fatal != nil:
	case v.isLogin():
		failure.Reason = queries.ReplaceAllString(failure.Reason, "") // one may have the password
		if failure.Category == crawl.Timeout && v.hasActed() {        // to try again could lock the account
			return fmt.Errorf("%s; check its steps, and the variables that they name", failure.Reason)
		}
	case field != nil && failure.Category == crawl.Timeout:
		if shows, _ := call[bool](ctx, "showsLogin", forPage(field)); shows {
			return crawl.ErrLoggedOut
		}
	}
	return err
}

var queries = regexp.MustCompile(`\?\S+`)

// browserSelector returns the selector for the browser to wait for. If the browser does not know a CSS selector, such
// as h1::text, it waits only for the document, and matchHere is true: the selector has to be tried on the page's HTML.
func (v *visit) browserSelector(waitFor *extract.Selector) (_ *pageSelector, matchHere bool, err error) {
	if waitFor == nil || !waitFor.IsCSS() {
		return forPage(waitFor), false, nil
	}
	known, ok := v.pool.knownSelectors.Load(waitFor)
	if !ok {
		// querySelector would not tell, since it ignores what it does not know inside :is(). Here :is() only makes one of a list.
		condition := rawjson.AppendString(nil, "selector(:is("+waitFor.String()+"))")
		if known, err = chromedp.Run(v.ctx, chromedp.Evaluate[bool](fmt.Sprintf("CSS.supports(%s)", condition))); err != nil {
			return nil, false, err
		}
		v.pool.knownSelectors.Store(waitFor, known)
	}
	if known == false {
		return &pageSelector{CSS: ":root"}, true, nil
	}
	return forPage(waitFor), false, nil
}

// endsWait reports whether a selector matches a page's HTML. A page that cannot be parsed ends the wait too, so that its
// handler fails with the reason.
func (v *visit) endsWait(waitFor *extract.Selector, body string) bool {
	header := http.Header{"Content-Type": {renderedType}}
	document := extract.Open(v.ctx, &crawl.Response{URL: v.page.URL, Header: header, Body: []byte(body)})
	return waitFor.Matches(document.Root()) || document.Err() != nil
}

// snapshot is a page as it was read.
type snapshot struct {
	HTML, URL string
	Keys      [][]string // of its rows
	storage   string     // only after a login
}

func (v *visit) load() (read snapshot, _ error) {
	if err := v.cookies.copyToBrowser(); err != nil {
		return read, err
	}
	waitFor, matchHere, err := v.browserSelector(v.how.WaitFor)
	if err != nil {
		return read, err
	}
	undo, err := v.presetStorage()
	defer undo()
	if err != nil {
		return read, err
	}
	address := v.page.URL + v.page.Request.Route()
	if result, err := chromedp.Call(v.ctx, page.Navigate, page.NavigateParams{URL: address}); err != nil {
		return read, err
	} else if result.ErrorText != "" {
		return read, errors.New(result.ErrorText)
	}
	if err := v.doSteps(); err != nil {
		return read, err
	}
	if read, err = v.read(waitFor, matchHere); err == nil && v.isLogin() && v.hasActed() {
		const maxStorage = 1 << 20
		if read.storage, err = call[string](v.ctx, "storage"); len(read.storage) > maxStorage {
			return read, &fetch.Error{Category: crawl.Limit, Reason: "it leaves more than 1 MiB in the browser's storage"}
		}
	}
	return read, err
}

// read waits until the page is ready, and returns it with its dropped rows and its JSON.
func (v *visit) read(waitFor *pageSelector, matchHere bool) (snapshot, error) {
	quiet := time.Duration(0)
	if steps := v.how.Steps; waitFor != nil {
		v.beginWait("", "nothing matched "+v.how.WaitFor.String())
	} else if v.beginWait("", ""); len(steps) == 0 || steps[len(steps)-1].Action != WaitFor {
		quiet = quietPeriod
	}
	limit := v.pool.config.MaxBody
	for ; v.ctx.Err() == nil && (quiet == 0 || v.awaitIdle(quiet)); time.Sleep(pollInterval) {
		switch read, err := call[snapshot](v.ctx, "read", waitFor, limit, v.page.URL, v.rows.selectors, rowsMark); {
		case errors.Is(err, errUnknownSelector):
			return read, &fetch.Error{Category: crawl.Parse, Reason: fmt.Sprintf("%v %s", err, v.how.WaitFor)}
		case len(read.HTML) > limit:
			return read, v.tooLarge()
		case read.HTML != "" && (!matchHere || v.endsWait(v.how.WaitFor, read.HTML)) && v.ctx.Err() == nil:
			if read.HTML = v.rows.restore(read.HTML, read.Keys) + v.fetchedJSON(); len(read.HTML) > limit {
				return read, v.tooLarge()
			}
			return read, nil
		} // any other error means that the page is in the middle of a navigation, so poll again
	}
	return snapshot{}, v.ctx.Err()
}

func (v *visit) tooLarge() error {
	return &fetch.Error{
		Category: crawl.Limit,
		Reason:   fmt.Sprintf("rendered, it is larger than %d bytes; raise --max-body to read it", v.pool.config.MaxBody),
	}
}
