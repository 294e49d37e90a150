package engine_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/options"
)

func TestAProxyKeepsRequestKeysAndThePrivateAddressCheck(t *testing.T) {
	scenario(t, func(w *world) {
		w.net.Name("a.test", "203.0.113.9")
		w.net.Name("intranet.test", "10.0.0.2")
		w.net.HostAt("proxy.test", "10.0.0.1", routes{"/": links("/a|b", "http://intranet.test/"), "*": html("")})
		w.options.Proxy = "http://me:pw@proxy.test"
		w.crawl(followAllSpider("http://a.test/"))
		w.wantRequests("", "a.testhttp://a.test/", "a.testhttp://a.test/a|b")
		w.wantRequestState("intranet.test/", "failed limit 1", "private address")
		if got := w.hits("")[0].Header.Get("Proxy-Authorization"); got != "Basic bWU6cHc=" {
			w.Errorf("Proxy-Authorization: %q", got)
		}
		w.options.Proxy = "socks5://me:pw@other.test:1080"
		if report := w.crawl(followAllSpider("http://a.test/", "http://b.test/")); report.Requests.Accepted != 4 {
			w.Errorf("%+v", report.Requests)
		}
		w.wantRequestState("b.test/", "failed proxy 4", "other.test")
	})
}

func TestProxiesRotateAndAFailingOneIsSkipped(t *testing.T) {
	scenario(t, func(w *world) {
		var mu sync.Mutex
		served := map[string]int{}
		proxy := func(name string, page http.HandlerFunc) {
			count := func(out http.ResponseWriter, r *http.Request) {
				mu.Lock()
				served[name]++
				mu.Unlock()
				page(out, r)
			}
			w.host(name, routes{"*": count, "/robots.txt": count})
		}
		proxy("one.test", html(""))
		proxy("two.test", html(""))
		proxy("shut.test", respond(http.StatusProxyAuthRequired))
		w.net.Name("dead.test", "203.0.113.99")
		w.net.Name("a.test", "203.0.113.100")
		var log bytes.Buffer
		w.options = options.Options{
			Proxy: "one.test, me:s3cret@dead.test\nshut.test two.test", Retries: options.Zero,
			Delay: time.Second, Log: slog.New(slog.NewTextHandler(&log, nil)),
		}
		spider := seededSpider(dogged.Seed{Range: "1..60", Request: dogged.Request{URL: "http://a.test/${n}"}})
		q := w.crawl(spider).Requests
		if q.Done != 60 || served["one.test"] < 25 || served["two.test"] < 25 || served["shut.test"] > 4 {
			w.Errorf("%+v, by %v", q, served)
		}
		if text := log.String(); !strings.Contains(text, "proxy=dead.test") || strings.Contains(text, "s3cret") {
			w.Error(text)
		}
		w.options.Proxy, w.options.IgnoreRobots = "dead.test shut.test", true
		w.crawl(followAllSpider("http://b.test/"))
		w.wantRequestState("b.test/", "failed proxy 1", "proxy shut.test")
	})
}

func TestRequestsStayPendingWhenAProxyStartsToReturn407(t *testing.T) {
	scenario(t, func(w *world) {
		w.net.HostAt("proxy.test", "10.0.0.1", routes{"/": links(numbered("/%d", 30)...), "*": respond(407)})
		w.options.Proxy = "proxy.test"
		report := w.crawlSite("http://a.test/")
		if report.Requests.Pending != 30 || !strings.Contains(report.Paused[0].Reason, "407") {
			w.Errorf("%+v", report.Status)
		}
	})
}
