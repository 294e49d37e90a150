// Package fetch sends one request and reads its whole response. It follows no redirect and retries nothing, because the
// engine schedules both.
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Middleware wraps the sending of every request.
type Middleware = func(next http.RoundTripper) http.RoundTripper

// Config configures a [Client].
type Config struct {
	// Timeout limits each request. If HostTimeout is set, it gives each host's limit instead, and Timeout must be the
	// longest of them, because it still limits dials and TLS handshakes.
	Timeout     time.Duration
	HostTimeout func(host string) time.Duration
	MaxBody     int64
	// Conns is how many requests may be in flight at once. It sizes the pool of idle connections.
	Conns int
	// Headers returns the spider's headers for a host. The client does not change them.
	Headers      func(host string) http.Header
	Proxies      *Proxies
	AllowPrivate bool
	Middleware   []Middleware // the first is outermost

	TLS *tls.Config
	// Network replaces the system's resolver and dialler in tests.
	Network Network
}

// Client sends requests. It is safe for concurrent use.
type Client struct {
	Config
	// The guarded transport dials only public addresses. The two transports have separate connection pools; otherwise a
	// request that must stay public could reuse an open connection to a private address.
	unguarded, guarded *http.Transport
	chain              http.RoundTripper
}

// New returns a client.
func New(config Config) *Client {
	if config.Network == nil {
		config.Network = &systemNetwork{}
	}
	c := &Client{Config: config}
	c.unguarded, c.guarded = c.transport(c.Network.DialContext), c.transport(c.dialPublic)
	c.chain = RoundTripFunc(c.send)
	for _, wrap := range slices.Backward(c.Middleware) {
		c.chain = wrap(c.chain)
	}
	return c
}

// Close closes the idle connections.
func (c *Client) Close() {
	c.unguarded.CloseIdleConnections()
	c.guarded.CloseIdleConnections()
}

// Call is a request to send, with options for reading its response.
type Call struct {
	Request *crawl.Request
	Jar     *Jar
	// NeedsBody, if set, decides from the response's header whether the body is read.
	NeedsBody func(*crawl.Request, http.Header) bool
	// TextOnly cuts the body short after its first bytes, if they are those of an image, an archive or the like.
	TextOnly bool
	// Prefix, if set, is how many bytes of the body to read. A longer body is cut short without an error.
	Prefix int64
	// AnyStatus reads the body of an error page too.
	AnyStatus bool
	// Header is added to the request's headers, and replaces those of the same name.
	Header http.Header
	// Stream, if set, receives the decoded body of a 2xx response, however long it is. The timeout then applies to each
	// read instead of the whole response.
	Stream func(response *crawl.Response, body io.Reader) error
}

// Result holds either a call's response or its error. Cookies may be set in both cases.
type Result struct {
	Response *crawl.Response
	Cookies  []crawl.Cookie
	Err      *Error
}

