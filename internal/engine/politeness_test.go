package engine_test

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/runner"
)

func TestOrderHoldsAcrossRestarts(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		scenario(t, func(w *world) {
			w.host("a.test", routes{"*": html("")})
			w.host("b.test", routes{"*": html("")})
			spider := follower("http://a.test/")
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
			w.options = runner.Options{Concurrency: 1, Delay: runner.Zero, IgnoreRobots: true}
			for w.crawl(spider).Ending != runner.Finished {
				continue
			}
			w.wantWire("", "a.test/", "b.test/high", "a.test/1", "b.test/1", "a.test/urgent", "b.test/2", "a.test/2", "a.test/3", "a.test/low")
		})
	}
}

// gauge answers after a while, and keeps the most requests it had at once.
type gauge struct {
	latency   time.Duration
	mu        sync.Mutex
	now, peak int
}

func (g *gauge) serve(http.ResponseWriter, *http.Request) {
	g.add(1)
	time.Sleep(g.latency)
	g.add(-1)
}

func (g *gauge) add(n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.peak = max(g.peak, g.now)
}

func (w *world) leastGap(host string) time.Duration {
	least, hits := time.Hour, w.seen(host)
	for i := 1; i < len(hits); i++ {
		least = min(least, hits[i].at-hits[i-1].at)
	}
	return least
}

func TestPaceAndConcurrencyByHost(t *testing.T) {
	scenario(t, func(w *world) {
		gauges := map[string]*gauge{
			"a.test": {latency: time.Second}, "quick.test": {latency: time.Millisecond}, "localhost": {latency: time.Second},
		}
		var start []string
		for name, g := range gauges {
			pages := routes{"/": links(numbered("/%d", 300)...), "*": g.serve}
			if start = append(start, "http://"+name+"/"); name == "localhost" {
				w.hostAt(name, "127.0.0.1", pages)
			} else {
				w.host(name, pages)
			}
		}
		w.options.Hosts = map[string]runner.HostOptions{"q*": {PerHost: 9, Delay: runner.Zero}, "quick.test": {PerHost: 3}}
		w.crawl(follower(start...))
		for name, want := range map[string]int{"a.test": 2, "quick.test": 3, "localhost": 8} {
			if gauges[name].peak != want {
				w.Errorf("%s had %d requests at once, want %d", name, gauges[name].peak, want)
			}
		}
		w.wantBetween("gap", w.leastGap("a.test"), 250*time.Millisecond, 255*time.Millisecond)
	})
}

func TestTotalConcurrency(t *testing.T) {
	scenario(t, func(w *world) {
		g, spider := &gauge{latency: time.Second}, follower(numbered("http://h%d.test/", 100)...)
		for _, name := range numbered("h%d.test", 100) {
			w.host(name, routes{"/": g.serve})
		}
		if w.crawl(spider); g.peak != 64 {
			w.Errorf("%d requests at once", g.peak)
		}
	})
}

func TestRobots(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/robots.txt": to("/rules"), "/rules": html("\uFEFFUser-agent: dogged # caf\xE9\nDisallow: /no\nCrawl-delay: 7"),
			"/": links("/no", "/yes", "/too"), "*": html(""),
		})
		w.options.MaxPages = 2
		w.site("http://a.test/")
		w.options.MaxPages = 0
		w.site("http://a.test/")
		w.wantWire("", "a.test/rules", "a.test/", "a.test/yes", "a.test/too")
		w.wantEnd("a.test/no", "dropped 0", "robots.txt")
		hits := w.seen("")
		w.wantBetween("Crawl-delay", hits[2].at-hits[1].at, 7*time.Second, 8*time.Second)
		w.wantBetween("Crawl-delay across a restart", hits[3].at-hits[2].at, 7*time.Second, 8*time.Second)
		if agent := hits[1].header.Get("User-Agent"); agent[:7] != "dogged/" {
			w.Errorf("user agent %q", agent)
		}
	})
}

