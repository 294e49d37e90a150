package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/dogged-crawler/dogged/internal/fetch/lenient"
	"github.com/dogged-crawler/dogged/internal/sys/openfiles"
)

// Network resolves names and opens connections.
type Network interface {
	LookupNetIP(ctx context.Context, network, name string) ([]netip.Addr, error)
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

type systemNetwork struct{ net.Dialer }

func (*systemNetwork) LookupNetIP(ctx context.Context, network, name string) ([]netip.Addr, error) {
	return net.DefaultResolver.LookupNetIP(ctx, network, name)
}

// send picks the proxy and applies the private-address guard. It is the innermost round tripper, so the guard holds even if
// middleware rewrites the request.
//
// A request is not to blame if descriptors run out, or if we close its connection under it, so it is then sent again.
func (c *Client) send(request *http.Request) (*http.Response, error) {
	const pause, patience = 100 * time.Millisecond, time.Minute
	ctx := request.Context()
	route, ok := ctx.Value(routeKey{}).(*route)
	if !ok {
		return nil, errors.New("middleware must pass on the context of the request it was given")
	}
	var err error
	if route.proxy, err = c.Proxies.pick(request.URL); err != nil {
		return nil, fmt.Errorf("choose a proxy: %w", err)
	}
	if route.beforeSend != nil {
		request = request.Clone(ctx)
		route.beforeSend(request.Header)
	}
	route.sends.Store(0)
	for waited := time.Duration(0); ; {
		response, err := c.sendOnce(request, route)
		if err == nil || ctx.Err() != nil {
			return response, err
		}
		if openfiles.Exhausted(err) {
			if waited += pause; waited > patience {
				err = fmt.Errorf("%w, for a minute; raise ulimit -n, then run the same command again", err)
				return nil, &Error{Reason: err.Error(), Fatal: err}
			}
			route.deadline.Stop()
			c.sockets.makeRoom()
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
			route.deadline.Reset(route.timeout)
		} else if !route.unsent.Swap(false) {
			return nil, err
		}
		if request = rewind(request); request == nil {
			return nil, err
		}
	}
}

// rewind returns the request with a body that can be read again, or nil if there is no way to get one.
func rewind(request *http.Request) *http.Request {
	if request.Body == nil || request.Body == http.NoBody {
		return request
	}
	if request.GetBody == nil {
		return nil
	}
	body, err := request.GetBody()
	if err != nil {
		return nil
	}
	request = request.WithContext(request.Context())
	request.Body = body
	return request
}

func (c *Client) sendOnce(request *http.Request, route *route) (*http.Response, error) {
	transport := c.unguarded
	if route.proxy != nil {
		private, err := c.checkTarget(request.Context(), request.URL.Hostname(), route.mayBePrivate)
		if err != nil {
			return nil, err
		}
		route.private.Store(private)
		transport = c.transportVia(route.proxy.url)
	} else if !route.mayBePrivate {
		transport = c.guarded
	}
	response, err := transport.RoundTrip(withVerbatimPath(request, route.proxy != nil && speaksHTTP(route.proxy.url)))
	if err == nil && response.TLS == nil && request.URL.Scheme == "https" && len(c.Middleware) > 0 {
		response.TLS = route.tlsState()
	}
	return response, err
}

// transportVia returns a proxy's transport. Each has its own, because net/http pools the tunnels that we dial by host alone.
func (c *Client) transportVia(proxy *url.URL) *http.Transport {
	transport, ok := c.proxied.Load(proxy.String())
	if !ok {
		transport, _ = c.proxied.LoadOrStore(proxy.String(), c.transport(c.Network.DialContext, proxy))
	}
	return transport.(*http.Transport)
}

// transport returns a transport that opens its sockets with dial, and goes through the proxy unless that is nil.
func (c *Client) transport(dial dialFunc, proxy *url.URL) *http.Transport {
	d := &dialer{client: c, dial: dial, proxy: proxy}
	return &http.Transport{
		DialContext:    d.bounded(d.plain),
		DialTLSContext: d.bounded(d.encrypted),
		// net/http calls this before each try, which makes it the place to refuse a third.
		Proxy: func(r *http.Request) (*url.URL, error) {
			if r.Context().Value(routeKey{}).(*route).sends.Load() >= 2 {
				return nil, io.EOF
			}
			if proxy == nil || !speaksHTTP(proxy) || r.URL.Scheme != "http" {
				return nil, nil
			}
			// The dialer adds the TLS of an https proxy, so to net/http every proxy is a plain one.
			return &url.URL{Scheme: "http", User: proxy.User, Host: proxyAddress(proxy)}, nil
		},
		ForceAttemptHTTP2: true,
		// Without pings, every retry would be sent down the same dead connection.
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
		DisableCompression:     true,
		MaxIdleConns:           idleConnsFor(c.Conns),
		MaxIdleConnsPerHost:    c.Conns,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: lenient.MaxHeader,
	}
}
