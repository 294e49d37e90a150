package engine_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// litteringSite has a session, sets a cookie with a new name on every page, and refuses a Cookie header over a limit.
type litteringSite struct{ pages, valueSize, limit, status int }

func (s litteringSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch header := r.Header.Get("Cookie"); {
	case r.URL.Path == "/robots.txt":
	case len(header) > s.limit:
		w.WriteHeader(s.status)
	case r.URL.Path == "/":
		w.Header().Set("Set-Cookie", "session=1")
		links(numbered("/%d", s.pages)...)(w, r)
	case !strings.Contains(header, "session=1"):
		w.WriteHeader(http.StatusForbidden)
	default:
		w.Header().Set("Set-Cookie", "seen"+r.URL.Path[1:]+"="+strings.Repeat("x", s.valueSize))
		html("")(w, r)
	}
}

func (w *world) wantWholeAndTidy(site litteringSite) {
	w.Helper()
	c := w.open()
	defer c.Close()
	rows, err := c.Cookies("a.test")
	w.must(err)
	if q := w.report.Requests; q.Done != int64(site.pages)+1 || q.Failed != 0 || len(rows) > 180 {
		w.Errorf("%+v: %+v, and %d rows", site, q, len(rows))
	}
}

func TestASiteThatLittersCookiesIsCrawledWhole(t *testing.T) {
	for _, site := range []litteringSite{{220, 1, 8190, 400}, {30, 500, 8190, 403}, {20, 4080, 8190, 400}, {60, 100, 4000, 400}} {
		scenarioAt(t, t.TempDir(), func(w *world) {
			w.net.Host("a.test", site)
			w.options = options.Options{MaxPages: site.pages - 5}
			w.crawl(followAllSpider("http://a.test/"))
			w.options = options.Options{}
			w.crawl(followAllSpider("http://a.test/"))
			w.wantWholeAndTidy(site)
		})
	}
}

func TestACrawlThatTheFirstReleaseLockedOutRecovers(t *testing.T) {
	scenario(t, func(w *world) {
		site := litteringSite{10, 50, 8190, 400}
		w.net.Host("a.test", site)
		w.options = options.Options{MaxPages: 1}
		w.crawl(followAllSpider("http://a.test/"))

		location, err := store.Locate(w.store)
		w.must(err)
		c, err := location.OpenForRun("test", store.Options{})
		w.must(err)
		_, err = c.Begin(&crawl.RunSpec{Now: time.Now(), Spider: "test", KeyRule: weburl.KeyRule})
		w.must(err)
		_, err = c.Commit(&crawl.Batch{Now: time.Now()})
		w.must(err)
		queue, err := c.QueueEntries("a.test:80", 1)
		w.must(err)
		result, err := c.Commit(&crawl.Batch{Now: time.Now(), Claims: []int64{queue[0].ID}})
		w.must(err)
		outcome := &crawl.Outcome{Request: result.Claimed[queue[0].ID]}
		outcome.Request.State = crawl.Pending
		for _, name := range numbered("old%d", 640) {
			time.Sleep(time.Millisecond)
			outcome.Cookies = append(outcome.Cookies, crawl.Cookie{
				Site: "a.test", Key: "a.test;;/;" + name, URL: "http://a.test/", Line: name + "=" + strings.Repeat("x", 50),
				SetAt: time.Now(),
			})
		}
		_, err = c.Commit(&crawl.Batch{Now: time.Now(), Outcomes: []*crawl.Outcome{outcome}})
		w.must(err)
		w.must(c.Close())

		w.options = options.Options{}
		w.crawl(followAllSpider("http://a.test/"))
		w.wantWholeAndTidy(site)
	})
}

func TestADeletedCookieIsGoneForEveryWorker(t *testing.T) {
	scenarioAt(t, pgtest.Store(t), func(w *world) {
		after := func(wait time.Duration, line string, then http.HandlerFunc) http.HandlerFunc {
			return func(out http.ResponseWriter, r *http.Request) {
				time.Sleep(wait)
				out.Header().Set("Set-Cookie", line+"; Domain=shop.test")
				then(out, r)
			}
		}
		w.host("a.shop.test", routes{
			"/": after(0, "a=1", links("/out")), "/out": after(3*time.Second, "a=; Max-Age=0", html("")),
		})
		for _, host := range numbered("b%d.shop.test", 4) {
			w.host(host, routes{"/": links(numbered("/%d", 20)...), "*": html("")})
		}
		w.options = options.Options{Delay: 300 * time.Millisecond}
		spider := followAllSpider(append(numbered("http://b%d.shop.test/", 4), "http://a.shop.test/")...)
		w.fleet(spider, workerSchedule{}, workerSchedule{joinAfter: time.Second})
		deleter, last := w.hits("a.shop.test/out")[0].Header.Get("X-Worker"), map[string]string{}
		peerHadIt := false
		for _, hit := range w.hits("b") {
			worker, header := hit.Header.Get("X-Worker"), hit.Header.Get("Cookie")
			last[worker], peerHadIt = header, peerHadIt || worker != deleter && header == "a=1"
		}
		if got := fmt.Sprint(last); !peerHadIt || got != "map[0: 1:]" {
			w.Errorf("the peer had the cookie: %v; the last headers are %s", peerHadIt, got)
		}
	})
}
