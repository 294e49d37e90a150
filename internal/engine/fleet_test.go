package engine_test

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

// workerSchedule says when a worker joins, and how long after that it is stopped. A zero stopAfter lets it run to the end.
type workerSchedule struct{ joinAfter, stopAfter time.Duration }

// fleet runs a worker for each schedule. It returns, for each host, the numbers of the workers that fetched from it, in order.
func (w *world) fleet(spider *dogged.Spider, schedules ...workerSchedule) map[string][]string {
	w.Helper()
	compiled := w.compile(spider)
	var workers sync.WaitGroup
	for i, s := range schedules {
		workers.Go(func() {
			time.Sleep(s.joinAfter)
			ctx, stop := context.WithCancel(w.Context())
			defer stop()
			if s.stopAfter > 0 {
				time.AfterFunc(s.stopAfter, stop)
			}
			worker := map[string]string{"X-Worker": fmt.Sprint(i)}
			options := options.Options{Store: w.store, Name: "test", Headers: worker}.Merge(w.options)
			report, err := run.Run(ctx, compiled, options, run.Hooks{Network: w.net})
			if err != nil || s.stopAfter == 0 && report.Ending == run.Waiting {
				w.Errorf("worker %d: %+v, %v", i, report, err)
			}
		})
	}
	workers.Wait()
	workersByHost := map[string][]string{}
	for _, h := range w.hits("") {
		host, _, _ := strings.Cut(h.URL, "/")
		workersByHost[host] = slices.Compact(append(workersByHost[host], h.Header.Get("X-Worker")))
	}
	return workersByHost
}

func TestDelaysAndPausesHoldWhenHostsMoveBetweenWorkers(t *testing.T) {
	scenarioAt(t, pgtest.Store(t), func(w *world) {
		const delay, pause = 300 * time.Millisecond, 4 * time.Second
		hosts := numbered("h%d.test", 4)
		for _, host := range hosts {
			slow := func(http.ResponseWriter, *http.Request) { time.Sleep(200 * time.Millisecond) }
			w.host(host, routes{
				"/": links(numbered("/%d", 12)...), "/5": inSequence(respond(429, "Retry-After", "4"), slow), "*": slow,
			})
		}
		w.options = options.Options{Delay: delay}
		workersByHost := w.fleet(followAllSpider(numbered("http://h%d.test/", 4)...),
			workerSchedule{0, 3 * time.Second}, workerSchedule{time.Second, 3 * time.Second}, workerSchedule{2 * time.Second, 0})
		for _, host := range hosts {
			hits := w.hits(host)
			if len(hits) != 14 || len(workersByHost[host]) < 2 {
				w.Errorf("%s had %d requests from workers %q", host, len(hits), workersByHost[host])
			}
			for i, h := range hits[1:] {
				minGap := delay
				if i == 6 { // the request after the 429
					minGap = pause
				}
				w.wantBetween("gap before "+h.URL, h.At-hits[i].At, minGap, time.Minute)
			}
		}
	})
}

func TestWorkersShareCookiesAndScopeAdditions(t *testing.T) {
	scenarioAt(t, pgtest.Store(t), func(w *world) {
		late := func(then http.HandlerFunc) http.HandlerFunc {
			return func(out http.ResponseWriter, r *http.Request) {
				time.Sleep(2 * time.Second)
				out.Header().Set("Set-Cookie", "from="+r.URL.Path+"; Path=/; Domain=shop.test")
				then(out, r)
			}
		}
		w.host("a.shop.test", routes{"/": late(redirectTo("http://new.test/")), "*": html("")})
		w.host("new.test", routes{"*": html("")})
		others := numbered("b%d.shop.test", 4)
		for _, host := range others {
			w.host(host, routes{"/": links(numbered("/%d", 20)...), "/19": links("http://new.test/" + host), "*": html("")})
		}
		spider := followAllSpider(append(numbered("http://b%d.shop.test/", 4), "http://a.shop.test/")...)
		spider.Scope = dogged.Scope{}
		workersByHost, shared := w.fleet(spider, workerSchedule{}, workerSchedule{joinAfter: time.Second}), 0
		for _, host := range others {
			last := w.hits(host + "/19")[0].Header
			if last.Get("X-Worker") != workersByHost["a.shop.test"][0] {
				shared++
			}
			if last.Get("Cookie") != "from=/" || len(w.hits("new.test/"+host)) != 1 {
				w.Errorf("%s: the cookie is %q, and %d requests followed the wider scope",
					host, last.Get("Cookie"), len(w.hits("new.test/"+host)))
			}
		}
		if shared == 0 {
			w.Errorf("one worker had all the hosts: %q", workersByHost)
		}
	})
}

func TestAFleetStopsAtExactlyItsPageLimit(t *testing.T) {
	scenarioAt(t, pgtest.Store(t), func(w *world) {
		for _, host := range numbered("h%d.test", 6) {
			w.host(host, routes{"/": links(numbered("/%d", 20)...), "*": html("")})
		}
		w.options = options.Options{MaxPages: 50}
		w.fleet(followAllSpider(numbered("http://h%d.test/", 6)...), workerSchedule{}, workerSchedule{}, workerSchedule{})
		if len(w.hits("")) != 50 {
			w.Errorf("%d pages", len(w.hits("")))
		}
	})
}

func TestOddPagesGiveTheSameResultsOnBothStores(t *testing.T) {
	var results []string
	long := fmt.Sprintf("/%x", randomBytes(1)[:4080])
	scenario(t, func(w *world) {
		odd := func(out http.ResponseWriter, r *http.Request) {
			out.Header().Set("Set-Cookie", "c=\xff")
			html("<p title='\x00\xff'>a\x00b\xc3(")(out, r)
		}
		w.host("a.test", routes{"/": links(long, "/\x00\xff?\xfe", "/fails"), "*": odd})
		spider := followAllSpider("http://a.test/")
		spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
			p.Follow("a", "start")
			if strings.HasSuffix(p.URL, "fails") {
				return fmt.Errorf("it says %s", p.Body)
			}
			return p.Emit("page", p.URL+string(p.Body), map[string]string{
				"url": p.URL, "text": p.Text("p"), "raw\x00": string(p.Body),
			})
		}
		w.options = options.Options{Cache: true, PerHost: 1}
		report := w.crawl(spider)
		c := w.open()
		defer c.Close()
		w.must(c.EachRequest(crawl.Filter{}, func(r *crawl.Request) error {
			_, err := fmt.Fprintln(&w.printed, r.URL, r.Key, r.State, r.Reason, r.Referrer)
			return err
		}))
		if report.Requests.Done != 3 || report.Requests.Failed != 1 || !strings.Contains(w.printed.String(), long) {
			w.Errorf("%+v", report.Requests)
		}
		results = append(results, regexp.MustCompile(`"_observed_at":"[^"]*"`).ReplaceAllString(w.printed.String(), ""))
	})
	if results[0] != results[len(results)-1] {
		t.Errorf("SQLite gave\n%q\nand PostgreSQL\n%q", results[0], results[1])
	}
}
