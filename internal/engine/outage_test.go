package engine_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

// inMaintenance makes every page of a site answer with status between two times. Its robots.txt is served all along.
func (w *world) inMaintenance(status int, from, until time.Duration, pages routes) routes {
	site := routes{"/robots.txt": html("User-agent: *\nAllow: /")}
	for path, page := range pages {
		site[path] = func(out http.ResponseWriter, r *http.Request) {
			if now := time.Since(w.net.Began); now >= from && now < until {
				out.WriteHeader(status)
			} else {
				page(out, r)
			}
		}
	}
	return site
}

func TestMaintenanceLosesNoPage(t *testing.T) {
	const midway = 2100 * time.Millisecond
	root, seeds := []string{"http://a.test/"}, append(numbered("http://a.test/%d", 24), "http://a.test/")
	for name, c := range map[string]struct {
		status, retries int
		from, until     time.Duration
		start           []string
		maxRequests     int
	}{
		"503 midway":           {503, 0, midway, time.Minute, root, 50},
		"500 midway":           {500, 0, midway, time.Minute, root, 50},
		"504 with no retries":  {504, options.Zero, midway, time.Minute, root, 50},
		"at the last page":     {502, 0, 6200 * time.Millisecond, time.Minute, root, 50},
		"at the start URL":     {503, 0, 0, time.Minute, root, 40},
		"503 at every seed":    {503, 0, 0, time.Minute, seeds, 50},
		"500 at every seed":    {500, 0, 0, time.Minute, seeds, 115},
		"longer than patience": {503, 0, midway, 3 * time.Minute, root, 80},
	} {
		scenarioAt(t, t.TempDir(), func(w *world) {
			w.host("a.test", w.inMaintenance(c.status, c.from, c.until, routes{"/": links(numbered("/%d", 24)...), "*": html("")}))
			w.options.Retries, w.options.Patience = c.retries, 80*time.Second
			report := w.crawl(followAllSpider(c.start...))
			for i := 0; i < 2 && report.Ending == run.Waiting; i++ {
				report = w.crawl(followAllSpider(c.start...))
			}
			if n := len(w.hits("")); report.Requests.Done != 25 || n > c.maxRequests || time.Since(w.net.Began) < c.until {
				w.Errorf("%s: %d requests in %v, %+v", name, n, time.Since(w.net.Began), report.Requests)
			}
		})
	}
}

func TestAFrontPageFromACacheHidesNoOutage(t *testing.T) {
	scenarioAt(t, t.TempDir(), func(w *world) {
		site := w.inMaintenance(503, 0, time.Minute, routes{"*": html("")})
		site["/"] = links(numbered("/%d", 24)...)
		w.host("a.test", site)
		if report := w.crawlSite("http://a.test/"); report.Requests.Done != 25 {
			w.Errorf("%+v", report.Requests)
		}
	})
}

func TestBadPagesOfAHealthySiteStillFail(t *testing.T) {
	for _, status := range []int{500, 503} {
		scenario(t, func(w *world) {
			site, bad := routes{"*": html("")}, numbered("/bad%d", 8)
			for _, path := range bad {
				site[path] = respond(status)
			}
			site["/"] = links(append(append(bad[:4:4], numbered("/%d", 10)...), append(bad[4:], "http://b.test/")...)...)
			w.host("a.test", site)
			w.host("b.test", routes{"/": respond(status)})
			// The second run has only bad pages left, and has seen no good one itself.
			w.options.MaxPages = 11
			w.crawl(followAllSpider("http://a.test/"))
			w.options.MaxPages = 0
			if report := w.crawl(followAllSpider("http://a.test/")); report.Requests.Failed != 9 || report.Requests.Done != 11 {
				w.Errorf("%d: %+v", status, report.Requests)
			}
			w.wantRequestState("a.test/bad7", "failed http 4", "")
			w.wantBetween("time", time.Since(w.net.Began), 0, time.Minute)
		})
	}
}

func TestBadSeedsAtTheHeadOfTheQueueHoldUpNoOthers(t *testing.T) {
	scenario(t, func(w *world) {
		site := routes{"*": html("")}
		for _, path := range numbered("/%d", 12) {
			site[path] = respond(http.StatusServiceUnavailable)
		}
		w.host("a.test", site)
		w.options.Patience = 20 * time.Second
		report := w.crawl(followAllSpider(numbered("http://a.test/%d", 60)...))
		if report.Requests.Failed != 12 || report.Requests.Done != 48 {
			w.Errorf("%+v", report.Requests)
		}
	})
}

func TestACrawlOfPostsIsNotProbedByGet(t *testing.T) {
	scenario(t, func(w *world) {
		site := w.inMaintenance(503, 9100*time.Millisecond, time.Minute, routes{
			"/order7": respond(500),
			"*": func(_ http.ResponseWriter, r *http.Request) {
				if r.Method != http.MethodPost {
					w.Errorf("%s %s", r.Method, r.URL)
				}
			},
		})
		w.host("a.test", site)
		w.host("b.test", routes{"/": html("")})
		spider := followAllSpider("http://b.test/")
		spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
			for _, url := range numbered("http://a.test/order%d", 60) {
				if p.URL == "http://b.test/" {
					w.must(p.Enqueue(dogged.Request{URL: url, Method: http.MethodPost}))
				}
			}
			return nil
		}
		if report := w.crawl(spider); report.Requests.Done != 60 || report.Requests.Failed != 1 {
			w.Errorf("%+v", report.Requests)
		}
	})
}

