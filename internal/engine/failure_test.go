package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/sweep"
)

func truncatedResponse(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "500")
		w.Header().Set("Location", "/target")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, fmt.Sprintf("%-100s", `<a href="/from-half-a-page">`))
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
}

func TestWhatIsRetried(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/":    links("/500", "/408", "/404", "/403", "/cut", "/cut302", "/reset", "/slow", "/flaky", "http://nowhere.test/"),
			"/500": respond(500), "/408": respond(408), "/403": respond(403),
			"/cut": truncatedResponse(200), "/cut302": truncatedResponse(302),
			"/reset": hangUp, "/slow": stall,
			"/flaky": inSequence(respond(503), truncatedResponse(200), html("")), "/target": html(""),
		})
		report := w.crawl(followAllSpider("http://a.test/"))
		w.wantPages("a.test/", "a.test/target", "a.test/flaky")
		for url, want := range map[string]string{
			"a.test/500": "failed http 4", "a.test/408": "failed http 4",
			"a.test/404": "failed http 1", "a.test/403": "failed http 1",
			"a.test/cut": "failed network 4", "a.test/reset": "failed network 4", "a.test/slow": "failed timeout 4",
			"a.test/flaky": "done 3", "nowhere.test/": "failed network 4",
		} {
			w.wantRequestState(url, want, "")
		}
		if report.Shortfall != "7 of 11 requests failed, which is over 10%" {
			w.Errorf("shortfall %q", report.Shortfall)
		}
	})
}

func TestRetriesBackOff(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": respond(500)})
		if report := w.crawlSite("http://a.test/"); report.Shortfall != "no start URL was fetched" {
			w.Errorf("shortfall %q", report.Shortfall)
		}
		hits := w.hits("")
		for i, wait := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
			w.wantBetween("wait", hits[i+1].At-hits[i].At, wait, wait*5/4+10*time.Millisecond)
		}
	})
}

func TestAFailedHandlerLeavesNothingBehind(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"*": html("")})
		ends := map[string]func(p *dogged.Page) error{
			"/error":    func(*dogged.Page) error { return errors.New("no price") },
			"/panic":    func(*dogged.Page) error { panic("oops") },
			"/selector": func(p *dogged.Page) error { p.Text("a["); return nil },
			"/label":    func(p *dogged.Page) error { p.Follow("a", "strat"); return nil },
			"/value":    func(p *dogged.Page) error { _ = p.Emit("t", "", 7); return nil },
			"/reserved": func(p *dogged.Page) error { return p.Emit("t", "", map[string]int{"_url": 1}) },
			"/state":    func(p *dogged.Page) error { _ = p.State.Set("s", "text"); p.State.Add("s", 1); return nil },
			"/retry":    func(*dogged.Page) error { return fmt.Errorf("a block page: %w", dogged.ErrRetry) },
			"/drop":     func(*dogged.Page) error { return fmt.Errorf("sold out: %w", dogged.ErrDrop) },
		}
		spider := followAllSpider()
		for path := range ends {
			spider.Start = append(spider.Start, "http://a.test"+path)
		}
		spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
			_, _ = p.Enqueue(dogged.Request{URL: "/child"}), p.Emit("t", "", struct{}{})
			p.State.Add("pages", 1)
			return ends[p.URL[len("http://a.test"):]](p)
		}
		if r := w.crawl(spider); r.Items.Stored != 0 || len(r.Counters) != 0 || r.Requests.Accepted != int64(len(ends)) {
			w.Errorf("left behind: %+v", r.Status)
		}
		for path, reason := range map[string]string{
			"/error": "no price", "/panic": "panic: oops", "/selector": "bad CSS selector", "/label": `did you mean "start"`,
			"/value": "struct or a map", "/reserved": "_url", "/state": "other than an integer",
		} {
			w.wantRequestState("a.test"+path, "failed parse 1", reason)
		}
		w.wantRequestState("a.test/retry", "failed parse 4", "a block page")
		w.wantRequestState("a.test/drop", "dropped 0", "sold out")
	})
}

func TestAStopFinishesThePagesInFlight(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/": links("/1", "/2", "/3"), "*": html(""),
			"/1": func(out http.ResponseWriter, r *http.Request) {
				w.stop()
				time.Sleep(5 * time.Second)
				html("")(out, r)
			},
		})
		if r := w.crawlSite("http://a.test/"); r.Ending != run.Cancelled || r.State != crawl.Stopped || r.Requests.InFlight != 0 {
			w.Errorf("%q: %+v", r.Ending, r.Status)
		}
		w.wantPages("a.test/", "a.test/1")
		w.crawlSite("http://a.test/")
		w.wantRequests("", "a.test/", "a.test/1", "a.test/2", "a.test/3")
	})
}

func TestAStopGivesUpOnAHandlerThatWaits(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": html("")})
		spider := followAllSpider("http://a.test/")
		spider.Handlers["start"] = func(ctx context.Context, _ *dogged.Page) error {
			w.stop()
			<-ctx.Done()
			return ctx.Err()
		}
		w.crawl(spider)
		w.wantRequestState("a.test/", "pending 0", "")
	})
}

func TestARunningCrawlPicksUpARetry(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": inSequence(respond(403), html(""))})
		var retriedAt time.Duration
		w.host("b.test", routes{"/": func(http.ResponseWriter, *http.Request) {
			time.Sleep(5 * time.Second)
			retriedAt = time.Since(w.net.Began)
			store := w.open()
			defer store.Close()
			result, err := sweep.Requests(w.Context(), store, sweep.NewPlan([]*sweep.Rule{{Action: sweep.Action{Retry: true}}}), nil)
			if result.Changed != 1 {
				w.Errorf("retried %d: %v", result.Changed, err)
			}
			time.Sleep(5 * time.Second)
		}})
		w.crawl(followAllSpider("http://a.test/", "http://b.test/"))
		if !slices.Contains(w.values("url"), "a.test/") {
			w.Fatal("the retried page did not arrive")
		}
		w.wantBetween("time to notice", w.hits("a.test")[1].At-retriedAt, 0, time.Second)
	})
}

func TestARetryAfterARedirectStartsFromTheOriginalURL(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": inSequence(redirectTo("/captcha"), html("")), "/captcha": html("captcha")})
		spider := followAllSpider("http://a.test/")
		spider.Pipeline = append(spider.Pipeline, func(_ context.Context, item *dogged.Item) error {
			if strings.Contains(fmt.Sprint(item.Value), "captcha") {
				return dogged.ErrRetry
			}
			return nil
		})
		w.crawl(spider)
		w.wantRequests("a.test", "a.test/", "a.test/captcha", "a.test/")
		w.wantRequestState("a.test/", "done 2", "")
	})
}
