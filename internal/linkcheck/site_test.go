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
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/docs/": status(301, "Location", "http://www.a.test/docs/")})
		w.host("www.a.test", routes{
			"/robots.txt": typed("text/plain", "User-agent: *\nDisallow: /docs/secret"),
			"/docs/": links("one#x", "secret", "/blog", "http://b.test/",
				"file:///etc/passwd", "http://inside.test/", "logout"),
			"/docs/one":    html(`<p id=x><img src=i.png><a href="http://b.test/#y"></a><a href="gone"></a><a href="#z"></a>`),
			"/docs/secret": links("unseen"), "/blog": links("unseen"), "/docs/i.png": typed("image/png", ""),
		})
		w.host("b.test", routes{
			"/robots.txt": typed("text/plain", "User-agent: *\nDisallow: /"), "/": html("<a id=y href=unseen>"),
		})
		w.net.HostAt("inside.test", "10.0.0.1", routes{"/": html("")})
		config := []string{"inputs: http://a.test/docs/", "recursive: true", "ignore: logout"}
		w.check(config...)
		w.want(`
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
		w.wantWire(append(pages, "GET a.test/robots.txt", "GET www.a.test/robots.txt",
			"HEAD www.a.test/docs/secret", "HEAD www.a.test/blog", "HEAD www.a.test/docs/i.png", "GET b.test/")...)
		if r := w.report.Results[9]; r.Source != "http://www.a.test/docs/one" || r.Line != 1 {
			w.Errorf("%+v", r)
		}
		w.check(config...) // the site is read anew, since it is what gets edited
		w.wantWire(pages...)

		err := w.try("inputs: http://b.test/", "recursive: true")
		if err == nil || !strings.Contains(err.Error(), "robots.txt disallows") {
			w.Errorf("a start that may not be read: %v", err)
		}
		w.check("inputs: [http://b.test/, http://b.test/gone, http://www.a.test/docs/i.png]")
		w.want("b.test/gone broken 404\nwww.a.test/docs/i.png unknown 200\nb.test/unseen broken 404")
	})
}

func TestARecursiveCheckResumes(t *testing.T) {
	pgtest.OnBothStores(t, func(t *testing.T, store string) {
		scenarioAt(t, store, func(w *world) {
			mended := false
			w.host("a.test", routes{
				"/": links("flaky", "one"), "/one": links("two"),
				"/flaky": func(out http.ResponseWriter, r *http.Request) {
					if !mended {
						http.NotFound(out, r)
					}
				},
				"/two": func(out http.ResponseWriter, r *http.Request) {
					if !mended {
						w.stop()
						hang(out, r)
					}
				},
			})
			w.check("inputs: http://a.test/", "recursive: true")
			w.want("a.test/flaky broken\na.test/one working\na.test/two unknown 0 not asked; the check was stopped")
			mended = true
			w.check("inputs: http://a.test/", "recursive: true")
			w.want("a.test/flaky working\na.test/one working\na.test/two working")
			w.wantWire("GET a.test/flaky", "GET a.test/two")
		})
	})
}

func TestSitemapsAreInputs(t *testing.T) {
	scenario(t, func(w *world) {
		const sitemap = "<urlset>\n<url><loc>http://a.test/p</loc></url>\n<url><loc>http://a.test/gone</loc></url></urlset>"
		w.host("a.test", routes{
			"/index.xml": html("<sitemapindex><sitemap><loc>http://a.test/index.xml</loc></sitemap><sitemap><loc>http://a.test/s.xml</loc></sitemap></sitemapindex>"),
			"/s.xml":     typed("application/xml", sitemap), "/p": links("q"), "/q": links("unseen"),
		})
		w.check("inputs: http://a.test/index.xml")
		w.want("a.test/index.xml working\na.test/s.xml working\na.test/q working\na.test/p working\na.test/gone broken 404")
		w.write("sitemap.xml", sitemap)
		w.check("inputs: sitemap.xml")
		w.want("a.test/p working\na.test/gone broken 404\na.test/q working")
		if r := w.report.Results[1]; r.Source != "sitemap.xml" || r.Line != 3 {
			w.Errorf("%+v", r)
		}
	})
}

func TestASecondCheckDoesNotWaitForTheFirst(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"*": html("")})
		w.checkURLs("a.test/known working")
		o := NewOptions()
		o.Web.Store = w.store
		first, err := openLedger(&inputs{Options: o}, nil)
		if err != nil {
			w.Fatal(err)
		}
		defer first.Close()
		w.checkURLs("a.test/known working\na.test/new working")
		w.wantWire("HEAD a.test/new")
		if len(w.notices) != 1 || !strings.Contains(w.notices[0], "another check") {
			w.Errorf("%q", w.notices)
		}
	})
}

func TestASlowSiteHoldsUpNoOtherHost(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("slow.test", routes{"*": func(out http.ResponseWriter, r *http.Request) {
			time.Sleep(1500 * time.Millisecond)
			links(r.URL.Path+"x", "http://free.test"+r.URL.Path)(out, r)
		}})
		w.host("free.test", routes{})
		w.write("a.txt", "http://free.test/file")
		w.check("inputs: [a.txt, http://slow.test/]", "recursive: true", "max_time: 5500ms")
		w.want("free.test/file broken\nslow.test/x working\nfree.test/ broken\nslow.test/xx working\nfree.test/x broken\nslow.test/xxx unknown\nfree.test/xx broken")
		if n := len(w.seen("slow.test/x")); n != 3 {
			w.Errorf("%d requests for three pages", n)
		}
		time.Sleep(time.Minute) // the server's handler is still asleep
	})
}

func TestWhatIsNotReadDoesNotPass(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/401": status(401), "/cut.xml": html("<urlset><url>")})
		for _, input := range []string{"401", "cut.xml"} {
			w.check("inputs: http://a.test/" + input)
			w.wantOutcome(false, true)
		}
	})
}

func TestAFullyReadSiteIsNotResumed(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links("http://u:s3cret@b.test/")})
		w.host("b.test", routes{"/": hang})
		for range 2 {
			w.check("inputs: http://a.test/", "recursive: true", "max_time: 5s")
			if !slices.ContainsFunc(w.seen(""), func(h testnet.Hit) bool { return wire(h) == "GET a.test/" }) {
				w.Error("the site was not read")
			}
		}
		stored, _ := filepath.Glob(filepath.Join(w.store, "check", "*.db"))
		if data, err := os.ReadFile(stored[0]); err != nil || bytes.Contains(data, []byte("s3cret")) {
			w.Errorf("the password is stored, or %v", err)
		}
	})
}

func TestEveryListedPageIsRead(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/i.xml": html("<sitemapindex><sitemap><loc>/s.txt</loc></sitemap></sitemapindex>"),
			"/s.txt": typed("text/plain", "http://a.test/p"), "/p": links("gone"),
		})
		w.check("inputs: http://a.test/i.xml", "recursive: true", "max_depth: 0")
		w.want("a.test/s.txt working\na.test/gone broken\na.test/p working")
		w.write("site/map.xml", "<urlset><url><loc>http://a.test/d/</loc></url></urlset>", "site/d/index.html", "<a href=gone>")
		w.check("inputs: site/map.xml", "base_url: http://a.test/", "offline: true")
		w.want("a.test/d/ working\ngone broken")
	})
}
