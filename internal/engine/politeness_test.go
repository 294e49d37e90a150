package engine_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
)

func TestOrderHoldsAcrossRestarts(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		scenario(t, func(w *world) {
			w.host("a.test", routes{"*": html("")})
			w.host("b.test", routes{"*": html("")})
			spider := followAllSpider("http://a.test/")
			spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
				for _, r := range map[string][]dogged.Request{
					"http://a.test/": {
						{URL: "/low", Priority: -1}, {URL: "/1"}, {URL: "/2"}, {URL: "/3"},
						{URL: "//b.test/1"}, {URL: "//b.test/2"}, {URL: "//b.test/high", Priority: 5},
					},
					"http://b.test/1": {{URL: "//a.test/urgent", Priority: 9}},
				}[p.URL] {
					_ = p.Enqueue(r)
				}
				if restarts {
					w.stop()
				}
				return nil
			}
			w.options = options.Options{Concurrency: 1, Delay: options.Zero, IgnoreRobots: true}
			for w.crawl(spider).Ending != run.Finished {
				continue
			}
			w.wantRequests("", "a.test/", "b.test/high", "a.test/1", "b.test/1",
				"a.test/urgent", "b.test/2", "a.test/2", "a.test/3", "a.test/low")
		})
	}
}

// concurrencyGauge responds after a delay, and records the largest number of requests that it served at once.
type concurrencyGauge struct {
	latency       time.Duration
	mu            sync.Mutex
	current, peak int
}

func (g *concurrencyGauge) serve(http.ResponseWriter, *http.Request) {
	g.add(1)
	time.Sleep(g.latency)
	g.add(-1)
}

func (g *concurrencyGauge) add(n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.current += n
	g.peak = max(g.peak, g.current)
}

func (w *world) minGap(host string) time.Duration {
	gap, hits := time.Hour, w.hits(host)
	for i := 1; i < len(hits); i++ {
		gap = min(gap, hits[i].At-hits[i-1].At)
	}
	return gap
}

func TestPaceAndConcurrencyByHost(t *testing.T) {
	scenario(t, func(w *world) {
		gauges := map[string]*concurrencyGauge{
			"a.test": {latency: time.Second}, "quick.test": {latency: time.Millisecond}, "localhost": {latency: time.Second},
		}
		var start []string
		for name, g := range gauges {
			pages := routes{"/": links(numbered("/%d", 300)...), "*": g.serve}
			start = append(start, "http://"+name+"/")
			if name == "localhost" {
				w.net.HostAt(name, "127.0.0.1", pages)
			} else {
				w.host(name, pages)
			}
		}
		w.options.Hosts = map[string]options.Host{"q*": {PerHost: 9, Delay: options.Zero}, "quick.test": {PerHost: 3}}
		w.crawl(followAllSpider(start...))
		for name, want := range map[string]int{"a.test": 2, "quick.test": 3, "localhost": 8} {
			if gauges[name].peak != want {
				w.Errorf("%s had %d requests at once, want %d", name, gauges[name].peak, want)
			}
		}
		w.wantBetween("gap", w.minGap("a.test"), 250*time.Millisecond, 255*time.Millisecond)
	})
}

func TestTotalConcurrency(t *testing.T) {
	scenario(t, func(w *world) {
		g, spider := &concurrencyGauge{latency: time.Second}, followAllSpider(numbered("http://h%d.test/", 100)...)
		for _, name := range numbered("h%d.test", 100) {
			w.host(name, routes{"/": g.serve})
		}
		w.crawl(spider)
		if g.peak != 64 {
			w.Errorf("%d requests at once", g.peak)
		}
	})
}

func TestRobots(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/robots.txt": redirectTo("/rules"),
			"/rules":      html("\uFEFFUser-agent: dogged # caf\xE9\nDisallow: /no\nCrawl-delay: 7"),
			"/":           links("/no", "/yes", "/too", "/rude", "/last"), "*": html(""),
		})
		w.options.MaxPages = 2
		w.crawlSite("http://a.test/")
		w.options = options.Options{MaxPages: 3}
		w.crawlSite("http://a.test/")
		w.options = options.Options{MaxPages: 4, IgnoreRobots: true}
		w.crawlSite("http://a.test/")
		w.options = options.Options{}
		w.crawlSite("http://a.test/")
		w.wantRequests("", "a.test/rules", "a.test/", "a.test/yes", "a.test/too", "a.test/rude", "a.test/last")
		w.wantRequestState("a.test/no", "dropped 0", "robots.txt")
		hits := w.hits("")
		w.wantBetween("Crawl-delay", hits[2].At-hits[1].At, 7*time.Second, 8*time.Second)
		w.wantBetween("Crawl-delay across a restart", hits[3].At-hits[2].At, 7*time.Second, 8*time.Second)
		w.wantBetween("Crawl-delay after a run that ignored it", hits[5].At-hits[4].At, 7*time.Second, 8*time.Second)
		if agent := hits[1].Header.Get("User-Agent"); agent[:7] != "dogged/" {
			w.Errorf("user agent %q", agent)
		}
	})
}

func TestRequestsStayPendingWhileRobotsFails(t *testing.T) {
	scenario(t, func(w *world) {
		robots := respond(503)
		w.host("a.test", routes{"/robots.txt": func(w http.ResponseWriter, r *http.Request) { robots(w, r) }, "/": html("")})
		if report := w.crawlSite("http://a.test/"); report.Ending != run.Waiting || len(report.Paused) != 1 {
			w.Errorf("%q, paused %v", report.Ending, report.Paused)
		}
		w.wantBetween("patience", time.Since(w.net.Began), 10*time.Minute, 10*time.Minute+time.Second)
		w.wantRequestState("a.test/", "pending 0", "")
		w.wantRequests("")
		robots = http.NotFound
		w.crawlSite("http://a.test/")
		w.wantPages("a.test/")
	})
}

func TestNotBefore(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"*": html("")})
		spider := followAllSpider("http://a.test/")
		spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
			_ = p.Enqueue(dogged.Request{URL: "/tomorrow", NotBefore: w.net.Began.Add(24 * time.Hour)})
			return p.Enqueue(dogged.Request{URL: "/soon", NotBefore: w.net.Began.Add(time.Minute)})
		}
		report := w.crawl(spider)
		if report.Ending != run.Waiting || report.Requests.Done != 2 || report.Requests.Pending != 1 {
			w.Errorf("%q: %+v", report.Ending, report.Requests)
		}
		w.wantBetween("start", w.hits("a.test/soon")[0].At, time.Minute, time.Minute+time.Second)
	})
}

func TestTheRunsDelayOverridesTheSpiders(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links("/1"), "*": html("")})
		spider := followAllSpider("http://a.test/")
		spider.Options.Hosts = map[string]dogged.HostOptions{"a.test": {Delay: dogged.Zero}}
		w.options.Delay = time.Minute
		w.crawl(spider)
		w.wantBetween("gap", w.minGap("a.test"), time.Minute, time.Minute+time.Second)
	})
}

func TestPagesDoNotWaitForEveryHostsRobotsFile(t *testing.T) {
	scenarioAt(t, t.TempDir(), func(w *world) {
		for i := range 40 {
			w.host(fmt.Sprint("h", i, ".test"), routes{"/": html("")})
		}
		w.options = options.Options{Concurrency: 2, Delay: options.Zero, MaxPages: 4}
		report := w.crawl(followAllSpider(numbered("http://h%d.test/", 40)...))
		if n := len(w.net.Hits()); n > 12 || report.Requests.Done != 4 {
			w.Errorf("%d requests for %d pages", n, report.Requests.Done)
		}
	})
}
