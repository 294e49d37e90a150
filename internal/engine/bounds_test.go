package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
)

// serveZeros sends a page of some MiB, with no Content-Length. It calls then before it ends the page.
func serveZeros(mebibytes int, zipped bool, then func(*http.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		write := w.Write
		if zipped {
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			defer packer.Close()
			write = packer.Write
		}
		zeros := make([]byte, 1<<20)
		for range mebibytes {
			if _, err := write(zeros); err != nil {
				return
			}
		}
		then(r)
	}
}

func spiderWithHandler(handler dogged.Handler, start ...string) *dogged.Spider {
	s := followAllSpider(start...)
	s.Handlers["start"] = handler
	return s
}

func emitURL(p *dogged.Page) error { return p.Emit("page", "", map[string]string{"url": p.URL}) }

func TestLargePagesTakeTurnsAndDoNotTimeOut(t *testing.T) {
	scenarioAt(t, t.TempDir(), func(w *world) {
		const size = 17
		finish := func(*http.Request) {}
		w.host("a.test", routes{"/": serveZeros(size, true, finish)})
		w.host("b.test", routes{"/": serveZeros(size, false, finish)})
		w.host("c.test", routes{"/": serveZeros(size, true, finish)})
		w.host("stalls.test", routes{"/": serveZeros(size-1, false, func(r *http.Request) { <-r.Context().Done() })})
		w.host("small.test", routes{"/": func(rw http.ResponseWriter, r *http.Request) {
			time.Sleep(time.Second)
			html("small")(rw, r)
		}})
		w.options = options.Options{MaxBody: size << 20, Retries: options.Zero}
		began := time.Now()
		var large, turns atomic.Int64
		w.crawl(spiderWithHandler(func(_ context.Context, p *dogged.Page) error {
			if len(p.Body) != size<<20 {
				w.wantBetween("the small page", time.Since(began), 0, 5*time.Second)
				return emitURL(p)
			}
			if turns.Add(1) == 1 {
				w.wantBetween("the first large page", time.Since(began), 0, 5*time.Second)
			}
			defer large.Add(-1)
			if large.Add(1) > 1 {
				w.Error("two large pages are in memory at once")
			}
			time.Sleep(time.Minute)
			return emitURL(p)
		}, "http://stalls.test/", "http://a.test/", "http://b.test/", "http://c.test/", "http://small.test/"))
		w.wantPages("a.test/", "b.test/", "c.test/", "small.test/")
		w.wantRequestState("stalls.test/", "failed timeout 1", "")
	})
}

func TestACodedBodyThatNeverEndsIsTooLarge(t *testing.T) {
	scenarioAt(t, t.TempDir(), func(w *world) {
		w.host("a.test", routes{"/": serveZeros(32, true, func(r *http.Request) { <-r.Context().Done() })})
		w.options.MaxBody = 1 << 20
		began := time.Now()
		w.crawl(followAllSpider("http://a.test/"))
		w.wantRequestState("a.test/", "failed limit 1", "--max-body")
		w.wantBetween("the crawl", time.Since(began), 0, 5*time.Second)
	})
}

func TestLargeYieldsTakeTurnsOutsideTheTimeLimit(t *testing.T) {
	scenarioAt(t, t.TempDir(), func(w *world) {
		w.host("a.test", routes{"/": html("")})
		w.options.HandlerTimeout = 15 * time.Second
		var large atomic.Int64
		report := w.crawl(spiderWithHandler(func(_ context.Context, p *dogged.Page) error {
			err := p.State.Set("large", strings.Repeat("a", 3<<20))
			defer large.Add(-1)
			if large.Add(1) > 2 {
				w.Error("three large yields are in memory at once")
			}
			time.Sleep(10 * time.Second)
			return err
		}, numbered("http://a.test/?%d", 5)...))
		if report.Requests.Done != 5 {
			w.Errorf("got %+v", report.Requests)
		}
	})
}

