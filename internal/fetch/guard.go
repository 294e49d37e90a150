package fetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/sys/openfiles"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// notPublic lists ranges that netip does not call private, but that are reserved or lead into a provider's own network.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"),
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("::/96"),
	netip.MustParsePrefix("64:ff9b:1::/48"),
	netip.MustParsePrefix("fec0::/10"),
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func isPrivate(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if nat64.Contains(addr) {
		bytes := addr.As16()
		addr = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return !addr.IsGlobalUnicast() || addr.IsPrivate() ||
		slices.ContainsFunc(notPublic, func(p netip.Prefix) bool { return p.Contains(addr) })
}

type privateError struct{ name string }

func (e *privateError) Error() string {
	return fmt.Sprintf("a public page led to %s, which has a private address; pass --allow-private to go there", e.name)
}

func (c *Client) lookup(ctx context.Context, name string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{addr}, nil
	}
	return c.Network.LookupNetIP(ctx, "ip", name)
}

// dialPublic connects to a public address of a host. It dials the same addresses that it checked, so DNS rebinding between
// the check and the dial has no effect.
func (c *Client) dialPublic(ctx context.Context, network, address string) (conn net.Conn, err error) {
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := c.lookup(ctx, name)
	if err != nil {
		return nil, err
	}
	addrs = slices.DeleteFunc(slices.Clone(addrs), isPrivate)
	if len(addrs) == 0 {
		return nil, &privateError{name}
	}
	return c.dialFirst(ctx, network, addrs, port)
}

// dialFirst returns the first connection that succeeds. Each address gets a short head start on the next ("happy
// eyeballs"), so a dead address or broken IPv6 costs a moment instead of a timeout.
func (c *Client) dialFirst(ctx context.Context, network string, addrs []netip.Addr, port string) (net.Conn, error) {
	const headStart = 250 * time.Millisecond
	type dialResult struct {
		conn net.Conn
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results, done := make(chan dialResult), make(chan struct{})
	defer close(done)
	for started, failed := 0, 0; ; {
		var next <-chan time.Time
		if started < len(addrs) {
			address := net.JoinHostPort(addrs[started].Unmap().String(), port)
			started, next = started+1, time.After(headStart)
			go func() {
				conn, err := c.Network.DialContext(ctx, network, address)
				select {
				case results <- dialResult{conn, err}:
				case <-done:
					if err == nil {
						_ = conn.Close()
					}
				}
			}()
		}
		select {
		case result := <-results:
			failed++
			if result.err == nil || failed == len(addrs) {
				return result.conn, result.err
			}
		case <-next:
		}
	}
}

// checkTarget is the private-address guard for requests that we do not dial ourselves, such as those sent through a proxy.
// A name that only the proxy can resolve counts as public.
func (c *Client) checkTarget(ctx context.Context, name string, mayBePrivate bool) (private bool, err error) {
	if private = weburl.IsLoopback(net.JoinHostPort(name, "0")); !private && !c.AllowPrivate {
		if private, err = c.hasPrivateAddress(ctx, name); err != nil {
			return false, err
		}
	}
	if private && !mayBePrivate {
		return true, &privateError{name}
	}
	return private, nil
}

// namesCached is how many names hasPrivateAddress remembers.
const namesCached = 10_000

// hasPrivateAddress looks a name up, at most once a minute. It fails only if the lookup could not be made at all.
func (c *Client) hasPrivateAddress(ctx context.Context, name string) (bool, error) {
	return c.privateNames.get(ctx, name, func() (bool, time.Duration, error) {
		addrs, err := c.lookup(ctx, name)
		if err != nil && (ctx.Err() != nil || openfiles.Exhausted(err)) {
			return false, 0, err
		}
		if dnsErr, ok := errors.AsType[*net.DNSError](err); err != nil && (!ok || !dnsErr.IsNotFound) {
			return false, 10 * time.Second, nil // the resolver may soon answer again
		}
		return slices.ContainsFunc(addrs, isPrivate), time.Minute, nil
	})
}
