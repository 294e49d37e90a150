package linkcheck

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

func TestRecursion(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.host("a.test", routes{"/docs/": status(301, "Location", "http://www.a.test/docs/")})
		f.host("www.a.test", routes{
			"/robots.txt": typed("text/plain", "User-agent: *\nDisallow: /docs/secret"),
			"/docs/": links("one#x", "secret", "/blog", "http://b.test/",
				"file:///etc/passwd", "http://inside.test/", "logout"),
			"/docs/one":    html(`<p id=x><img src=i.png><a href="http://b.test/#y"></a><a href="gone"></a><a href="#z"></a>`),
			"/docs/secret": links("unseen"), "/blog": links("unseen"), "/docs/i.png": typed("image/png", ""),
		})
		f.host("b.test", routes{
			"/robots.txt": typed("text/plain", "User-agent: *\nDisallow: /"), "/": html("<a id=y href=unseen>"),
		})
		f.net.HostAt("inside.test", "10.0.0.1", routes{"/": html("")})
		config := []string{"inputs: http://a.test/docs/", "recursive: true", "ignore: logout"}
		f.check(config...)
		f.want(`
			www.a.test/docs/one#x working
			www.a.test/docs/secret working
			www.a.test/blog working
			b.test/ working
			file:///etc/passwd ignored
			inside.test/ unknown 0 a public page led to inside.test
			www.a.test/docs/logout ignored
			www.a.test/docs/i.png working
			b.test/#y working
			www.a.test/docs/gone broken 404
			www.a.test/docs/one#z broken 200`)
		pages := []string{"GET a.test/docs/", "GET www.a.test/docs/", "GET www.a.test/docs/one", "GET www.a.test/docs/gone"}
		f.wantRequests(append(pages, "GET a.test/robots.txt", "GET www.a.test/robots.txt",
			"HEAD www.a.test/docs/secret", "HEAD www.a.test/blog", "HEAD www.a.test/docs/i.png", "GET b.test/")...)
		if r := f.report.Results[9]; r.Source != "http://www.a.test/docs/one" || r.Line != 1 {
			f.Errorf("%+v", r)
		}
		f.check(config...) // the site's own pages are never cached, since they are what the user edits
		f.wantRequests(pages...)

		err := f.try("inputs: http://b.test/", "recursive: true")
		if err == nil || !strings.Contains(err.Error(), "robots.txt disallows") {
			f.Errorf("a start that may not be read: %v", err)
		}
		f.check("inputs: [http://b.test/, http://b.test/gone, http://www.a.test/docs/i.png]")
		f.want("b.test/gone broken 404\nwww.a.test/docs/i.png unknown 200\nb.test/unseen broken 404")
	})
}

func TestARecursiveCheckResumes(t *testing.T) {
	pgtest.OnBothStores(t, func(t *testing.T, store string) {
		scenarioAt(t, store, func(f *fixture) {
			mended := false
			f.host("a.test", routes{
				"/": links("flaky", "one"), "/one": links("two"),
				"/flaky": func(out http.ResponseWriter, r *http.Request) {
					if !mended {
						http.NotFound(out, r)
					}
				},
				"/two": func(out http.ResponseWriter, r *http.Request) {
					if !mended {
						f.stop()
						hang(out, r)
					}
				},
			})
			f.check("inputs: http://a.test/", "recursive: true")
			f.want("a.test/flaky broken\na.test/one working\na.test/two unknown 0 not asked; the check was stopped")
			mended = true
			f.check("inputs: http://a.test/", "recursive: true")
			f.want("a.test/flaky working\na.test/one working\na.test/two working")
			f.wantRequests("GET a.test/flaky", "GET a.test/two")
		})
	})
}

func TestSitemapsAreInputs(t *testing.T) {
	scenario(t, func(f *fixture) {
		const sitemap = "<urlset>\n<url><loc>http://a.test/p</loc></url>\n<url><loc>http://a.test/gone</loc></url></urlset>"
		f.host("a.test", routes{
			"/index.xml": html("<sitemapindex><sitemap><loc>http://a.test/index.xml</loc></sitemap><sitemap><loc>http://a.test/s.xml</loc></sitemap></sitemapindex>"),
			"/s.xml":     typed("application/xml", sitemap), "/p": links("q"), "/q": links("unseen"),
		})
		f.check("inputs: http://a.test/index.xml")
		f.want("a.test/index.xml working\na.test/s.xml working\na.test/q working\na.test/p working\na.test/gone broken 404")
		f.write("sitemap.xml", sitemap)
		f.check("inputs: sitemap.xml")
		f.want("a.test/p working\na.test/gone broken 404\na.test/q working")
		if r := f.report.Results[1]; r.Source != "sitemap.xml" || r.Line != 3 {
			f.Errorf("%+v", r)
		}
	})
}