func TestNothingIsFetchedIfRobotsRedirectsToAHostThatCannotBeReached(t *testing.T) {
	for _, to := range []string{"https://b.test:80/robots.txt", "http://nowhere.test/robots.txt"} {
		scenario(t, func(w *world) {
			w.host("a.test", routes{"/robots.txt": redirectTo(to), "/": html("")})
			w.host("b.test", routes{"*": html("")}) // it does not speak TLS
			w.crawlSite("http://a.test/")
			w.wantRequests("a.test")
			if r := w.request("a.test/"); r.State != crawl.Failed {
				w.Errorf("%s: %s", r.State, r.Reason)
			}
		})
	}
}

func (w *world) unpauseHost(name string) (lifted []crawl.Host) {
	c := w.open()
	defer c.Close()
	err := c.Unpause(func(host string) bool { return host == name }, func(h crawl.Host) { lifted = append(lifted, h) })
	if err != nil {
		w.Error(err)
	}
	if err := c.ReleaseDeferred(); err != nil {
		w.Error(err)
	}
	return lifted
}

func TestUnpauseLiftsOnlyTheHostsThatItIsGiven(t *testing.T) {
	scenario(t, func(w *world) {
		for _, name := range []string{"a.test", "b.test"} {
			w.host(name, routes{"/": inSequence(respond(429, "Retry-After", "31536000"), html(""))})
		}
		spider := followAllSpider("http://a.test/", "http://b.test/")
		w.crawl(spider)
		if lifted := w.unpauseHost("a.test:80"); len(lifted) != 1 {
			w.Errorf("lifted %+v", lifted)
		}
		if report := w.crawl(spider); len(report.Paused) != 1 || report.Paused[0].Host != "b.test:80" {
			w.Errorf("paused %v", report.Paused)
		}
		w.wantPages("a.test/")
	})
}

func TestARunningCrawlObeysAnUnpause(t *testing.T) {
	const slowed = 5 * time.Second
	for name, site := range map[string]func() routes{
		"a pause": func() routes { return routes{"/0": inSequence(respond(429, "Retry-After", "31536000"), html(""))} },
		"a Crawl-delay": func() routes {
			return routes{"/robots.txt": inSequence(html("User-agent: *\nCrawl-delay: 31536000"), html(""))}
		},
	} {
		scenario(t, func(w *world) {
			pages := site()
			pages["*"] = html("")
			w.host("a.test", pages)
			w.host("b.test", routes{"/": func(http.ResponseWriter, *http.Request) {
				time.Sleep(slowed)
				w.unpauseHost("a.test:80")
			}})
			w.options.Delay = options.Zero
			report := w.crawl(followAllSpider(append(numbered("http://a.test/%d", 20), "http://b.test/")...))
			if report.Requests.Done != 21 {
				w.Errorf("%s: %+v", name, report.Requests)
			}
			w.wantBetween(name, time.Since(w.net.Began), slowed, slowed+time.Second)
		})
	}
}

func TestARunDoesNotWriteBackThePaceThatAnUnpauseForgot(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": inSequence(respond(429, "Retry-After", "1"), func(http.ResponseWriter, *http.Request) {
			w.unpauseHost("a.test:80")
		})})
		w.options.Delay = options.Zero
		w.crawlSite("http://a.test/")
		if lifted := w.unpauseHost("a.test:80"); len(lifted) > 0 {
			w.Errorf("still held back: %+v", lifted)
		}
	})
}

func TestUnpauseHasRobotsReadAgainAndKeepsItsCrawlDelay(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/robots.txt": html("User-agent: *\nCrawl-delay: 86000"), "/": html("")})
		w.crawlSite("http://a.test/")
		w.unpauseHost("a.test:80")
		if report := w.crawlSite("http://a.test/"); report.Ending != run.Waiting || len(w.hits("a.test/robots.txt")) != 2 {
			w.Errorf("%q after %d requests for robots.txt", report.Ending, len(w.hits("a.test/robots.txt")))
		}
		w.wantRequests("")
	})
}

func TestUnpauseReleasesARequestThatWaitsForAnotherHost(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenario(t, func(w *world) {
		site := (&loginSite{}).routes(nil)
		site["/login"] = inSequence(respond(429, "Retry-After", "31536000"), site["/login"])
		w.host("a.test", site)
		w.host("b.test", routes{"/": html("")})
		w.crawl(loginSpider("http://b.test/"))
		if r := w.request("b.test/"); time.Until(r.NotBefore) < 360*24*time.Hour {
			w.Fatalf("it is held back until %v", r.NotBefore)
		}
		w.unpauseHost("a.test:80")
		w.crawl(loginSpider("http://b.test/"))
		w.wantPages("b.test/")
	})
}

func TestAFleetObeysAnUnpause(t *testing.T) {
	scenarioAt(t, pgtest.Store(t), func(w *world) {
		hosts := numbered("h%d.test", 4)
		for _, host := range hosts {
			w.host(host, routes{"/": inSequence(respond(429, "Retry-After", "31536000"), html(""))})
		}
		w.host("busy.test", routes{"/": func(http.ResponseWriter, *http.Request) {
			time.Sleep(2 * time.Second)
			for _, host := range hosts {
				w.unpauseHost(host + ":80")
			}
		}})
		spider := followAllSpider(append(numbered("http://h%d.test/", 4), "http://busy.test/")...)
		w.fleet(spider, workerSchedule{}, workerSchedule{})
		for _, host := range hosts {
			w.wantRequestState(host+"/", "done 1", "")
		}
	})
}
