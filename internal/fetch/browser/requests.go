package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	cdpfetch "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// maxRequests is how many requests a page may make as it loads, and after each action of a step.
const maxRequests = 500

// responder gets the response to one of a page's requests.
type responder func(context.Context) (*crawl.Response, error)

// intercept starts to serve a request that the page made, or returns false if the caller should fail the request. What affects
// only the display is not fetched, except that steps need the styles, and a screenshot the images and fonts too.
func (v *visit) intercept(e *cdpfetch.EventRequestPaused) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	u, _, err := weburl.Parse(e.Request.URL)
	if v.finished || err != nil {
		return false
	}
	var getResponse responder
	isDocument := e.ResourceType == network.ResourceTypeDocument
	navigates := isDocument && v.mainFrame == string(e.FrameID)
	switch {
	case isDocument && v.mainFrame == "":
		v.mainFrame, getResponse = string(e.FrameID), v.mainDocument
	case navigates && v.acted && v.requests < maxRequests:
		v.requests++
		getResponse = func(ctx context.Context) (*crawl.Response, error) { return v.nextDocument(ctx, u, e) }
	case navigates && e.Request.Method == http.MethodGet:
		v.cancel(fetch.NavigationError{To: u, Fragment: strings.TrimPrefix(e.Request.URLFragment, "#")})
		return false
	case navigates:
		reason := fmt.Sprintf("the page sends a form to %.200s by itself, which is not followed", u)
		v.cancel(&fetch.Error{Category: crawl.Parse, Reason: reason})
		return false
	case e.ResourceType == network.ResourceTypeStylesheet && !v.needs(e):
		// Some applications wait for a stylesheet to load, so send an empty one.
		getResponse = func(context.Context) (*crawl.Response, error) {
			return &crawl.Response{
				Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/css"}, "Access-Control-Allow-Origin": {"*"}},
			}, nil
		}
	case !v.needs(e):
		return false
	case v.requests == maxRequests:
		v.cancel(&fetch.Error{Category: crawl.Limit, Reason: fmt.Sprintf("the page makes more than %d requests", maxRequests)})
		return false
	default:
		v.requests++
		getResponse = func(ctx context.Context) (*crawl.Response, error) { return v.fetch(ctx, u, e) }
		if isData(e) && v.spec.KeepsJSON {
			getResponse = v.keepingJSON(u, getResponse)
		}
	}
	v.clock.beginRequest()
	v.handlers.Go(func() {
		ctx, done := context.WithCancel(v.ctx)
		defer done()
		response, err := getResponse(ctx)
		v.respond(e, response, err)
	})
	return true
}

func isData(e *cdpfetch.EventRequestPaused) bool {
	return e.ResourceType == network.ResourceTypeXHR || e.ResourceType == network.ResourceTypeFetch
}

func (v *visit) needs(e *cdpfetch.EventRequestPaused) bool {
	switch e.ResourceType {
	case network.ResourceTypeStylesheet:
		return len(v.spec.Steps) > 0 || v.pool.config.OnScreenshot != nil
	case network.ResourceTypeImage, network.ResourceTypeFont:
		return v.spec.has(Screenshot) || v.pool.config.OnScreenshot != nil
	case network.ResourceTypeOther: // a worker's script, unless it is the page's icon or a prefetch
		return e.Request.Headers["Accept"] == "*/*" && e.Request.Method == http.MethodGet
	default:
		return isData(e) || e.ResourceType == network.ResourceTypeScript
	}
}

// nextDocument fetches a page that a step has led to.
func (v *visit) nextDocument(ctx context.Context, u weburl.URL, e *cdpfetch.EventRequestPaused) (*crawl.Response, error) {
	if u.Origin() != weburl.URL(v.page.URL).Origin() {
		v.tab.retire()
	}
	response, err := v.fetch(ctx, u, e)
	problem := ""
	switch blocked, isBlocked := errors.AsType[fetch.BlockedError](err); {
	case isBlocked:
		problem = blocked.Error()
	case err != nil:
		return nil, err
	case response.Status >= http.StatusBadRequest:
		problem = fetch.StatusText(response.Status)
	case response.Status == http.StatusOK && !extract.IsHTML(response.Header, response.Body):
		problem = "it is not HTML"
	default:
		return response, nil
	}
	return nil, &fetch.Error{Category: crawl.HTTP, Reason: fmt.Sprintf("a step led to %.200s: %s", u, problem)}
}