func TestEveryPartOfAYieldCountsTowardsItsLimit(t *testing.T) {
	large := strings.Repeat("a", 2000)
	adds := map[string]func(*dogged.Page) error{
		"fields": func(p *dogged.Page) error { return p.Emit("a", "", map[string]string{"a": large}) },
		"key":    func(p *dogged.Page) error { return p.Emit("a", large, struct{}{}) },
		"state":  func(p *dogged.Page) error { return p.State.Set("a", large) },
		"body":   func(p *dogged.Page) error { return p.Enqueue(dogged.Request{URL: "/", Body: []byte(large)}) },
		"data":   func(p *dogged.Page) error { return p.Enqueue(dogged.Request{URL: "/", Data: large}) },
		"header": func(p *dogged.Page) error {
			return p.Enqueue(dogged.Request{URL: "/", Headers: map[string]string{"A": large}})
		},
	}
	scenarioAt(t, t.TempDir(), func(w *world) {
		w.host("a.test", routes{"/": html("")})
		w.options.MaxYield = 3000
		var start []string
		for name := range adds {
			start = append(start, "http://a.test/?"+name)
		}
		w.crawl(spiderWithHandler(func(_ context.Context, p *dogged.Page) error {
			_, name, _ := strings.Cut(p.URL, "?")
			if first, second := adds[name](p), adds[name](p); first != nil || second == nil {
				w.Errorf("%s: got %v, then %v", name, first, second)
			}
			return nil
		}, start...))
		for name := range adds {
			w.wantRequestState("a.test/?"+name, "failed limit 1", "--max-yield")
		}
	})
}

func TestTheLimitOnLinksHoldsForPagesAndSitemaps(t *testing.T) {
	scenarioAt(t, t.TempDir(), func(w *world) {
		w.host("a.test", routes{
			"/": links("/more", "/more", "/1", "/2"), "/more": links(numbered("/%d", 4)...),
			"/map": html(strings.Join(numbered("http://a.test/%d", 4), "\n")),
		})
		w.options.MaxLinks = 3
		s := followAllSpider("http://a.test/")
		s.Seeds = []dogged.Seed{{Sitemap: "http://a.test/map"}}
		w.crawl(s)
		w.wantRequestState("a.test/", "done 1", "")
		w.wantRequestState("a.test/more", "failed limit 1", "--max-links")
		w.wantRequestState("a.test/map", "failed limit 1", "--max-links")
	})
}

// blockingSpider blocks on the page /blocks, in its handler, pipeline or middleware, until wake is called. It ignores its context.
func blockingSpider(where string, blocked func()) (_ *dogged.Spider, wake func()) {
	woken := make(chan struct{})
	block := func(here, url string) {
		if here == where && strings.HasSuffix(url, "/blocks") {
			blocked()
			<-woken
		}
	}
	s := spiderWithHandler(func(_ context.Context, p *dogged.Page) error {
		block("handler", p.URL)
		p.Follow("a", "start")
		return p.Emit("page", p.URL, map[string]string{"url": p.URL})
	}, "http://a.test/")
	s.Pipeline = append(s.Pipeline, func(_ context.Context, item *dogged.Item) error {
		block("pipeline", item.Key)
		return nil
	})
	s.Middleware = append(s.Middleware, func(next http.RoundTripper) http.RoundTripper {
		return fetch.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
			block("middleware", r.URL.Path)
			return next.RoundTrip(r)
		})
	})
	return s, func() { close(woken) }
}

var blockingSite = routes{"/": links("/blocks", "/fine"), "/blocks": links("/never"), "/fine": html("")}

