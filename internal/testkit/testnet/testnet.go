// Package testnet is a network in memory. Its hosts can have any name and
// address, no packet leaves the process, and it works under a fake clock.
package testnet

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"sync"
	"syscall"
)

// Network is a resolver and a dialler. The zero value has no hosts.
type Network struct {
	mu        sync.Mutex
	names     map[string][]netip.Addr
	listeners map[netip.AddrPort]*listener
}

// ForgetProxies unsets the proxy environment variables, so that a developer's proxy does not affect a package's tests.
func ForgetProxies() {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		_, _ = os.Unsetenv(name), os.Unsetenv(strings.ToLower(name))
	}
}

// Name makes a name resolve to the addresses.
func (n *Network) Name(name string, addrs ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.names == nil {
		n.names = map[string][]netip.Addr{}
	}
	n.names[name] = nil
	for _, addr := range addrs {
		n.names[name] = append(n.names[name], netip.MustParseAddr(addr))
	}
}

// Serve serves HTTP at address, an IP address and port, until stop is called.
func (n *Network) Serve(address string, handler http.Handler) (stop func()) {
	l := &listener{addr: netip.MustParseAddrPort(address), conns: make(chan net.Conn), closed: make(chan struct{})}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.listeners == nil {
		n.listeners = map[netip.AddrPort]*listener{}
	}
	n.listeners[l.addr] = l
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	go server.Serve(l) //nolint:errcheck // it returns only when stopped
	return func() { _, _ = l.Close(), server.Close() }
}

// LookupNetIP resolves a name.
func (n *Network) LookupNetIP(_ context.Context, _, name string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{addr}, nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if addrs := n.names[name]; len(addrs) > 0 {
		return addrs, nil
	}
	return nil, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
}

// DialContext connects to the first address of a host.
func (n *Network) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	name, port, _ := net.SplitHostPort(address)
	addrs, err := n.LookupNetIP(ctx, "ip", name)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: network, Err: err}
	}
	n.mu.Lock()
	l := n.listeners[netip.MustParseAddrPort(net.JoinHostPort(addrs[0].String(), port))]
	n.mu.Unlock()
	if l != nil {
		client, server := net.Pipe()
		select {
		case l.conns <- server:
			return conn{client, l.Addr()}, nil
		case <-l.closed:
		}
	}
	return nil, &net.OpError{Op: "dial", Net: network, Err: syscall.ECONNREFUSED}
}

type conn struct {
	net.Conn
	remote net.Addr
}

func (c conn) RemoteAddr() net.Addr { return c.remote }

type listener struct {
	addr   netip.AddrPort
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *listener) Addr() net.Addr { return net.TCPAddrFromAddrPort(l.addr) }

func (l *listener) Accept() (net.Conn, error) {
	select {
	case c := <-l.conns:
		return c, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}