// Do sends the call's request. It reads the body only of a 2xx response, unless the call sets AnyStatus.
func (c *Client) Do(ctx context.Context, call Call) (result Result) {
	ctx, cancelWithCause := context.WithCancelCause(ctx)
	cancel := func() { cancelWithCause(nil) }
	defer cancel()
	target := call.Request.Target()
	route := &route{mayBePrivate: target.Private || c.AllowPrivate, timeout: c.Timeout}
	if c.HostTimeout != nil {
		route.timeout = c.HostTimeout(weburl.URL(target.URL).Host())
	}
	deadline := time.AfterFunc(route.timeout, func() { cancelWithCause(context.DeadlineExceeded) })
	defer deadline.Stop()
	defer func() {
		if cause := context.Cause(ctx); result.Err == nil || !errors.Is(cause, context.Canceled) {
			c.Proxies.recordResult(route.proxy, result.Err)
		}
	}()
	ctx = httptrace.WithClientTrace(context.WithValue(ctx, routeKey{}, route), route.trace())
	cookies := call.Jar.header(weburl.URL(target.URL))
	request, err := c.newRequest(ctx, call, cookies)
	if err != nil {
		return Result{Err: &Error{Reason: err.Error(), Fatal: err}}
	}
	httpResponse, err := c.chain.RoundTrip(request)
	if err != nil {
		return Result{Err: c.classify(causeOf(ctx, err), route, false)}
	}
	if httpResponse.Body == nil { // a response built by middleware may have no body
		httpResponse.Body = http.NoBody
	}
	defer httpResponse.Body.Close()
	if route.proxy != nil && httpResponse.StatusCode == http.StatusProxyAuthRequired {
		return Result{Err: c.classify(&proxyStatusError{httpResponse.StatusCode}, route, false)}
	}
	// Middleware responded without a connection, so only a lookup can tell whether the host's address is private.
	if !route.dialled.Load() && target.Private {
		route.private, _ = c.checkTarget(ctx, weburl.URL(target.URL).Name(), true)
	}
	if result.Cookies, result.Err = call.Jar.receive(weburl.URL(target.URL), cookies, httpResponse); result.Err != nil {
		return result
	}
	response := &crawl.Response{
		Request: call.Request, URL: target.URL, Status: httpResponse.StatusCode, Header: httpResponse.Header,
		Private: target.Private && route.private,
	}
	switch {
	case httpResponse.StatusCode/100 != 2 && !call.AnyStatus ||
		call.NeedsBody != nil && !call.NeedsBody(call.Request, httpResponse.Header),
		call.TextOnly && keepHeadIfBinary(httpResponse, response):
		drainBody(httpResponse, cancel)
	case call.Stream != nil:
		keepArchiveCompressed(httpResponse, weburl.URL(target.URL).Path())
		resetDeadline := func() { deadline.Reset(route.timeout) }
		err = stream(httpResponse, resetDeadline, func(body io.Reader) error { return call.Stream(response, body) })
	default:
		response.Body, err = c.readBody(httpResponse, target.Method, call.Prefix)
	}
	if err != nil {
		result.Err = c.classify(causeOf(ctx, err), route, true)
		result.Err.Status = httpResponse.StatusCode
	} else {
		result.Response = response
	}
	return result
}

// causeOf replaces a cancellation with the context's cause, such as our timeout. The HTTP/2 transport does not report the
// cause itself.
func causeOf(ctx context.Context, err error) error {
	if errors.Is(err, context.Canceled) {
		return cmp.Or(context.Cause(ctx), err)
	}
	return err
}

func (c *Client) newRequest(ctx context.Context, call Call, cookies string) (*http.Request, error) {
	target := call.Request.Target()
	u := weburl.URL(target.URL)
	request, err := http.NewRequestWithContext(ctx, target.Method, "", bytes.NewReader(target.Body))
	if err != nil {
		return nil, err
	}
	request.URL = wireURL(u)
	if request.Header, err = c.header(call.Request, u); err != nil {
		return nil, err
	}
	if cookies != "" {
		if given := request.Header.Get("Cookie"); given != "" {
			cookies = given + "; " + cookies
		}
		request.Header.Set("Cookie", cookies)
	}
	maps.Copy(request.Header, call.Header)
	request.Host = request.Header.Get("Host")
	return request, nil
}

// RoundTripFunc adapts a function to [http.RoundTripper].
type RoundTripFunc func(*http.Request) (*http.Response, error)

// RoundTrip calls f.
func (f RoundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// send picks the proxy and applies the private-address guard. It is the innermost round tripper, so the guard holds even if
// middleware rewrites the request.
func (c *Client) send(request *http.Request) (*http.Response, error) {
	route, ok := request.Context().Value(routeKey{}).(*route)
	if !ok {
		return nil, errors.New("middleware must pass on the context of the request it was given")
	}
	var err error
	if route.proxy, err = c.Proxies.pick(request.URL); err != nil {
		return nil, fmt.Errorf("choose a proxy: %w", err)
	}
	transport := c.unguarded
	if route.proxy != nil {
		if route.private, err = c.checkTarget(request.Context(), request.URL.Hostname(), route.mayBePrivate); err != nil {
			return nil, err
		}
	} else if !route.mayBePrivate {
		transport = c.guarded
	}
	return transport.RoundTrip(withVerbatimPath(request, route.proxy != nil && strings.HasPrefix(route.proxy.url.Scheme, "http")))
}