func TestRobotsThatFailsKeepsTheQueue(t *testing.T) {
	scenario(t, func(w *world) {
		robots := answer(503)
		w.host("a.test", routes{"/robots.txt": func(w http.ResponseWriter, r *http.Request) { robots(w, r) }, "/": html("")})
		if report := w.site("http://a.test/"); report.Ending != runner.Waiting || len(report.Paused) != 1 {
			w.Errorf("%q, paused %v", report.Ending, report.Paused)
		}
		w.wantBetween("patience", time.Since(w.began), 10*time.Minute, 10*time.Minute+time.Second)
		w.wantEnd("a.test/", "pending 0", "")
		w.wantWire("")
		robots = http.NotFound
		w.site("http://a.test/")
		w.wantPages("a.test/")
	})
}

func TestRetryAfterPausesOnlyItsHost(t *testing.T) {
	const second, slack = time.Second, 20 * time.Millisecond
	date := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
	for name, c := range map[string]struct {
		refusal     func() http.HandlerFunc
		least, most time.Duration
	}{
		"seconds": {func() http.HandlerFunc { return answer(429, "Retry-After", "2") }, 2 * second, 2 * second},
		"503":     {func() http.HandlerFunc { return answer(503, "Retry-After", "9") }, 9 * second, 9 * second},
		"date":    {func() http.HandlerFunc { return answer(429, "Retry-After", date(30*second)) }, 29 * second, 30 * second},
		"date by another clock": {func() http.HandlerFunc {
			return answer(429, "Date", date(-time.Hour), "Retry-After", date(-time.Hour+5*second))
		}, 5 * second, 5 * second},
		"past date": {func() http.HandlerFunc { return answer(429, "Retry-After", date(-time.Hour)) }, second, second * 5 / 4},
		"junk":      {func() http.HandlerFunc { return answer(429, "Retry-After", "-Inf") }, second, second * 5 / 4},
		"absent":    {func() http.HandlerFunc { return answer(429) }, second, second * 5 / 4},
	} {
		scenario(t, func(w *world) {
			w.host("short.test", routes{"/": to("http://a.test/1")})
			w.host("a.test", routes{"/1": inTurn(c.refusal(), html(""))})
			w.host("b.test", routes{"/": links("/1"), "/1": html("")})
			w.options.Concurrency = 1
			w.crawl(follower("http://short.test/", "http://b.test/"))
			hits := w.seen("a.test")
			w.wantBetween(name, hits[1].at-hits[0].at, c.least, c.most+slack)
			w.wantBetween("the other host", w.seen("b.test/1")[0].at, 0, 500*time.Millisecond+slack)
			w.wantEnd("short.test/", "done 1", "")
		})
	}
}

func TestAPauseLongerThanPatienceOutlivesTheRun(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": inTurn(answer(429, "Retry-After", "3600"), html(""))})
		for range 2 {
			if report := w.site("http://a.test/"); report.Ending != runner.Waiting || time.Since(w.began) > time.Second {
				w.Errorf("%q after %v", report.Ending, time.Since(w.began))
			}
		}
		time.Sleep(55 * time.Minute)
		w.site("http://a.test/")
		hits := w.seen("")
		w.wantBetween("pause", hits[1].at-hits[0].at, time.Hour, time.Hour+time.Second)
		w.wantPages("a.test/")
	})
}

// limiter accepts so many requests a window, and then refuses all for a penalty.
type limiter struct {
	rate            int
	window, penalty time.Duration

	mu             sync.Mutex
	start, blocked time.Time
	n, pauses      int
}

func (l *limiter) serve(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.blocked) >= l.penalty {
		if time.Since(l.start) >= l.window {
			l.start, l.n = time.Now(), 0
		}
		if l.n++; l.n <= l.rate {
			return
		}
		l.blocked = time.Now()
		l.pauses++
	}
	answer(429, "Retry-After", strconv.Itoa(int(l.penalty.Seconds())))(w, r)
}

