package engine_test

import (
	"context"
	"io"
	"net/http"
	"slices"
	"testing"

	"github.com/dogged-crawler/dogged"
)

func withCookie(yes, no http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") != "" {
			yes(w, r)
		} else {
			no(w, r)
		}
	}
}

func TestRedirectToItselfWithACookie(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/p": withCookie(html(""), respond(302, "Location", "/p", "Set-Cookie", "ok=1")), "/loop": redirectTo("/loop"),
		})
		w.crawl(followAllSpider("http://a.test/p", "http://a.test/loop"))
		w.wantPages("a.test/p")
		w.wantRequestState("a.test/loop", "failed limit 1", "more than 20 redirects")
		if n := len(w.hits("a.test/loop")); n != 21 {
			w.Errorf("the loop was asked %d times", n)
		}
	})
}

func TestManyPagesCanRedirectThroughOneURL(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/p1": inSequence(redirectTo("/gate"), html("")), "/p2": inSequence(redirectTo("/gate"), html("")),
			"/gate": inSequence(redirectTo("/p1"), redirectTo("/p2")),
		})
		w.crawl(followAllSpider("http://a.test/p1", "http://a.test/p2"))
		w.wantPages("a.test/p1", "a.test/p2")
	})
}

func TestTheFinalURLIsHandledOnce(t *testing.T) {
	for _, start := range [][]string{
		{"http://a.test/new", "http://a.test/old"}, {"http://a.test/old", "http://a.test/new"},
		{"http://a.test/old", "http://a.test/older"}, {"http://a.test/old"},
	} {
		scenario(t, func(w *world) {
			w.host("a.test", routes{"/old": redirectTo("/new"), "/older": redirectTo("/old"), "/new": links("/new")})
			spider, calls := followAllSpider(start...), 0
			spider.Pipeline = append(spider.Pipeline, func(context.Context, *dogged.Item) error { calls++; return nil })
			if report := w.crawl(spider); calls != 1 || report.Requests.Done != int64(len(start)) {
				w.Errorf("from %q: handled %d times, %+v", start, calls, report.Requests)
			}
			w.wantPages("a.test/new")
		})
	}
}

func TestARedirectTargetIsHandledIfItsOwnRequestWasRedirected(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/": withCookie(links("/again"), redirectTo("/login")), "/login": links("/enter"),
			"/enter": respond(302, "Location", "/", "Set-Cookie", "in=1"), "/again": redirectTo("/"),
		})
		w.crawl(followAllSpider("http://a.test/"))
		w.wantPages("a.test/login", "a.test/")
	})
}

func TestMethodsAcrossRedirects(t *testing.T) {
	scenario(t, func(w *world) {
		pages := routes{"/": html(""), "*": func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			html(r.Method+" "+string(body)+" "+r.Header.Get("Content-Type"))(w, r)
		}}
		codes := map[string]int{"/302": 302, "/303": 303, "/307": 307, "/308": 308}
		for path, code := range codes {
			pages[path] = respond(code, "Location", "/echo"+path)
		}
		w.host("a.test", pages)
		w.crawl(&dogged.Spider{Name: "test", Start: []string{"http://a.test/"}, Handlers: dogged.Handlers{
			"start": func(_ context.Context, p *dogged.Page) error {
				for path := range codes {
					_ = p.Enqueue(dogged.Request{
						URL: path, Label: "echo", Method: "post", Body: []byte("b"),
						Headers: map[string]string{"content-type": "t"}, Data: path,
					})
				}
				return nil
			},
			"echo": func(_ context.Context, p *dogged.Page) error {
				var path string
				_ = p.Data(&path)
				return p.Emit("echo", path, map[string]string{"saw": path + " " + p.Text("body")})
			},
		}})
		if got := w.values("saw"); !slices.Equal(got, []string{"/302 GET", "/303 GET", "/307 POST b t", "/308 POST b t"}) {
			w.Errorf("got %q", got)
		}
	})
}

func TestScopeAndRobotsApplyAtEachHop(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/robots.txt": html("User-agent: *\nDisallow: /secret"), "/": links("/out", "/sly", "/mail", "/latin"),
			"/out": redirectTo("http://b.test/"), "/sly": redirectTo("/secret"),
			"/mail": redirectTo("mailto:a@a.test"), "/latin": redirectTo("/caf\xE9"),
		})
		w.host("b.test", routes{"/": html("")})
		if report := w.crawlSite("http://a.test/"); report.Requests.OutOfScope != 1 {
			w.Errorf("counts: %+v", report.Requests)
		}
		w.wantRequestState("a.test/out", "dropped 0", "out of scope, to http://b.test/")
		w.wantRequestState("a.test/sly", "dropped 0", "robots.txt")
		w.wantRequestState("a.test/mail", "failed http 1", "only http and https")
		w.wantRequests("", "a.test/", "a.test/out", "a.test/sly", "a.test/mail", "a.test/latin", "a.test/caf%E9")
	})
}

func TestASeedsRedirectExtendsTheScopeOfLaterRuns(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": redirectTo("http://www.a.test/en/")})
		w.host("www.a.test", routes{"/en/": links("1", "/de/"), "/en/1": links("2"), "*": html("")})
		w.options.MaxPages = 1
		w.crawlSite("http://a.test/")
		w.options.MaxPages = 0
		w.crawlSite("http://a.test/")
		w.wantPages("www.a.test/en/", "www.a.test/en/1", "www.a.test/en/2")
	})
}

func TestMetaRefresh(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/": html(`<base href="/v2/"><meta content="0; url=next" http-equiv="refresh">`), "/v2/next": html(""),
		})
		w.crawlSite("http://a.test/")
		w.wantPages("a.test/v2/next")
	})
}

func TestARedirectTargetIsHandledIfItsOwnRequestFailed(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/doc": withCookie(html(""), respond(403)), "/accept": respond(302, "Location", "/doc", "Set-Cookie", "ok=1"),
		})
		w.crawl(followAllSpider("http://a.test/doc", "http://a.test/accept"))
		w.wantPages("a.test/doc")
	})
}

func TestAPageThatRefreshesForEverIsRead(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/a": respond(200, "Refresh", "5; url=/b"), "/b": respond(200, "Refresh", "5; url=/a")})
		w.crawl(followAllSpider("http://a.test/a"))
		w.wantPages("a.test/b")
	})
}
