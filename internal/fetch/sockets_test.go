package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

// countingNetwork counts lookups and open sockets. If server is set, every dial goes to that address on loopback.
type countingNetwork struct {
	testnet.Network
	server               string
	lookups, dials, open atomic.Int32
	refuse               func() error
}

func (n *countingNetwork) LookupNetIP(ctx context.Context, network, name string) ([]netip.Addr, error) {
	n.lookups.Add(1)
	return n.Network.LookupNetIP(ctx, network, name)
}

func (n *countingNetwork) DialContext(ctx context.Context, network, address string) (conn net.Conn, err error) {
	if n.refuse != nil {
		if err := n.refuse(); err != nil {
			return nil, err
		}
	}
	if n.server != "" {
		conn, err = net.Dial("tcp", n.server)
	} else {
		conn, err = n.Network.DialContext(ctx, network, address)
	}
	if err != nil {
		return nil, err
	}
	n.dials.Add(1)
	n.open.Add(1)
	return countedConn{conn, sync.OnceFunc(func() { n.open.Add(-1) })}, nil
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c countedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

func askFor(t *testing.T, c *Client, url string, private bool) Result {
	return c.Do(t.Context(), Call{Request: &crawl.Request{URL: url, Method: http.MethodGet, Private: private}})
}

func TestIdleConnectionsAreBounded(t *testing.T) {
	for _, proto := range []string{"HTTP/1.1", "HTTP/2.0"} {
		network := &countingNetwork{server: startTLSServer(t, nil, proto == "HTTP/2.0").Listener.Addr().String()}
		insecure := &tls.Config{InsecureSkipVerify: true}
		c := New(Config{Timeout: time.Minute, MaxBody: 100, Conns: 8, Network: network, TLS: insecure})
		c.sockets = newSockets(24, 8) // four in flight and four idle, so that connections are closed as they are picked
		var workers sync.WaitGroup
		for worker := range 8 {
			workers.Go(func() {
				for i := range 20 {
					r := askFor(t, c, fmt.Sprintf("https://host-%d.test/", (worker*i+i)%12), true)
					if r.Err != nil || string(r.Response.Body) != proto {
						t.Errorf("%s: got %v", proto, r.Err)
					}
				}
			})
		}
		workers.Wait()
		c.Close()

		network = &countingNetwork{server: network.server}
		c = New(Config{Timeout: time.Minute, MaxBody: 100, Conns: 8, Network: network, TLS: insecure})
		c.sockets = newSockets(24, 8)
		for i := range 30 {
			askFor(t, c, fmt.Sprintf("https://host-%d.test/", i), true)
			askFor(t, c, "https://busy.test/", true)
		}
		if open, dials := network.open.Load(), network.dials.Load(); open != 4 || dials != 31 {
			t.Errorf("%s: %d sockets are open, of %d", proto, open, dials)
		}
		if c.Close(); network.open.Load() != 0 {
			t.Errorf("%s: Close left %d sockets open", proto, network.open.Load())
		}
	}
}

func TestWaitingForADescriptorIsNotATimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network countingNetwork
		var now atomic.Int32
		defer network.Serve("203.0.113.1:80", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			if now.Add(1) > 2 {
				t.Error("more than two requests are in flight")
			}
			time.Sleep(time.Second)
			now.Add(-1)
		}))()
		c := New(Config{Timeout: 2 * time.Second, Conns: 20, Network: &network})
		defer c.Close()
		c.sockets = newSockets(12, 20)
		var requests sync.WaitGroup
		for range 20 {
			requests.Go(func() {
				if err := askFor(t, c, "http://203.0.113.1/", false).Err; err != nil {
					t.Error(err)
				}
			})
		}
		requests.Wait()
	})
}

func TestRunningOutOfDescriptorsIsNotTheRequestsFailure(t *testing.T) {
	for _, shortage := range []error{
		&net.OpError{Op: "dial", Err: os.NewSyscallError("socket", syscall.EMFILE)},
		&net.OpError{Op: "dial", Err: &net.DNSError{Err: "dial udp: socket: " + syscall.EMFILE.Error()}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var network countingNetwork
			echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
			defer network.Serve("203.0.113.1:80", echo)()
			defer network.Serve("203.0.113.2:80", echo)()
			c := New(Config{Timeout: time.Second, MaxBody: 100, Network: &network})
			defer c.Close()
			askFor(t, c, "http://203.0.113.1/", false)
			until := time.Now().Add(10 * time.Second)
			network.refuse = func() error {
				if time.Now().Before(until) || network.open.Load() > 0 { // the idle connection has to go too
					return shortage
				}
				return nil
			}
			post := &crawl.Request{URL: "http://203.0.113.2/", Method: http.MethodPost, Body: []byte("form")}
			r := c.Do(t.Context(), Call{Request: post})
			if r.Err != nil || string(r.Response.Body) != "form" || time.Since(until) > time.Second {
				t.Errorf("after a shortage of 10 s: got %+v", r)
			}
			until = until.Add(time.Hour)
			if err := askFor(t, c, "http://203.0.113.1/", false).Err; err == nil || !errors.Is(err.Fatal, shortage) {
				t.Errorf("a shortage that lasts must stop the run: got %#v", err)
			}
		})
	}
}

func TestANameIsLookedUpOnceForAProxy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network countingNetwork
		network.Name("a.test", "203.0.113.1")
		defer network.Serve("203.0.113.9:8080", testnet.Respond(http.StatusOK))()
		proxies, _ := NewProxies("203.0.113.9:8080", nil)
		c := New(Config{Timeout: time.Minute, MaxBody: 100, Conns: 8, Network: &network, Proxies: proxies})
		defer c.Close()
		var requests sync.WaitGroup
		for i := range 102 {
			requests.Go(func() {
				urls := []string{"http://a.test/", "http://known-to-the-proxy.test/"}
				if err := askFor(t, c, urls[i%2], false).Err; err != nil {
					t.Error(err)
				}
			})
		}
		if requests.Wait(); network.lookups.Load() != 2 {
			t.Errorf("%d lookups for two names", network.lookups.Load())
		}
		network.Name("a.test", "10.0.0.1")
		time.Sleep(time.Minute)
		for range 2 {
			if err := askFor(t, c, "http://a.test/", false).Err; err == nil || err.Category != crawl.Limit {
				t.Errorf("a name that has become private: got %v", err)
			}
		}
	})
}

func TestAnAnswerWithNoHeaderIsReadOnTheStandardPort(t *testing.T) {
	const page = "<p>hello there</p>"
	network := &countingNetwork{server: serve(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, page)
		_ = conn.Close()
	})[len("http://"):]}
	if r := get(t, Config{Network: network}, "http://a.test/", true); r.Err != nil || string(r.Response.Body) != page {
		t.Errorf("got %+v", r)
	}
}