func TestThePaceIsLearned(t *testing.T) {
	for _, c := range []struct {
		limiter       *limiter
		pages, pauses int
		within        time.Duration
	}{
		{&limiter{rate: 10, window: time.Second, penalty: 2 * time.Second}, 150, 1, 22 * time.Second},
		{&limiter{rate: 50, window: time.Second, penalty: 2 * time.Second}, 1000, 1, 28 * time.Second},
		{&limiter{rate: 60, window: time.Minute, penalty: time.Minute}, 300, 2, 7 * time.Minute},
	} {
		scenario(t, func(w *world) {
			w.host("a.test", routes{"/": links(numbered("/%d", c.pages)...), "*": c.limiter.serve})
			w.options = runner.Options{Delay: runner.Zero, PerHost: 8}
			if report := w.crawl(follower("http://a.test/")); report.Requests.Done != int64(c.pages+1) || c.limiter.pauses > c.pauses {
				w.Errorf("at rate %d: %d pauses, %+v", c.limiter.rate, c.limiter.pauses, report.Requests)
			}
			w.wantBetween("time", time.Since(w.began), 0, c.within)
		})
	}
}

func TestThePaceRecoversFromAChanceRefusal(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": inTurn(answer(429), links(numbered("/%d", 500)...)), "*": html("")})
		w.options.Delay = runner.Zero
		w.site("http://a.test/")
		hits := w.seen("")
		w.wantBetween("the first gap", hits[3].at-hits[2].at, 200*time.Millisecond, 300*time.Millisecond)
		w.wantBetween("the last gap", hits[501].at-hits[500].at, 0, 15*time.Millisecond)
	})
}

func TestARequestThatAloneIsRefusedFails(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links("/x", "/y", "/1", "/2"), "/x": answer(429), "/y": answer(429), "*": html("")})
		w.site("http://a.test/")
		w.wantEnd("a.test/x", "failed rate_limited 1", "refused 10 times")
		w.wantEnd("a.test/y", "failed rate_limited 1", "refused 10 times")
	})
}

func TestAHostThatRefusesAllFailsNone(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links("/1", "/2"), "*": answer(429, "Retry-After", "1")})
		if report := w.site("http://a.test/"); report.Ending != runner.Waiting || report.Requests.Pending != 2 {
			w.Errorf("%q: %+v", report.Ending, report.Requests)
		}
	})
}

func TestAnOutageDoesNotBurnTheQueue(t *testing.T) {
	for name, during := range map[string]http.HandlerFunc{"refused": nil, "reset": hangUp, "silent": stall} {
		scenario(t, func(w *world) {
			pages := routes{"/": links(numbered("/%d", 30)...), "*": html("")}
			down := w.hostAt("a.test", "203.0.113.1", pages)
			go func() {
				time.Sleep(2100 * time.Millisecond)
				if down(); during != nil {
					down = w.hostAt("a.test", "203.0.113.1", routes{"*": during, "/robots.txt": during})
				}
				time.Sleep(8 * time.Minute)
				down()
				w.hostAt("a.test", "203.0.113.1", pages)
			}()
			if report := w.site("http://a.test/"); report.Requests.Done != 31 || len(w.seen("")) > 60 {
				w.Errorf("%s: %d requests, %+v", name, len(w.seen("")), report.Requests)
			}
		})
	}
}

func TestManyBadPagesAreNoOutage(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links(numbered("/%d", 30)...), "*": hangUp})
		if report := w.site("http://a.test/"); report.Requests.Failed != 30 {
			w.Errorf("%+v", report.Requests)
		}
	})
}

func TestNotBefore(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"*": html("")})
		spider := follower("http://a.test/")
		spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
			_ = p.Enqueue(dogged.Request{URL: "/tomorrow", NotBefore: w.began.Add(24 * time.Hour)})
			return p.Enqueue(dogged.Request{URL: "/soon", NotBefore: w.began.Add(time.Minute)})
		}
		if report := w.crawl(spider); report.Ending != runner.Waiting || !slices.Equal([]int64{report.Requests.Done, report.Requests.Pending}, []int64{2, 1}) {
			w.Errorf("%q: %+v", report.Ending, report.Requests)
		}
		w.wantBetween("start", w.seen("a.test/soon")[0].at, time.Minute, time.Minute+time.Second)
	})
}
