package fetch_test

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"golang.org/x/net/http2"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/testkit/chromium"
)

// listenRaw gives each connection to handle, inside TLS if config is set. It is listening on loopback when it returns.
func listenRaw(t *testing.T, config *tls.Config, handle func(net.Conn)) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				_ = conn.SetDeadline(time.Now().Add(2 * time.Minute))
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// answerRaw writes what answer returns for each request, until answer says to hang up.
func answerRaw(answer func(*http.Request) (raw string, hangUp bool)) func(net.Conn) {
	return func(conn net.Conn) {
		for requests := bufio.NewReader(conn); ; {
			request, err := http.ReadRequest(requests)
			if err != nil {
				return
			}
			raw, hangUp := answer(request)
			if _, err := io.WriteString(conn, raw); err != nil || hangUp {
				return
			}
		}
	}
}

// answerNumbered answers /0 with the first of raws, and so on, and then hangs up. Any other path gets a tidy page.
func answerNumbered(raws []string) func(net.Conn) {
	return answerRaw(func(r *http.Request) (string, bool) {
		if i, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
			return raws[i], true
		}
		return statusOK + "Content-Type: text/html\r\nContent-Length: 4\r\n\r\ntidy", false
	})
}

func rawClient(t *testing.T, config fetch.Config) func(method, url string) fetch.Result {
	t.Helper()
	config.Timeout, config.MaxBody, config.Conns = time.Minute, 1<<20, 8
	client := fetch.New(config)
	t.Cleanup(client.Close)
	return func(method, url string) fetch.Result {
		request := &crawl.Request{URL: url, Method: method, Private: true}
		return client.Do(t.Context(), fetch.Call{Request: request, AnyStatus: true})
	}
}

func describeReply(r fetch.Result) string {
	if r.Err != nil {
		return replyFails
	}
	if value := r.Response.Header.Get("X-A"); value != "" {
		return fmt.Sprintf("%d [%s] %s", r.Response.Status, value, r.Response.Body)
	}
	return fmt.Sprintf("%d %s", r.Response.Status, r.Response.Body)
}

func describeType(r fetch.Result) string {
	switch {
	case r.Err != nil:
		return replyFails
	case !extract.IsHTML(r.Response.Header, r.Response.Body):
		return "not HTML"
	}
	text := []rune(string(extract.New(r.Response).Text()))
	return string(text[len(text)-1])
}

// tunnelTo joins conn to address, which must be the test's own server.
func tunnelTo(conn net.Conn, address, own, reply string) {
	if address != own {
		return
	}
	server, err := net.Dial("tcp", own)
	if err != nil {
		return
	}
	_, _ = io.WriteString(conn, reply)
	go func() {
		_, _ = io.Copy(server, conn)
		_ = server.Close()
	}()
	_, _ = io.Copy(conn, server)
}

// httpProxyTo is a sloppy proxy that wants the user me with the password pw. It answers requests for http URLs itself.
func httpProxyTo(own string, handle func(net.Conn)) func(net.Conn) {
	return func(conn net.Conn) {
		var seen strings.Builder
		request, err := http.ReadRequest(bufio.NewReader(io.TeeReader(conn, &seen)))
		switch {
		case err != nil || request.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=":
		case request.Method == http.MethodConnect:
			tunnelTo(conn, request.Host, own, "HTTP/1.0 200\nno colon\n\n")
		case request.URL.Host == own:
			handle(replayedConn{conn, io.MultiReader(strings.NewReader(seen.String()), conn)})
		}
	}
}

type replayedConn struct {
	net.Conn
	from io.Reader
}

func (c replayedConn) Read(p []byte) (int, error) { return c.from.Read(p) }

