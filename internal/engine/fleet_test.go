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

// shift is when a worker joins, and how long it stays. Zero is to the end.
type shift struct{ from, lasts time.Duration }

// fleet runs a worker for each shift, and returns which of them fetched from which hosts.
func (w *world) fleet(spider *dogged.Spider, shifts ...shift) map[string][]string {
	w.Helper()
	compiled := w.compile(spider)
	var workers sync.WaitGroup
	for i, s := range shifts {
		workers.Go(func() {
			time.Sleep(s.from)
			ctx, stop := context.WithCancel(w.Context())
			defer stop()
			if s.lasts > 0 {
				time.AfterFunc(s.lasts, stop)
			}
			worker := map[string]string{"X-Worker": fmt.Sprint(i)}
			options := options.Options{Store: w.store, Name: "test", Headers: worker}.Merge(w.options)
			report, err := run.Run(ctx, compiled, options, run.Hooks{Network: w.net})
			if err != nil || s.lasts == 0 && report.Ending == run.Waiting {
				w.Errorf("worker %d: %+v, %v", i, report, err)
			}
		})
	}
	workers.Wait()
	askers := map[string][]string{}
	for _, h := range w.seen("") {
		host, _, _ := strings.Cut(h.URL, "/")
		askers[host] = slices.Compact(append(askers[host], h.Header.Get("X-Worker")))
	}
	return askers
}

func TestPaceAndPausesHoldAsHostsChangeHands(t *testing.T) {
	scenarioAt(t, pgtest.Store(t), func(w *world) {
		const delay, pause = 300 * time.Millisecond, 4 * time.Second
		hosts := numbered("h%d.test", 4)
		for _, host := range hosts {
			slow := func(http.ResponseWriter, *http.Request) { time.Sleep(200 * time.Millisecond) }
			w.host(host, routes{
				"/": links(numbered("/%d", 12)...), "/5": inTurn(respond(429, "Retry-After", "4"), slow), "*": slow,
			})
		}
		w.options = options.Options{Delay: delay}
		askers := w.fleet(follower(numbered("http://h%d.test/", 4)...),
			shift{0, 3 * time.Second}, shift{time.Second, 3 * time.Second}, shift{2 * time.Second, 0})
		for _, host := range hosts {
			hits := w.seen(host)
			if len(hits) != 14 || len(askers[host]) < 2 {
				w.Errorf("%s had %d requests from workers %q", host, len(hits), askers[host])
			}
			for i, h := range hits[1:] {
				least := delay
				if i == 6 { // it follows the 429
					least = pause
				}
				w.wantBetween("gap before "+h.URL, h.At-hits[i].At, least, time.Minute)
			}
		}
	})
}

func TestWorkersShareCookiesAndAWidenedScope(t *testing.T) {
	scenarioAt(t, pgtest.Store(t), func(w *world) {
		late := func(then http.HandlerFunc) http.HandlerFunc {
			return func(out http.ResponseWriter, r *http.Request) {
				time.Sleep(2 * time.Second)
				out.Header().Set("Set-Cookie", "from="+r.URL.Path+"; Path=/; Domain=shop.test")
				then(out, r)
			}
		}
		w.host("a.shop.test", routes{"/": late(to("http://new.test/")), "*": html("")})
		w.host("new.test", routes{"*": html("")})
		others := numbered("b%d.shop.test", 4)
		for _, host := range others {
			w.host(host, routes{"/": links(numbered("/%d", 20)...), "/19": links("http://new.test/" + host), "*": html("")})
		}
		spider := follower(append(numbered("http://b%d.shop.test/", 4), "http://a.shop.test/")...)
		spider.Scope = dogged.Scope{}
		askers, shared := w.fleet(spider, shift{}, shift{from: time.Second}), 0
		for _, host := range others {
			last := w.seen(host + "/19")[0].Header
			if last.Get("X-Worker") != askers["a.shop.test"][0] {
				shared++
			}
			if last.Get("Cookie") != "from=/" || len(w.seen("new.test/"+host)) != 1 {
				w.Errorf("%s: the cookie is %q, and %d requests followed the wider scope",
					host, last.Get("Cookie"), len(w.seen("new.test/"+host)))
			}
		}
		if shared == 0 {
			w.Errorf("one worker had all the hosts: %q", askers)
		}
	})
}

func TestAFleetStopsAtExactlyItsPageLimit(t *testing.T) {
	scenarioAt(t, pgtest.Store(t), func(w *world) {
		for _, host := range numbered("h%d.test", 6) {
			w.host(host, routes{"/": links(numbered("/%d", 20)...), "*": html("")})
		}
		w.options = options.Options{MaxPages: 50}
		w.fleet(follower(numbered("http://h%d.test/", 6)...), shift{}, shift{}, shift{})
		if len(w.seen("")) != 50 {
			w.Errorf("%d pages", len(w.seen("")))
		}
	})
}

func TestOddPagesGiveTheSameResultsOnBothStores(t *testing.T) {
	var results []string
	long := fmt.Sprintf("/%x", noise(1)[:4080])
	scenario(t, func(w *world) {
		odd := func(out http.ResponseWriter, r *http.Request) {
			out.Header().Set("Set-Cookie", "c=\xff")
			html("<p title='\x00\xff'>a\x00b\xc3(")(out, r)
		}
		w.host("a.test", routes{"/": links(long, "/\x00\xff?\xfe", "/fails"), "*": odd})
		spider := follower("http://a.test/")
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
