package engine_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

func TestRetryAfterPausesOnlyItsHost(t *testing.T) {
	const second, slack = time.Second, 20 * time.Millisecond
	date := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
	for name, c := range map[string]struct {
		rateLimit          func() http.HandlerFunc
		minPause, maxPause time.Duration
	}{
		"seconds": {func() http.HandlerFunc { return respond(429, "Retry-After", "2") }, 2 * second, 2 * second},
		"503":     {func() http.HandlerFunc { return respond(503, "Retry-After", "9") }, 9 * second, 9 * second},
		"date":    {func() http.HandlerFunc { return respond(429, "Retry-After", date(30*second)) }, 29 * second, 30 * second},
		"date by another clock": {func() http.HandlerFunc {
			return respond(429, "Date", date(-time.Hour), "Retry-After", date(-time.Hour+5*second))
		}, 5 * second, 5 * second},
		"past date": {func() http.HandlerFunc { return respond(429, "Retry-After", date(-time.Hour)) }, second, second * 5 / 4},
		"junk":      {func() http.HandlerFunc { return respond(429, "Retry-After", "-Inf") }, second, second * 5 / 4},
		"absent":    {func() http.HandlerFunc { return respond(429) }, second, second * 5 / 4},
	} {
		scenario(t, func(w *world) {
			w.host("short.test", routes{"/": redirectTo("http://a.test/1")})
			w.host("a.test", routes{"/1": inSequence(c.rateLimit(), html(""))})
			w.host("b.test", routes{"/": links("/1"), "/1": html("")})
			w.options.Concurrency = 1
			w.crawl(followAllSpider("http://short.test/", "http://b.test/"))
			hits := w.hits("a.test")
			w.wantBetween(name, hits[1].At-hits[0].At, c.minPause, c.maxPause+slack)
			w.wantBetween("the other host", w.hits("b.test/1")[0].At, 0, 500*time.Millisecond+slack)
			w.wantRequestState("short.test/", "done 1", "")
		})
	}
}

func TestAPauseLongerThanPatienceOutlivesTheRun(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": inSequence(respond(429, "Retry-After", "3600"), html(""))})
		for range 2 {
			if report := w.crawlSite("http://a.test/"); report.Ending != run.Waiting || time.Since(w.net.Began) > time.Second {
				w.Errorf("%q after %v", report.Ending, time.Since(w.net.Began))
			}
		}
		time.Sleep(55 * time.Minute)
		w.crawlSite("http://a.test/")
		hits := w.hits("")
		w.wantBetween("pause", hits[1].At-hits[0].At, time.Hour, time.Hour+time.Second)
		w.wantPages("a.test/")
	})
}

func TestThePaceAdaptsToARateLimit(t *testing.T) {
	for _, c := range []struct {
		rate            int
		window, penalty time.Duration
		pages, pauses   int
		within          time.Duration
	}{
		{10, time.Second, 2 * time.Second, 150, 2, 22 * time.Second}, // the first pages are not limited, so the rate looks higher
		{50, time.Second, 2 * time.Second, 1000, 1, 24 * time.Second},
		{60, time.Minute, time.Minute, 300, 2, 7 * time.Minute},
	} {
		scenario(t, func(w *world) {
			limit := &testnet.Limiter{Rate: c.rate, Window: c.window, Penalty: c.penalty}
			w.host("a.test", routes{"/": links(numbered("/%d", c.pages)...), "*": limit.ServeHTTP})
			w.options = options.Options{Delay: options.Zero, PerHost: 8}
			report := w.crawl(followAllSpider("http://a.test/"))
			if report.Requests.Done != int64(c.pages+1) || limit.Penalties > c.pauses {
				w.Errorf("at rate %d: %d pauses, %+v", c.rate, limit.Penalties, report.Requests)
			}
			w.wantBetween("time", time.Since(w.net.Began), 0, c.within)
		})
	}
}

func TestThePaceRecoversAfterASingleRateLimit(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": inSequence(respond(429), links(numbered("/%d", 500)...)), "*": html("")})
		w.options.Delay = options.Zero
		w.crawlSite("http://a.test/")
		hits := w.hits("")
		w.wantBetween("the first gap", hits[3].At-hits[2].At, 200*time.Millisecond, 300*time.Millisecond)
		w.wantBetween("the last gap", hits[501].At-hits[500].At, 0, 15*time.Millisecond)
	})
}

func TestARequestFailsIfOnlyItIsRateLimited(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links("/x", "/y", "/1", "/2"), "/x": respond(429), "/y": respond(429), "*": html("")})
		w.crawlSite("http://a.test/")
		w.wantRequestState("a.test/x", "failed rate_limited 1", "refused 10 times")
		w.wantRequestState("a.test/y", "failed rate_limited 1", "refused 10 times")
	})
}

func TestNoRequestFailsIfTheWholeHostIsRateLimited(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links("/1", "/2"), "*": respond(429, "Retry-After", "1")})
		if report := w.crawlSite("http://a.test/"); report.Ending != run.Waiting || report.Requests.Pending != 2 {
			w.Errorf("%q: %+v", report.Ending, report.Requests)
		}
	})
}

func TestAnOutageFailsNoRequests(t *testing.T) {
	for name, during := range map[string]http.HandlerFunc{
		"refused": nil, "reset": hangUp, "silent": stall, "gateway": respond(502),
	} {
		scenario(t, func(w *world) {
			pages := routes{"/": links(numbered("/%d", 30)...), "*": html("")}
			down := w.net.HostAt("a.test", "203.0.113.1", pages)
			go func() {
				time.Sleep(2100 * time.Millisecond)
				down()
				if during != nil {
					down = w.net.HostAt("a.test", "203.0.113.1", routes{"*": during, "/robots.txt": during})
				}
				time.Sleep(8 * time.Minute)
				down()
				w.net.HostAt("a.test", "203.0.113.1", pages)
			}()
			if report := w.crawlSite("http://a.test/"); report.Requests.Done != 31 || len(w.hits("")) > 60 {
				w.Errorf("%s: %d requests, %+v", name, len(w.hits("")), report.Requests)
			}
		})
	}
}

func TestManyBadPagesAreNotTakenForAnOutage(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links(numbered("/%d", 30)...), "*": hangUp})
		if report := w.crawlSite("http://a.test/"); report.Requests.Failed != 30 {
			w.Errorf("%+v", report.Requests)
		}
	})
}

func TestOneRequestThatCannotBeSentBlocksNoHost(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links("https://a.test:80/wrong", "/refused", "/1", "/2"), "*": html("")})
		spider := followAllSpider("http://a.test/")
		spider.Middleware = append(spider.Middleware, intercept("/refused", func() (*http.Response, error) {
			return nil, errors.New("not that one")
		}))
		if report := w.crawl(spider); report.Requests.Done != 3 || report.Requests.Failed != 2 {
			w.Errorf("%+v", report.Requests)
		}
	})
}
