package engine_test

import (
	"context"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/options"
)

func seededSpider(seeds ...dogged.Seed) *dogged.Spider {
	s := followAllSpider()
	s.Seeds, s.Scope = seeds, dogged.Scope{}
	return s
}

func gzipEncoded(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		html(body)(w, r)
	}
}

func sitemapIndex(urls ...string) http.HandlerFunc {
	return html("<sitemapindex><sitemap><loc>" +
		strings.Join(urls, "</loc></sitemap><sitemap><loc>") + "</loc></sitemap></sitemapindex>")
}

func urlset(loc string) string { return "<urlset><url><loc>" + loc + "</loc></url></urlset>" }

func TestSitemaps(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/robots.txt": html("Sitemap: http://cdn.test/index.xml"), "/moved": redirectTo("http://b.test/"), "*": html(""),
			"/1.xml.gz": html(gzipped(urlset("http://a.test/1"))),
			"/2.xml.gz": gzipEncoded(gzipped(urlset("\n http://a.test/2 "))),
			"/3.xml.gz": gzipEncoded(gzipped(gzipped(urlset("<![CDATA[http://a.test/3]]>")))),
			"/map.xml": html(`<urlset><url><loc>/new</loc><lastmod>1999-12-30</lastmod></url><url><loc>/old</loc><lastmod>1999-12-01</lastmod></url>
				<url><loc>/skip</loc></url><url><loc>/moved</loc></url><url><loc>http://b.test/foreign</loc></url></urlset>`),
		})
		w.host("cdn.test", routes{
			"/index.xml": sitemapIndex("/index.xml", "http://a.test/1.xml.gz", "http://a.test/2.xml.gz",
				"http://a.test/3.xml.gz", "http://a.test/map.xml?part=2"),
		})
		w.host("b.test", routes{"*": html("")})
		w.host("c.test", routes{"/sitemap.xml": html(urlset("/usual")), "/usual": links("deeper")})
		w.options.MaxDepth = options.Zero
		w.crawl(seededSpider(
			dogged.Seed{Sitemap: "http://a.test/", Since: "7d", Exclude: []string{"/skip"}},
			dogged.Seed{Sitemap: "http://c.test"},
		))
		w.wantPages("a.test/1", "a.test/2", "a.test/3", "a.test/new", "c.test/usual")
		w.wantRequests("b.test")
	})
	scenarioAt(t, t.TempDir(), func(w *world) {
		w.host("a.test", routes{"/map": html(urlset("http://www.a.test/"))})
		report := w.crawl(seededSpider(dogged.Seed{Sitemap: "http://a.test/map"}))
		if !strings.Contains(report.Shortfall, "scope.hosts") {
			w.Errorf("%+v", report)
		}
	})
}

func TestInputOverALimitFailsOnlyItsOwnRequest(t *testing.T) {
	scenarioAt(t, t.TempDir(), func(w *world) {
		bomb := gzipped("<urlset>" + strings.Repeat(" ", 4<<20))
		w.host("a.test", routes{
			"/bomb.xml.gz": html(bomb), "/bomb": gzipEncoded(bomb), "/fine": html(""),
			"/nested.xml": html("<urlset>" + strings.Repeat("<a>", 100_000)), "/nested": html(strings.Repeat("<div>", 100_000)),
			"/nested.json": html(strings.Repeat("[", 100_000)),
			"/loop.xml":    func(out http.ResponseWriter, r *http.Request) { sitemapIndex("?"+r.URL.RawQuery+"x")(out, r) },
			"/endless":     endlessBody,
		})
		spider := seededSpider(dogged.Seed{Sitemap: "http://a.test/bomb.xml.gz"},
			dogged.Seed{Sitemap: "http://a.test/nested.xml"}, dogged.Seed{Sitemap: "http://a.test/loop.xml"},
			dogged.Seed{Request: dogged.Request{URL: "http://a.test/nested.json", Label: "json"}})
		spider.Start = []string{"http://a.test/bomb", "http://a.test/endless", "http://a.test/nested", "http://a.test/fine"}
		spider.Handlers["json"] = func(_ context.Context, p *dogged.Page) error { p.Follow("$.next", "json"); return nil }
		w.options.MaxBody = 1 << 20
		w.crawl(spider)
		w.wantPages("a.test/fine")
		w.wantRequestState("a.test/bomb.xml.gz", "failed limit 1", "unpacks to more than")
		w.wantRequestState("a.test/bomb", "failed limit 1", "--max-body")
		w.wantRequestState("a.test/endless", "failed limit 1", "--max-body")
		w.wantRequestState("a.test/nested.xml", "failed limit 1", "nested more than")
		w.wantRequestState("a.test/loop.xml?xxxxxx", "failed limit 1", "more than 6 deep")
		w.wantRequestState("a.test/nested", "failed limit 1", "nested more than 10000")
		w.wantRequestState("a.test/nested.json", "failed parse 1", "depth")
	})
}

func TestEachSeedOfAListKeepsToItsHost(t *testing.T) {
	path := t.TempDir() + "/seeds.txt"
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links("/more", "http://c.test/"), "/more": html("")})
		w.host("b.test", routes{"/": redirectTo("http://www.b.test/")})
		w.host("www.b.test", routes{"/": links("/more", "http://a.test/foreign"), "/more": html("")})
		w.host("c.test", routes{"/": html("")})
		w.must(os.WriteFile(path, []byte("http://a.test\nhttp://b.test\nnonsense"), 0o600))
		w.options.Headers = map[string]string{"Authorization": "s3cret"}
		report := w.crawl(seededSpider(dogged.Seed{File: path}))
		if report.BadRows != 1 || w.hits("a.test")[0].Header.Get("Authorization") != "" {
			w.Errorf("%d bad rows; %v", report.BadRows, w.hits("a.test")[0])
		}
		w.wantPages("a.test/", "a.test/more", "www.b.test/", "www.b.test/more")
		if w.crawl(seededSpider(dogged.Seed{File: path})).BadRows != 0 {
			w.Error("a list that was loaded was read again")
		}
		w.must(os.WriteFile(path, []byte("http://c.test\nhttp://a.test"), 0o600))
		if q := w.crawl(seededSpider(dogged.Seed{File: path})).Requests; q.Done != 5 {
			w.Errorf("after an edit: %+v", q)
		}
	})
}
