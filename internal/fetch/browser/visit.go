package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

const (
	pollInterval = 25 * time.Millisecond // between checks of whether the page is ready
	// A page with no selector to wait for is ready once it has made no request for quietPeriod.
	quietPeriod = 500 * time.Millisecond
	// Time spent waiting for responses does not count against a page's timeout, but the whole visit may take at most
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
	waitFor *extract.Selector

	ctx      context.Context
	cancel   func(cause error)
	handlers sync.WaitGroup
	cookies  cookieSync

	mu                sync.Mutex
	finished          bool
	mainFrame         string // the id of the top-level frame
	requests, pending int
	lastResponse      time.Time
	blocked           []string
}

func (v *visit) run(ctx context.Context) (*crawl.Response, error) {
	v.ctx, v.cancel = context.WithCancelCause(v.tab.ctx)
	defer context.AfterFunc(ctx, func() { v.cancel(ctx.Err()) })()
	v.lastResponse, v.cookies = time.Now(), cookieSync{tab: v.tab, network: v.network, url: v.page.URL}
	v.tab.visit.Store(v)
	v.handlers.Go(v.enforceTimeout)

	body, err := v.load()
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
	if err != nil {
		return nil, err
	}
	rendered := *v.page
	rendered.Body, rendered.Header = []byte(body), v.page.Header.Clone()
	// The validators are dropped too, because the data that a page's scripts load can change while its HTML does not.
	for _, name := range []string{"Content-Length", "Content-Encoding", "Etag", "Last-Modified"} {
		rendered.Header.Del(name)
	}
	rendered.Header.Set("Content-Type", renderedType)
	return &rendered, nil
}

// enforceTimeout cancels a visit that takes too long.
func (v *visit) enforceTimeout() {
	limit, began := v.network.Timeout(), time.Now()
	for spent := time.Duration(0); spent < limit && time.Since(began) < maxTimeoutFactor*limit; {
		select {
		case <-v.ctx.Done():
			return
		case <-time.After(pollInterval):
		}
		if v.idleFor() > 0 {
			spent += pollInterval
		}
	}
	reason := fmt.Sprintf("the page did not fall quiet within %v (--timeout); name something to wait for", limit)
	if v.waitFor != nil {
		reason = fmt.Sprintf("nothing matched %s within %v (--timeout)", v.waitFor, limit)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.blocked) > 0 {
		reason += "; the page went without " + strings.Join(v.blocked, ", ")
	}
	v.cancel(&fetch.Error{Category: crawl.Timeout, Reason: reason, Temporary: true})
}

// idleFor returns zero while a request is pending, and otherwise the time since the last response, which is never zero.
func (v *visit) idleFor() time.Duration {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.pending > 0 {
		return 0
	}
	return time.Since(v.lastResponse) + 1
}

// readScript returns the page's HTML, "" if the page is not ready, or null if the browser cannot parse the selector. (The
// DOM standard fixes the names of those exceptions.) It removes <noscript> elements, which handlers would mistake for content.
// If a script has changed the page's URL, it sets <base> so that links resolve as in the browser. It does both in an inert
// copy, because the page may have to run on.
const readScript = `((css, xpath, limit, url) => {
	if (document.readyState == "loading" || !css && !xpath && document.readyState != "complete") return "";
	try {
		if (css && !document.querySelector(css) ||
			xpath && !document.evaluate(xpath, document, null, XPathResult.BOOLEAN_TYPE).booleanValue) return "";
	} catch (e) {
		return e.name == "SyntaxError" || e.name == "NamespaceError" ? null : "";
	}
	const copy = document.cloneNode(true);
	copy.querySelectorAll("noscript").forEach(n => n.remove());
	if (document.baseURI != url) (copy.querySelector("base[href]") || copy.head.appendChild(copy.createElement("base"))).href = document.baseURI;
	return ((document.doctype ? "<!doctype html>" : "") + copy.documentElement.outerHTML).slice(0, limit + 1).toWellFormed();
})(%s, %s, %d, %s)`

// browserSelector returns the CSS or the XPath for the browser to wait for. If the browser does not know a CSS selector, such
// as h1::text, it waits only for the document, and matchHere is true: the selector has to be tried on the page's HTML.
func (v *visit) browserSelector() (css, xpath string, matchHere bool, err error) {
	if v.waitFor == nil {
		return "", "", false, nil
	} else if !v.waitFor.IsCSS() {
		return "", v.waitFor.String(), false, nil
	}
	// querySelector would not tell, since it ignores what it does not know inside :is(). Here :is() only makes one of a list.
	condition := rawjson.AppendString(nil, "selector(:is("+v.waitFor.String()+"))")
	known, err := chromedp.Run(v.ctx, chromedp.Evaluate[bool](fmt.Sprintf("CSS.supports(%s)", condition)))
	if !known {
		return ":root", "", true, err
	}
	return v.waitFor.String(), "", false, nil
}

// endsWait reports whether the selector matches a page's HTML. A page that cannot be parsed ends the wait too, so that its
// handler fails with the reason.
func (v *visit) endsWait(body string) bool {
	header := http.Header{"Content-Type": {renderedType}}
	document := extract.Open(v.ctx, &crawl.Response{URL: v.page.URL, Header: header, Body: []byte(body)})
	return v.waitFor.Matches(document.Root()) || document.Err() != nil
}

func (v *visit) load() (string, error) {
	if err := v.cookies.copyToBrowser(); err != nil {
		return "", err
	}
	css, xpath, matchHere, err := v.browserSelector()
	if err != nil {
		return "", err
	}
	if result, err := chromedp.Call(v.ctx, page.Navigate, page.NavigateParams{URL: v.page.URL}); err != nil {
		return "", err
	} else if result.ErrorText != "" {
		return "", errors.New(result.ErrorText)
	}
	limit := v.pool.config.MaxBody
	script := fmt.Sprintf(readScript, rawjson.AppendString(nil, css),
		rawjson.AppendString(nil, xpath), limit, rawjson.AppendString(nil, v.page.URL))
	for ; v.ctx.Err() == nil; time.Sleep(pollInterval) {
		if v.waitFor == nil && v.idleFor() < quietPeriod {
			continue
		}
		switch body, err := chromedp.Run(v.ctx, chromedp.Evaluate[string](script)); {
		case errors.Is(err, chromedp.ErrJSNull):
			return "", &fetch.Error{
				Category: crawl.Parse, Reason: fmt.Sprintf("a browser does not know the selector %s", v.waitFor),
			}
		case len(body) > limit:
			return "", &fetch.Error{
				Category: crawl.Limit,
				Reason:   fmt.Sprintf("rendered, it is larger than %d bytes; raise --max-body to read it", limit),
			}
		case body != "" && (!matchHere || v.endsWait(body)) && v.ctx.Err() == nil:
			return body, nil
		} // any other error means that the page is in the middle of a navigation, so poll again
	}
	return "", v.ctx.Err()
}