// mainDocument returns the page that was already fetched, decoded to UTF-8. The browser might guess a different charset
// than we do.
func (v *visit) mainDocument(context.Context) (*crawl.Response, error) {
	header := v.page.Header.Clone()
	header.Set("Content-Type", renderedType)
	return &crawl.Response{Status: http.StatusOK, Header: header, Body: extract.New(v.page).Text()}, nil
}

func (v *visit) respond(e *cdpfetch.EventRequestPaused, response *crawl.Response, err error) {
	blocked, isBlocked := errors.AsType[fetch.BlockedError](err)
	if err == nil {
		_, _ = callWithTimeout(v.tab, cdpfetch.FulfillRequest, cdpfetch.FulfillRequestParams{ // the page may have cancelled
			RequestID: e.RequestID, ResponseCode: int64(response.Status), ResponsePhrase: "OK",
			ResponseHeaders: headersForBrowser(response.Header), Body: response.Body,
		})
	} else {
		if !isBlocked {
			v.cancel(err)
		}
		v.tab.failRequest(e)
	}
	var reason string
	if isBlocked {
		reason = fmt.Sprintf("%.200s (%v)", e.Request.URL, blocked)
	}
	v.clock.endRequest(reason)
}

// clientHeaders are set by the fetch client, so the browser's values are dropped.
var clientHeaders = []string{"Cookie", "User-Agent", "Accept-Encoding", "Content-Length", "Host", "Connection"}

func (v *visit) fetch(ctx context.Context, u weburl.URL, e *cdpfetch.EventRequestPaused) (*crawl.Response, error) {
	// Styles, images and fonts are treated as scripts are.
	isScript := !isData(e) && e.ResourceType != network.ResourceTypeDocument
	if script, ok := v.pool.scripts.Get(string(u)); ok && isScript && (!script.Private || v.page.Private) {
		return script, nil
	}
	r := &crawl.Request{URL: string(u), Method: e.Request.Method, Header: http.Header{}}
	for name, value := range e.Request.Headers {
		text, ok := value.(string)
		if ok && !slices.Contains(clientHeaders, http.CanonicalHeaderKey(name)) && fetch.CheckHeader(name, text) == nil {
			r.Header.Set(name, text)
		}
	}
	for _, part := range e.Request.PostDataEntries {
		r.Body = append(r.Body, part.Bytes...)
	}
	v.cookies.copyToJar()
	response, err := v.network.Fetch(ctx, r, isScript)
	if err != nil {
		return nil, err
	}
	control := strings.ToLower(response.Header.Get("Cache-Control"))
	if len(response.Header["Set-Cookie"]) > 0 {
		_ = v.cookies.copyToBrowser() // a tab that fails here also fails to take the response
	} else if isScript && response.Status == http.StatusOK && len(response.Body) <= maxCachedScriptSize &&
		!strings.Contains(control, "no-") && !strings.Contains(control, "private") {
		v.pool.scripts.Add(string(u), response)
	}
	return response, nil
}

// headersForBrowser converts a response's headers. It omits those that describe the body before decoding,
// Content-Disposition, and Set-Cookie, which the jar handles.
func headersForBrowser(header http.Header) (entries []*cdpfetch.HeaderEntry) {
	for name, values := range header {
		if name != "Content-Encoding" && name != "Content-Length" && name != "Content-Disposition" && name != "Set-Cookie" {
			for _, value := range values {
				entries = append(entries, &cdpfetch.HeaderEntry{Name: name, Value: strings.ToValidUTF8(value, "")})
			}
		}
	}
	return entries
}