func socksProxyTo(own string) func(net.Conn) {
	return func(conn net.Conn) {
		var message [10]byte
		_, _ = io.ReadFull(conn, message[:3])
		_, _ = io.WriteString(conn, "\x05\x00")
		_, _ = io.ReadFull(conn, message[:])
		to := netip.AddrPortFrom(netip.AddrFrom4([4]byte(message[4:8])), binary.BigEndian.Uint16(message[8:]))
		tunnelTo(conn, to.String(), own, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
	}
}

func loopbackTLS() (server, client *tls.Config) {
	s := httptest.NewTLSServer(nil)
	defer s.Close()
	roots := x509.NewCertPool()
	roots.AddCert(s.Certificate())
	return &tls.Config{Certificates: s.TLS.Certificates}, &tls.Config{RootCAs: roots, CurvePreferences: []tls.CurveID{tls.X25519}}
}

// Each reply comes on a connection that has served a page before, and must not spill into the page after it.
func TestSloppyRepliesByEveryRoute(t *testing.T) {
	replies := sloppyReplies()
	var raws []string
	for _, reply := range replies {
		raws = append(raws, reply.raw)
	}
	serverTLS, clientTLS := loopbackTLS()
	encryption := map[string]*tls.Config{"https": serverTLS}
	for _, scheme := range []string{"http", "https"} {
		address := listenRaw(t, encryption[scheme], answerNumbered(raws))
		for name, proxy := range map[string]string{
			"direct":      "",
			"http proxy":  "http://me:pw@" + listenRaw(t, nil, httpProxyTo(address, answerNumbered(raws))),
			"https proxy": "https://me:pw@" + listenRaw(t, serverTLS, httpProxyTo(address, answerNumbered(raws))),
			"SOCKS":       "socks5://" + listenRaw(t, nil, socksProxyTo(address)),
		} {
			t.Run(scheme+" "+name, func(t *testing.T) {
				config := fetch.Config{TLS: clientTLS}
				if proxy != "" {
					config.Proxies, _ = fetch.NewProxies(proxy, slog.Default())
				}
				do := rawClient(t, config)
				for i, reply := range replies {
					if tidy := do("GET", scheme+"://"+address+"/tidy"); describeReply(tidy) != "200 tidy" {
						t.Fatalf("the page before %q: got %q, %v", reply.name, describeReply(tidy), tidy.Err)
					}
					if got := do("GET", fmt.Sprintf("%s://%s/%d", scheme, address, i)); describeReply(got) != reply.want {
						t.Errorf("%s: got %q (%v), want %q", reply.name, describeReply(got), got.Err, reply.want)
					}
				}
			})
		}
	}
}

func TestSloppyContentTypes(t *testing.T) {
	do := rawClient(t, fetch.Config{})
	for _, c := range sloppyTypes() {
		if got := describeType(do("GET", "http://"+listenRaw(t, nil, answerNumbered([]string{c.raw()}))+"/0")); got != c.want {
			t.Errorf("%q, %q: got %s, want %s", c.header, c.body, got, c.want)
		}
	}
}

func TestSurplusBytesAreNotTheNextResponse(t *testing.T) {
	const wrong = statusOK + "Content-Length: 5\r\n\r\nwrong"
	large := strings.Repeat("a", 100_000)
	for name, c := range map[string]struct {
		method, raw string
		reused      bool
	}{
		"no surplus":           {"GET", "HTTP/1.1 200\noops\nContent-Length: 5,5\n\nhello", true},
		"no surplus in chunks": {"GET", inChunks + "5\nhello\n0\nX: y\n\n", true},
		"HEAD":                 {"HEAD", statusOK + "Content-Length: 5\r\n\r\n", true},
		"HEAD in chunks":       {"HEAD", inChunks, true},
		"304":                  {"GET", "HTTP/1.1 304\r\nContent-Length: 5\r\n\r\n", true},
		"after a length":       {"GET", statusOK + sizedHello + wrong, false},
		"after a large body":   {"GET", statusOK + "Content-Length: 100000\r\n\r\n" + large + wrong, false},
		"after chunks":         {"GET", inChunks + chunkHello + wrong, false},
		"after HEAD":           {"HEAD", statusOK + "Content-Length: 43\r\n\r\n" + wrong, false},
		"after 204":            {"GET", "HTTP/1.1 204\r\n\r\n" + wrong, false},
		"two ways to end":      {"GET", statusOK + "Content-Length: 99\r\n" + saysChunked + chunkHello, false},
	} {
		var conns atomic.Int32
		answer := answerRaw(func(r *http.Request) (string, bool) {
			if r.URL.Path == "/first" {
				return c.raw, false
			}
			return statusOK + "Content-Length: 5\r\n\r\nright", false
		})
		url := "http://" + listenRaw(t, nil, func(conn net.Conn) {
			conns.Add(1)
			answer(conn)
		})
		do := rawClient(t, fetch.Config{})
		first, next := do(c.method, url+"/first"), do("POST", url+"/next")
		if first.Err != nil || describeReply(next) != "200 right" || c.reused != (conns.Load() == 1) {
			t.Errorf("%s: got %v, then %q (%v), on %d connections", name, first.Err, describeReply(next), next.Err, conns.Load())
		}
	}
}

func TestAnEndlessHeaderFailsAsALimit(t *testing.T) {
	for _, repeated := range []string{"X-A: a\r\n", "\r\nHTTP/1.1 100 Continue\r\n", "a"} {
		raw := "HTTP/1.1 100 Continue\r\n" + strings.Repeat(repeated, 2<<20/len(repeated))
		err := rawClient(t, fetch.Config{})("GET", "http://"+listenRaw(t, nil, answerNumbered([]string{raw}))+"/0").Err
		if err == nil || err.Category != crawl.Limit || !strings.Contains(err.Reason, "1 MiB") {
			t.Errorf("%q: got %+v", repeated, err)
		}
	}
}

func TestAURLThatHangsUpIsAskedTwiceAtMost(t *testing.T) {
	const idle = 8
	var asked atomic.Int32
	var arrived, done sync.WaitGroup
	var stale atomic.Bool
	var conns atomic.Int32
	arrived.Add(idle)
	url := "http://" + listenRaw(t, nil, func(conn net.Conn) {
		old := conns.Add(1) <= idle
		answerRaw(func(r *http.Request) (string, bool) {
			switch {
			case r.URL.Path == "/together":
				arrived.Done()
				arrived.Wait()
			case r.URL.Path == "/hang-up":
				asked.Add(1)
				return "", true
			case old && stale.Load():
				return "", true
			}
			return statusOK + sizedHello, false
		})(conn)
	})
	for _, path := range []string{"/hang-up", "/well"} {
		do := rawClient(t, fetch.Config{})
		for range idle {
			done.Go(func() { do("GET", url+"/together") })
		}
		done.Wait()
		stale.Store(true)
		// A page that is well must not fail just because every idle connection has gone stale.
		if got := do("GET", url+path); (got.Err == nil) != (path == "/well") || asked.Load() != 2 {
			t.Errorf("%s: got %v, and /hang-up was asked %d times", path, got.Err, asked.Load())
		}
		conns.Store(0)
		arrived.Add(idle)
	}
}

func TestAStreamThatIsAlwaysResetIsAskedTwiceAtMost(t *testing.T) {
	serverTLS, clientTLS := loopbackTLS()
	serverTLS.NextProtos = []string{"h2"}
	var asked atomic.Int32
	address := listenRaw(t, serverTLS, func(conn net.Conn) {
		_, _ = io.ReadFull(conn, make([]byte, len(http2.ClientPreface)))
		frames := http2.NewFramer(conn, conn)
		_ = frames.WriteSettings()
		for frame, err := frames.ReadFrame(); err == nil; frame, err = frames.ReadFrame() {
			if header := frame.Header(); header.Type == http2.FrameHeaders {
				if asked.Add(1) > 10 {
					return
				}
				_ = frames.WriteRSTStream(header.StreamID, http2.ErrCodeProtocol)
			}
		}
	})
	if got := rawClient(t, fetch.Config{TLS: clientTLS})("GET", "https://"+address+"/"); got.Err == nil || asked.Load() > 2 {
		t.Errorf("got %v after %d tries", got.Err, asked.Load())
	}
}

// askChromium fetches the first cases as data, and loads the rest in frames. It describes them as describeReply and
// describeType do.
const askChromium = `(async (replies, total) => {
	const reply = async url => {
		const r = await fetch(url), a = r.headers.get("X-A");
		return r.status + (a ? " [" + a + "] " : " ") + await r.text();
	};
	const type = url => new Promise(resolve => {
		const frame = document.createElement("iframe");
		frame.onload = () => {
			const d = frame.contentDocument;
			resolve(!d ? "fails" : d.contentType == "text/html" ? d.body.textContent.slice(-1) : "not HTML");
			frame.remove();
		};
		frame.src = url;
		document.body.append(frame);
	});
	const seen = [];
	for (let i = 0; i < total; i++) seen.push(await (i < replies ? reply : type)("/" + i).catch(() => "fails"));
	return seen;
})(%d, %d)`

func TestRepliesAreReadAsChromiumReadsThem(t *testing.T) {
	cases := sloppyReplies()
	replies := len(cases)
	for _, c := range sloppyTypes() {
		cases = append(cases, sloppyReply{name: fmt.Sprintf("%q, %q", c.header, c.body), raw: c.raw(), differs: c.differs})
	}
	var raws []string
	for _, c := range cases {
		raws = append(raws, c.raw)
	}
	url := "http://" + listenRaw(t, nil, answerNumbered(raws))

	ctx := chromium.Tab(t)
	if err := chromedp.Do(ctx, chromedp.Navigate(url+"/tidy")); err != nil {
		t.Fatal(err)
	}
	script := fmt.Sprintf(askChromium, replies, len(cases))
	seen, err := chromedp.Run(ctx, chromedp.Evaluate[[]string](script, chromedp.EvalAwaitPromise))
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		describe := describeReply
		if i >= replies {
			describe = describeType
		}
		got := describe(rawClient(t, fetch.Config{})("GET", fmt.Sprint(url, "/", i)))
		switch {
		case got != seen[i] && c.differs == "":
			t.Errorf("%s: dogged has %q, and Chromium %q", c.name, got, seen[i])
		case got == seen[i] && c.differs != "": // not an error, since versions of Chromium vary here
			t.Logf("%s: listed as a difference, but this Chromium has %q too", c.name, got)
		case got != seen[i]:
			t.Logf("%s: dogged has %q, and Chromium %q: %s", c.name, got, seen[i], c.differs)
		}
	}
}
