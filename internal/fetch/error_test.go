package fetch

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

// socksStep is one round of a SOCKS5 handshake: the length of the client's message, and the proxy's reply.
type socksStep struct {
	read  int
	reply string
}

// serveSOCKS plays the steps to one client and hangs up. It never connects to anything.
func serveSOCKS(t *testing.T, steps []socksStep) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(10 * time.Second))
		for _, step := range steps {
			_, _ = io.ReadFull(conn, make([]byte, step.read))
			_, _ = io.WriteString(conn, step.reply)
		}
	}()
	return listener.Addr().String()
}

func TestWhoIsBlamedForASOCKSFailure(t *testing.T) {
	const greeting, password, connect = 4, len("\x01\x02me\x02pw"), 10
	askForPassword, acceptPassword := socksStep{greeting, "\x05\x02"}, socksStep{password, "\x01\x00"}
	connectReply := func(code string) []socksStep {
		return []socksStep{askForPassword, acceptPassword, {connect, "\x05" + code + "\x00\x01\x00\x00\x00\x00\x00\x00"}}
	}
	for name, c := range map[string]struct {
		steps         []socksStep
		causedByProxy bool
	}{
		"the host is unreachable":  {connectReply("\x04"), false},
		"the host refuses":         {connectReply("\x05"), false},
		"no acceptable method":     {[]socksStep{{greeting, "\x05\xff"}}, true},
		"a wrong password":         {[]socksStep{askForPassword, {password, "\x01\x01"}}, true},
		"not a SOCKS server":       {[]socksStep{{greeting, "HTTP/1.1 400 Bad Request\r\n\r\n"}}, true},
		"it hangs up upon CONNECT": {[]socksStep{askForPassword, acceptPassword, {connect, ""}}, true},
	} {
		proxies, err := NewProxies("socks5://me:pw@"+serveSOCKS(t, c.steps), nil)
		if err != nil {
			t.Fatal(err)
		}
		got := get(t, Config{Proxies: proxies}, serve(t, http.NotFound)+"/", true).Err
		if got == nil || got.Category != crawl.Proxy || got.causedByProxy != c.causedByProxy {
			t.Errorf("%s: got %#v, want causedByProxy = %v", name, got, c.causedByProxy)
		}
	}
}

// This test and the next pin the values of net.OpError.Op that classify relies on, which Go does not document.
func TestAProxyThatIsDownIsBlamed(t *testing.T) {
	for _, proxy := range []string{"http://127.0.0.1:8080", "socks5://127.0.0.1:1080"} {
		proxies, err := NewProxies(proxy, nil)
		if err != nil {
			t.Fatal(err)
		}
		empty := &testnet.Network{} // in memory, with nothing listening
		got := get(t, Config{Proxies: proxies, Network: empty}, "http://127.0.0.1/", true).Err
		if got == nil || got.Category != crawl.Proxy || !got.causedByProxy {
			t.Errorf("%s: got %#v", proxy, got)
		}
	}
}

func TestATLSAlertIsNotRetried(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.TLS, server.Config.ErrorLog = &tls.Config{MinVersion: tls.VersionTLS13}, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	got := get(t, Config{TLS: &tls.Config{MaxVersion: tls.VersionTLS12}}, server.URL+"/", true).Err
	if got == nil || got.Category != crawl.TLS || got.Temporary {
		t.Errorf("got %#v", got)
	}
}
