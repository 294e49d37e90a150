package fetch

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"sync/atomic"
	"time"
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

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

func (c *Client) transport(dial dialFunc) *http.Transport {
	return &http.Transport{
		// A dial can outlive its request, so it needs its own timeout.
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, c.Timeout)
			defer cancel()
			return dial(ctx, network, address)
		},
		Proxy: proxyOf,
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, r *http.Response) error {
			if r.StatusCode != http.StatusOK {
				return &proxyStatusError{r.StatusCode}
			}
			return nil
		},
		TLSClientConfig:     c.TLS.Clone(),
		TLSHandshakeTimeout: c.Timeout,
		ForceAttemptHTTP2:   true,
		// Without pings, every retry would be sent down the same dead connection.
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
		DisableCompression:     true,
		MaxIdleConns:           4 * c.Conns,
		MaxIdleConnsPerHost:    c.Conns,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}
}

func proxyOf(r *http.Request) (*url.URL, error) {
	if route, ok := r.Context().Value(routeKey{}).(*route); ok && route.proxy != nil {
		return route.proxy.url, nil
	}
	return nil, nil
}

// route records how one request was sent and how far it got. It travels in the request's context.
type route struct {
	timeout      time.Duration
	mayBePrivate bool
	proxy        *proxy
	private      bool // the host's address is private
	// These are atomic because the transport's goroutines set them.
	dialled, connected, handshakeFailed atomic.Bool
}

type routeKey struct{}

func (r *route) trace() *httptrace.ClientTrace {
	return &httptrace.ClientTrace{
		GetConn: func(string) {
			r.dialled.Store(true)
			r.connected.Store(false) // the transport may be retrying on a new connection
		},
		GotConn: func(info httptrace.GotConnInfo) {
			r.connected.Store(true)
			if addr, ok := info.Conn.RemoteAddr().(*net.TCPAddr); ok && r.proxy == nil {
				r.private = isPrivate(addr.AddrPort().Addr())
			}
		},
		TLSHandshakeDone: func(_ tls.ConnectionState, err error) { r.handshakeFailed.Store(err != nil) },
	}
}