func TestCodeThatBlocksFailsItsPage(t *testing.T) {
	for where, want := range map[string]string{"handler": "limit", "pipeline": "limit", "middleware": "timeout"} {
		scenarioAt(t, t.TempDir(), func(w *world) {
			w.host("a.test", blockingSite)
			var log bytes.Buffer
			w.options = options.Options{HandlerTimeout: time.Minute, Retries: options.Zero, Log: slog.New(slog.NewTextHandler(&log, nil))}
			s, wake := blockingSpider(where, func() {})
			w.crawl(s)
			wake()
			w.wantRequestState("a.test/blocks", "failed "+want+" 1", "timeout)")
			w.wantPages("a.test/", "a.test/fine")
			if !strings.Contains(log.String(), "url=http://a.test/blocks") {
				w.Errorf("%s: the log has %q", where, &log)
			}
		})
	}
}

func TestAStopEndsARunWhoseHandlerBlocks(t *testing.T) {
	scenarioAt(t, t.TempDir(), func(w *world) {
		w.host("a.test", blockingSite)
		var log bytes.Buffer
		w.options.Log = slog.New(slog.NewTextHandler(&log, nil))
		s, wake := blockingSpider("handler", func() { time.AfterFunc(time.Hour, w.stop) })
		defer wake()
		began := time.Now()
		w.crawl(s)
		w.wantBetween("the run", time.Since(began), time.Hour+time.Minute, time.Hour+2*time.Minute)
		w.wantRequestState("a.test/blocks", "pending 0", "")
		if !strings.Contains(log.String(), "url=http://a.test/blocks after=30s") {
			w.Errorf("the log has %q", &log)
		}
	})
}

func TestAStopEndsAReplayWhoseHandlerBlocks(t *testing.T) {
	scenarioAt(t, t.TempDir(), func(w *world) {
		w.host("a.test", blockingSite)
		w.options.Cache = true
		w.crawl(followAllSpider("http://a.test/"))
		ctx, stop := context.WithCancel(w.Context())
		defer stop()
		s, wake := blockingSpider("handler", func() { time.AfterFunc(time.Hour, stop) })
		defer wake()
		report, err := run.Replay(ctx, w.compile(s), options.Options{Store: w.store, Name: "test"}, run.Hooks{})
		w.must(err)
		if report.Ending != run.Cancelled || report.Replayed.Pages != 2 || report.Replayed.Failed != 0 {
			w.Errorf("got %v, %+v", report.Ending, report.Replayed)
		}
	})
}

func TestACachedPageIsUsedOnlyForItsOwnVariant(t *testing.T) {
	scenario(t, func(w *world) {
		// Every language has the same ETag. The page /later says that it varies only from the second window on.
		var window atomic.Int64
		serve := func(rw http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/later" || window.Load() > 0 {
				rw.Header().Set("Vary", "Accept-Language, X-Region")
			}
			rw.Header().Set("ETag", `"1"`)
			text := r.Header.Get("Accept-Language") + r.Header.Get("X-Region")
			http.ServeContent(rw, r, "a.txt", time.Time{}, strings.NewReader(text))
		}
		w.host("a.test", routes{"/": serve, "/later": serve})
		for i, step := range []struct {
			language, region string
			unchanged        int64
		}{{"en", "GB", 0}, {"de", "GB", 0}, {"de", "GB", 2}, {"de", "AT", 0}} {
			window.Store(int64(i))
			w.printed.Reset()
			w.options = options.Options{Cache: true, Window: fmt.Sprint(i), Headers: map[string]string{"Accept-Language": step.language}}
			s := spiderWithHandler(func(_ context.Context, p *dogged.Page) error {
				return p.Emit("page", "", map[string]string{"text": p.Source()})
			}, "http://a.test/", "http://a.test/later")
			s.Middleware = append(s.Middleware, func(next http.RoundTripper) http.RoundTripper {
				return fetch.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
					r.Header.Set("X-Region", step.region)
					return next.RoundTrip(r)
				})
			})
			unchanged, want := w.crawl(s).Requests.NotModified, step.language+step.region
			if got := w.values("text"); !slices.Equal(got, []string{want, want}) || unchanged != step.unchanged {
				w.Errorf("window %d: got %q with %d unchanged, want %s with %d", i, got, unchanged, want, step.unchanged)
			}
		}
	})
}