func TestASecondCheckDoesNotWaitForTheFirst(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.host("a.test", routes{"*": html("")})
		f.checkURLs("a.test/known working")
		o := NewOptions()
		o.Web.Store = f.store
		first, err := openCheckCrawl(&inputs{options: o}, nil)
		if err != nil {
			f.Fatal(err)
		}
		defer first.Close()
		f.checkURLs("a.test/known working\na.test/new working")
		f.wantRequests("HEAD a.test/new")
		if len(f.notices) != 1 || !strings.Contains(f.notices[0], "another check") {
			f.Errorf("%q", f.notices)
		}
	})
}

func TestAStoreThatCannotBeCreatedIsReportedWithoutItsRemedy(t *testing.T) {
	scenarioAt(t, "file/store", func(f *fixture) {
		f.write("file", "")
		f.host("a.test", routes{"/": html("")})
		f.checkURLs("a.test/ working")
		if len(f.notices) != 1 || !strings.Contains(f.notices[0], "create the store") || strings.Contains(f.notices[0], "mend") {
			f.Errorf("%q", f.notices)
		}
	})
}

func TestASlowSiteHoldsUpNoOtherHost(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.host("slow.test", routes{"*": func(out http.ResponseWriter, r *http.Request) {
			time.Sleep(1500 * time.Millisecond)
			links(r.URL.Path+"x", "http://free.test"+r.URL.Path)(out, r)
		}})
		f.host("free.test", routes{})
		f.write("a.txt", "http://free.test/file")
		f.check("inputs: [a.txt, http://slow.test/]", "recursive: true", "max_time: 5500ms")
		f.want("free.test/file broken\nslow.test/x working\nfree.test/ broken\nslow.test/xx working\nfree.test/x broken\nslow.test/xxx unknown\nfree.test/xx broken")
		if n := len(f.requestsMatching("slow.test/x")); n != 3 {
			f.Errorf("%d requests for three pages", n)
		}
		time.Sleep(time.Minute) // the server's handler is still asleep
	})
}

func TestWhatIsNotReadDoesNotPass(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.host("a.test", routes{"/401": status(401), "/cut.xml": html("<urlset><url>")})
		for _, input := range []string{"401", "cut.xml"} {
			f.check("inputs: http://a.test/" + input)
			f.wantFailures(false, true)
		}
	})
}

func TestAFullyReadSiteIsNotResumed(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.host("a.test", routes{"/": links("http://u:s3cret@b.test/")})
		f.host("b.test", routes{"/": hang})
		for range 2 {
			f.check("inputs: http://a.test/", "recursive: true", "max_time: 5s")
			if !slices.ContainsFunc(f.requestsMatching(""), func(h testnet.Hit) bool { return requestLine(h) == "GET a.test/" }) {
				f.Error("the site was not read")
			}
		}
		stored, _ := filepath.Glob(filepath.Join(f.store, "check", "*.db"))
		if data, err := os.ReadFile(stored[0]); err != nil || bytes.Contains(data, []byte("s3cret")) {
			f.Errorf("the password is stored, or %v", err)
		}
	})
}

func TestEveryListedPageIsRead(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.host("a.test", routes{
			"/i.xml": html("<sitemapindex><sitemap><loc>/s.txt</loc></sitemap></sitemapindex>"),
			"/s.txt": typed("text/plain", "http://a.test/p"), "/p": links("gone"),
		})
		f.check("inputs: http://a.test/i.xml", "recursive: true", "max_depth: 0")
		f.want("a.test/s.txt working\na.test/gone broken\na.test/p working")
		f.write("site/map.xml", "<urlset><url><loc>http://a.test/d/</loc></url></urlset>", "site/d/index.html", "<a href=gone>")
		f.check("inputs: site/map.xml", "base_url: http://a.test/", "offline: true")
		f.want("a.test/d/ working\ngone broken")
	})
}
