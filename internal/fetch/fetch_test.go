package fetch

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

func get(t *testing.T, config Config, url string, private bool) Result {
	t.Helper()
	config.Timeout, config.MaxBody = time.Minute, 1<<20
	c := New(config)
	defer c.Close()
	return c.Do(t.Context(), Call{Request: &crawl.Request{URL: url, Method: http.MethodGet, Private: private}})
}

func serve(t *testing.T, h http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func compress(coding, text string) string {
	var b bytes.Buffer
	var w io.WriteCloser
	switch coding {
	case "gzip":
		w = gzip.NewWriter(&b)
	case "zlib":
		w = zlib.NewWriter(&b)
	case "raw":
		w, _ = flate.NewWriter(&b, 5)
	case "br":
		w = brotli.NewWriter(&b)
	case "zstd":
		w, _ = zstd.NewWriter(&b)
	}
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func TestContentCodings(t *testing.T) {
	text := strings.Repeat("a page ", 1000)
	half := func(s string) string { return s[:len(s)/2] }
	for name, c := range map[string]struct {
		header, body, want string
		category           crawl.Category
	}{
		"gzip":          {"GZIP", compress("gzip", text), text, ""},
		"gzip and junk": {"gzip", compress("gzip", text) + "\n<!-- cached -->", text, ""},
		"two members":   {"gzip", compress("gzip", "a") + compress("gzip", "b"), "ab", ""},
		"zlib":          {"deflate", compress("zlib", text), text, ""},
		"raw deflate":   {"deflate", compress("raw", text), text, ""},
		"brotli":        {"br", compress("br", text), text, ""},
		"zstd":          {"zstd", compress("zstd", text), text, ""},
		"stacked":       {"gzip, br", compress("br", compress("gzip", text)), text, ""},
		"nonsense":      {"UTF-8", text, text, ""},
		"empty":         {"gzip", "", "", ""},
		"cut gzip":      {"gzip", half(compress("gzip", text)), "", crawl.Network},
		"cut deflate":   {"deflate", half(compress("raw", text)), "", crawl.Network},
		"cut brotli":    {"br", half(compress("br", text)), "", crawl.Network},
		"cut zstd":      {"zstd", half(compress("zstd", text)), "", crawl.Network},
		"bomb":          {"zstd", compress("zstd", strings.Repeat("\x00", 8<<20)), "", crawl.Limit},
	} {
		result := get(t, Config{}, serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", c.header)
			_, _ = io.WriteString(w, c.body)
		})+"/", true)
		err := result.Err
		if err != nil && err.Category != c.category ||
			err == nil && (c.category != "" || string(result.Response.Body) != c.want) {
			t.Errorf("%s: error %v", name, err)
		}
	}
}

func TestHTTP2AndTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Proto+" "+r.RequestURI)
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	trusting := Config{TLS: server.Client().Transport.(*http.Transport).TLSClientConfig}
	if r := get(t, trusting, server.URL+"/a|b?c", true); r.Err != nil || string(r.Response.Body) != "HTTP/2.0 /a|b?c" {
		t.Errorf("got %+v", r)
	}
	plain := strings.Replace(serve(t, http.NotFound), "http:", "https:", 1)
	for _, url := range []string{server.URL, plain} {
		if err := get(t, Config{}, url+"/", true).Err; err == nil || err.Category != crawl.TLS || err.Temporary {
			t.Errorf("%s: got %+v", url, err)
		}
	}
}

func TestOddPathsAreSentAsTheyAre(t *testing.T) {
	var network testnet.Network
	got := make(chan string, 1)
	handler := func(_ http.ResponseWriter, r *http.Request) { got <- r.RequestURI }
	defer network.Serve("203.0.113.1:80", http.HandlerFunc(handler))()
	for _, path := range []string{"//double", "/a%2fb", "/%7Euser", "/a;b=(1)!*'", "/?%zz"} {
		if r := get(t, Config{Network: &network}, "http://203.0.113.1"+path, false); r.Err != nil {
			t.Errorf("%s: %v", path, r.Err)
		} else if sent := <-got; sent != path {
			t.Errorf("%s was sent as %s", path, sent)
		}
	}
	request := &http.Request{URL: wireURL("http://a.test/50%")} // Go's server would reject this path
	if sent := withVerbatimPath(request, false).URL.RequestURI(); sent != "/50%" {
		t.Errorf("/50%% is sent as %s", sent)
	}
}

func TestPrivateAddresses(t *testing.T) {
	for want, addrs := range map[bool]string{
		true:  "127.0.0.2 10.1.1.1 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 0.0.0.0 :: ::1 ::ffff:10.0.0.1 fe80::1%eth0 fd00::1 64:ff9b::a00:1",
		false: "203.0.113.1 172.32.0.1 2001:db8::1 64:ff9b::cb00:7101",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			if isPrivate(netip.MustParseAddr(addr)) != want {
				t.Errorf("%s: want private = %v", addr, want)
			}
		}
	}
}

func TestOnlyThePublicAddressesOfANameAreDialled(t *testing.T) {
	var network testnet.Network
	network.Name("a.test", "10.0.0.1", "203.0.113.1", "203.0.113.2")
	defer network.Serve("10.0.0.1:80", http.NotFoundHandler())()
	defer network.Serve("203.0.113.2:80", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))()
	if r := get(t, Config{Network: &network}, "http://a.test/", false); r.Err != nil || r.Response.Status != http.StatusOK {
		t.Errorf("got %+v", r)
	}
}

func TestProxyErrorsKeepThePasswordOut(t *testing.T) {
	proxyURL := serve(t, testnet.Respond(http.StatusProxyAuthRequired))
	proxy, err := NewProxies(strings.Replace(proxyURL, "//", "//me:s3cret@", 1), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, target := range []string{"http://127.0.0.1:1/", "https://127.0.0.1:1/"} {
		err := get(t, Config{Proxies: proxy}, target, true).Err
		if err == nil || err.Category != crawl.Proxy || strings.Contains(err.Reason, "s3cret") {
			t.Errorf("%s: got %+v", target, err)
		}
	}
	if _, err := NewProxies("ftp://me:s3cret@a.test", nil); err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v", err)
	}
}

func TestProxyFromTheEnvironment(t *testing.T) {
	for name, value := range map[string]string{
		"HTTP_PROXY": "plain.test:1", "HTTPS_PROXY": "", "ALL_PROXY": "socks5://all.test:2", "NO_PROXY": "b.test",
	} {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), value)
	}
	proxy, err := NewProxies("", nil)
	if err != nil {
		t.Fatal(err)
	}
	for target, want := range map[url.URL]string{
		{Scheme: "http", Host: "a.test"}:  "plain.test:1",
		{Scheme: "https", Host: "a.test"}: "all.test:2",
		{Scheme: "http", Host: "b.test"}:  "",
	} {
		if got, _ := proxy.fromEnvironment(&target); (got == nil) != (want == "") || got != nil && got.Host != want {
			t.Errorf("%v goes through %v, want %q", target, got, want)
		}
	}
}
