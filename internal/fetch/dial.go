package fetch

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	socks "golang.org/x/net/proxy"

	"github.com/dogged-crawler/dogged/internal/fetch/lenient"
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// dialer opens a transport's connections. It makes the tunnel through a proxy and the TLS handshake itself, because the
// [lenient.Conn] has to sit above both, and net/http has no hook there.
type dialer struct {
	client *Client
	dial   dialFunc
	proxy  *url.URL // nil for direct connections
}

// bounded limits the time of open. A dial goes on after its request got another connection, since the next request can use
// it, but it ends with a request that gave up.
func (d *dialer) bounded(open func(context.Context, *route, string) (net.Conn, error)) dialFunc {
	return func(ctx context.Context, _, address string) (net.Conn, error) {
		route := ctx.Value(routeKey{}).(*route)
		ctx, cancel := context.WithTimeout(ctx, d.client.Timeout)
		defer cancel()
		defer context.AfterFunc(route.ctx, func() {
			if !route.connected.Load() {
				cancel()
			}
		})()
		conn, err := open(ctx, route, address)
		if err == nil {
			route.hold(socketOf(conn))
		}
		return conn, err
	}
}

// plain opens a connection for http URLs. With an HTTP proxy, that is a connection to the proxy.
func (d *dialer) plain(ctx context.Context, _ *route, address string) (conn net.Conn, err error) {
	if d.proxy != nil && speaksHTTP(d.proxy) {
		if conn, err = d.toProxy(ctx); err != nil {
			return nil, err
		}
		return lenient.New(conn, false), nil
	}
	if conn, err = d.toHost(ctx, address); err != nil {
		return nil, err
	}
	return lenient.New(conn, strings.HasSuffix(address, ":80")), nil
}

// encrypted opens a connection for https URLs.
func (d *dialer) encrypted(ctx context.Context, route *route, address string) (net.Conn, error) {
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	conn, err := d.toHost(ctx, address)
	if err != nil {
		return nil, err
	}
	private := d.proxy == nil && hasPrivatePeer(conn) || d.proxy != nil && route.private.Load()
	encrypted, err := d.client.handshake(ctx, conn, tlsPeer{name: name, private: private})
	route.handshakeFailed.Store(err != nil)
	switch {
	case err != nil:
		return nil, err
	case encrypted.ConnectionState().NegotiatedProtocol == "h2":
		return encrypted, nil
	}
	return lenient.New(encrypted, port == "443"), nil
}

func (d *dialer) socket(ctx context.Context, address string) (net.Conn, error) {
	conn, err := d.dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &socket{Conn: conn, owner: d.client.sockets}, nil
}

func (d *dialer) toProxy(ctx context.Context) (net.Conn, error) {
	conn, err := d.socket(ctx, proxyAddress(d.proxy))
	if err != nil || d.proxy.Scheme != "https" {
		return conn, err
	}
	return d.client.handshake(ctx, conn, tlsPeer{name: d.proxy.Hostname(), isProxy: true})
}

// toHost connects to address, directly or through a tunnel.
func (d *dialer) toHost(ctx context.Context, address string) (net.Conn, error) {
	if d.proxy == nil {
		return d.socket(ctx, address)
	}
	conn, err := d.toProxy(ctx)
	if err != nil {
		return nil, &net.OpError{Op: "proxyconnect", Net: "tcp", Err: err} // as net/http reports it for http URLs
	}
	if speaksHTTP(d.proxy) {
		err = d.connect(ctx, conn, address)
	} else {
		err = d.connectSOCKS(ctx, conn, address)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// connect asks an HTTP proxy for a tunnel to address.
func (d *dialer) connect(ctx context.Context, conn net.Conn, address string) error {
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Unix(1, 0)) })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user := d.proxy.User; user != nil {
		password, _ := user.Password()
		credentials := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+credentials)
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The buffer can be dropped: it holds nothing of the host's, because in TLS the client speaks first.
	status, err := lenient.ReadStatus(bufio.NewReader(conn))
	if err == nil && status != http.StatusOK {
		return &proxyStatusError{status}
	}
	return err
}

// connectSOCKS asks a SOCKS5 proxy for a tunnel to address.
func (d *dialer) connectSOCKS(ctx context.Context, conn net.Conn, address string) error {
	var auth *socks.Auth
	if user := d.proxy.User; user != nil {
		auth = &socks.Auth{User: user.Username()}
		auth.Password, _ = user.Password()
	}
	tunnel, err := socks.SOCKS5("tcp", proxyAddress(d.proxy), auth, openConn{conn})
	if err == nil {
		_, err = tunnel.(socks.ContextDialer).DialContext(ctx, "tcp", address)
	}
	return err
}

// openConn is a dialler that returns a connection that is already open.
type openConn struct{ conn net.Conn }

func (o openConn) Dial(_, _ string) (net.Conn, error) { return o.conn, nil }

func speaksHTTP(proxy *url.URL) bool { return proxy.Scheme == "http" || proxy.Scheme == "https" }

func proxyAddress(proxy *url.URL) string {
	usual := map[string]string{"http": "80", "https": "443"}[proxy.Scheme]
	return net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), usual, "1080"))
}
