package engine_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
)

func TestLinksGoOnTheWireAsWritten(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"*": html(""), "/": links(" \n/x ", "/gui\nde/", "/n/item%2312", "/o/50%25", "/b/A%252FB",
			"/svc?wsdl", "/i.php?/t/7/&b=2&a=1", "http://[oops/", "mailto:a@a.test",
			"/a|b[1]", "/q?", "/i.php?a=1&/t/7/&b=2", "/x#again")})
		w.crawlSite("http://a.test/")
		w.wantRequests("", "a.test/", "a.test/x", "a.test/guide/", "a.test/n/item%2312", "a.test/o/50%25", "a.test/b/A%252FB",
			"a.test/svc?wsdl", "a.test/i.php?/t/7/&b=2&a=1", "a.test/a|b[1]", "a.test/q?")
	})
}

func TestUnusualHostsAreStored(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links("http://bücher.test:8080/", "http://[2001:db8::1]:8080/")})
		w.options.MaxPages = 1
		w.crawl(followAllSpider("http://a.test/"))
		w.wantRequestState("xn--bcher-kva.test:8080/", "pending 0", "")
		w.wantRequestState("[2001:db8::1]:8080/", "pending 0", "")
	})
}

func TestBareURLStaysInItsFolder(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/docs/a": html(`<title> A
				page </title><meta name=Description content="About A"><!-- <base href="/x/"> --><a href="b"></a>
				<map><area href="file.doc"></map><a href="/other"></a><a href="http://b.test/docs/"></a>`),
			"/docs/b":        html("<svg><title>not the page's</title></svg>"),
			"/docs/":         links("a"),
			"/docs/file.doc": respond(200, "Content-Type", "application/octet-stream; name=\xC4.doc"),
		})
		report := w.crawlSite("http://a.test/docs/")
		w.wantPages("a.test/docs/", "a.test/docs/a", "a.test/docs/b")
		w.wantRequestState("a.test/docs/file.doc", "done 1", "")
		got := slices.Concat(w.values("title"), w.values("description"))
		if !slices.Equal(got, []string{"", "", "A page", "", "", "About A"}) {
			w.Errorf("titles and descriptions: %q", got)
		}
		if q := report.Requests; q.OutOfScope != 2 || q.Accepted != 4 || q.Discovered != 6 {
			w.Errorf("counts: %+v", q)
		}
	})
}

func TestAHeaderThatIsNotUTF8Survives(t *testing.T) {
	scenario(t, func(w *world) {
		const contentType = "application/octet-stream; name=\xC4.doc"
		w.host("a.test", routes{"/": respond(200, "Content-Type", contentType)})
		spider := followAllSpider("http://a.test/")
		spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
			return p.Emit("file", p.Header.Get("Content-Type"), map[string]string{"type": p.Header.Get("Content-Type")})
		}
		w.crawl(spider)
		got := slices.Concat(w.values("type"), w.values("_key"))
		if !slices.Equal(got, []string{"application/octet-stream; name=\uFFFD.doc", "application/octet-stream;%20name=%C4.doc"}) {
			w.Errorf("got %q", got)
		}
	})
}

func TestDepthScopeAndIgnoredParameters(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/":    links("/p/1?utm_source=x", "/p/1", "/p/print/1", "/q/1"),
			"/p/1": links("/p/2"), "/p/2": links("/p/3"), "*": html(""),
		})
		spider := followAllSpider("http://a.test/")
		spider.Scope = dogged.Scope{Paths: []string{"/p/"}, Exclude: []string{"*/print/*"}}
		spider.IgnoreParams = []string{"utm_*"}
		w.options.MaxDepth = 2
		w.crawl(spider)
		w.wantRequests("", "a.test/", "a.test/p/1?utm_source=x", "a.test/p/2")
	})
}

func TestALimitFailureNamesItsFlag(t *testing.T) {
	scenario(t, func(w *world) {
		long := "/" + strings.Repeat("x", 9000)
		w.host("a.test", routes{
			"/":    links("/big", "/endless", "/far", long, "/data"),
			"/big": html(strings.Repeat("x", 20_001)), "/endless": endlessBody, "/far": redirectTo(long), "/data": html(""),
		})
		spider := followAllSpider("http://a.test/")
		spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
			p.Follow("a", "start")
			if p.Depth > 0 {
				_ = p.Enqueue(dogged.Request{URL: "/next", Data: strings.Repeat("x", 64<<10)})
			}
			return nil
		}
		w.options.MaxBody = 20_000
		if report := w.crawl(spider); report.Requests.TooLong != 1 {
			w.Errorf("counts: %+v", report.Requests)
		}
		w.wantRequestState("a.test/big", "failed limit 1", "--max-body")
		w.wantRequestState("a.test/endless", "failed limit 1", "--max-body")
		w.wantRequestState("a.test/far", "failed limit 1", "--max-url")
		w.wantRequestState("a.test/data", "failed limit 1", "--max-data")
	})
}

func TestPageLimitIsExactAndCountsEveryRun(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links(numbered("/%d", 50)...), "*": html("")})
		w.options = options.Options{Delay: options.Zero, PerHost: 16}
		for _, limit := range []int{10, 10, 25} {
			w.options.MaxPages = limit
			if report := w.crawlSite("http://a.test/"); report.Ending != run.PageLimit || len(w.hits("")) != limit {
				w.Errorf("limit %d: %q after %d requests", limit, report.Ending, len(w.hits("")))
			}
		}
	})
}
