// Package fetch sends one request and reads its whole response. It follows no redirect and retries nothing, because the
// engine schedules both.
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/openfiles"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Middleware wraps the sending of every request.
type Middleware = func(next http.RoundTripper) http.RoundTripper

// Config configures a [Client].
type Config struct {
	// Log, if set, is told of each request. It hides SecretHeaders, and the headers whose names suggest a secret.
	Log           *slog.Logger
	SecretHeaders []string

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
	proxied            sync.Map // a proxy's URL to its *http.Transport
	chain              http.RoundTripper
	sockets            *sockets
	privateNames       *memo[string, bool]
	issuers            *memo[issuerSource, []*x509.Certificate]
}

// New returns a client.
func New(config Config) *Client {
	if config.Network == nil {
		config.Network = &systemNetwork{}
	}
	c := &Client{Config: config}
	c.unguarded, c.guarded = c.transport(c.Network.DialContext, nil), c.transport(c.dialPublic, nil)
	c.sockets = newSockets(openfiles.Available(), c.Conns)
	c.privateNames = newMemo[string, bool](namesCached)
	c.issuers = newMemo[issuerSource, []*x509.Certificate](issuersCached)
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
	c.proxied.Range(func(_, transport any) bool {
		transport.(*http.Transport).CloseIdleConnections()
		return true
	})
	c.sockets.closeIdle(true)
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
	// BeforeSend, if set, is given a copy of the headers as the middleware has left them. That copy is what is sent.
	BeforeSend func(http.Header)
	// Stream, if set, receives the decoded body of a 2xx response, however long it is. The timeout then applies to each
	// read instead of the whole response.
	Stream func(response *crawl.Response, body io.Reader) error
}

func (c *Call) wantsBody(response *http.Response) bool {
	return (response.StatusCode/100 == 2 || c.AnyStatus) && (c.NeedsBody == nil || c.NeedsBody(c.Request, response.Header))
}

// Result holds either a call's response or its error. Cookies may be set in both cases.
type Result struct {
	Response *crawl.Response
	Cookies  []crawl.Cookie
	Err      *Error
}

// Do sends the call's request. It reads the body only of a 2xx response, unless the call sets AnyStatus.
func (c *Client) Do(ctx context.Context, call Call) (result Result) {
	if err := c.sockets.admit(ctx); err != nil {
		return Result{Err: classify(err, &route{timeout: c.Timeout}, false)}
	}
	defer c.sockets.leave()
	target := call.Request.Target()
	u := weburl.URL(target.URL)
	route := &route{mayBePrivate: target.Private || c.AllowPrivate, timeout: c.Timeout, beforeSend: call.BeforeSend}
	if c.HostTimeout != nil {
		route.timeout = c.HostTimeout(u.Host())
	}
	ctx, cancel := route.begin(ctx)
	defer cancel()
	defer route.end()
	defer func() {
		if cause := context.Cause(ctx); result.Err == nil || !errors.Is(cause, context.Canceled) {
			c.Proxies.recordResult(route.proxy, result.Err)
		}
	}()
	cookies := call.Jar.header(u)
	request, err := c.newRequest(ctx, call, cookies)
	if err != nil {
		return Result{Err: &Error{Reason: err.Error(), Fatal: err}}
	}
	var httpResponse *http.Response
	if c.Log != nil && c.Log.Enabled(ctx, slog.LevelDebug) {
		defer func(began time.Time) { c.logExchange(call, request, httpResponse, result, began) }(time.Now())
	}
	if httpResponse, err = c.chain.RoundTrip(request); err != nil {
		return Result{Err: classify(causeOf(ctx, err), route, false)}
	}
	if httpResponse.Body == nil { // a response built by middleware may have no body
		httpResponse.Body = http.NoBody
	}
	defer httpResponse.Body.Close()
	if route.proxy != nil && httpResponse.StatusCode == http.StatusProxyAuthRequired {
		return Result{Err: classify(&proxyStatusError{httpResponse.StatusCode}, route, false)}
	}
	// Middleware responded without a connection, so only a lookup can tell whether the host's address is private.
	if !route.dialled.Load() && target.Private {
		private, _ := c.checkTarget(ctx, u.Name(), true)
		route.private.Store(private)
	}
	if result.Cookies, result.Err = call.Jar.receive(u, cookies, httpResponse); result.Err != nil {
		return result
	}
	response := &crawl.Response{
		Request: call.Request, URL: target.URL, Status: httpResponse.StatusCode, Header: httpResponse.Header,
		Private: target.Private && route.private.Load(),
	}
	switch {
	case !call.wantsBody(httpResponse), call.TextOnly && keepHeadIfBinary(ctx, route, httpResponse, response):
		drainBody(httpResponse, cancel)
	case call.Stream != nil:
		keepArchiveCompressed(httpResponse, u.Path())
		use := func(body io.Reader) error { return call.Stream(response, body) }
		err = stream(ctx, route.deadline, route.timeout, httpResponse, use)
	default:
		response.Body, err = c.readBody(ctx, route.deadline, httpResponse, target.Method, call.Prefix)
	}
	if err != nil {
		result.Err = classify(causeOf(ctx, err), route, true)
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
