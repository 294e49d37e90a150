package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/spider/spiderfile"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

func TestATrapThatGrowsInItsRedirectsEnds(t *testing.T) {
	scenario(t, func(w *world) {
		w.options.MaxPages = 50
		w.host("a.test", routes{"*": func(out http.ResponseWriter, r *http.Request) {
			if r.URL.RawQuery != "" || strings.HasPrefix(r.URL.Path, "/loop/") {
				redirectTo("a/")(out, r)
			} else {
				links("?more", "/loop/")(out, r)
			}
		}})
		if q := w.crawlSite("http://a.test/").Requests; q.Left() != 0 || q.Repeating != 1 || q.Dropped != 1 {
			w.Errorf("%+v", q)
		}
		w.wantRequestState("a.test/"+strings.Repeat("a/", weburl.MaxPathRepeats+2)+"?more", "dropped 0", "repeating itself")
		w.wantRequestState("a.test/loop/", "failed limit 1", "redirects")
	})
}

func TestABareURLFollowsFrames(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/docs/":     html(`<title>T</title><frameset><frame src=menu><frameset><FRAME SRC=main></frameset></frameset>`),
			"/docs/menu": html(`<p><iframe src=inner></iframe><iframe src=/outside></iframe><iframe src=about:blank></iframe>`),
			"/docs/main": html(`<p>A browser ignores this.<frame src=stray>`),
			"*":          html(`<p>`),
		})
		w.crawlSite("http://a.test/docs/")
		w.wantPages("a.test/docs/", "a.test/docs/menu", "a.test/docs/main", "a.test/docs/inner")
	})
}

func TestIgnoredPathParametersFollowTheCrawlsKeyRule(t *testing.T) {
	for rule, want := range map[int][]string{
		0:                   {"a.test/;sid=0", "a.test/a;sid=1"},
		weburl.FirstKeyRule: {"a.test/;sid=0", "a.test/a;sid=1", "a.test/a;sid=2", "a.test/;sid=3"},
	} {
		scenario(t, func(w *world) {
			spider := followAllSpider("http://a.test/;sid=0")
			spider.IgnoreParams = []string{"sid"}
			if rule != 0 {
				w.beginWithKeyRule(rule, spider.Start[0])
			}
			w.host("a.test", routes{"/moved": redirectTo("/;sid=3"), "*": links("/a;sid=1", "/a;sid=2", "/moved")})
			w.options.MaxPages = 2
			w.crawl(spider)
			w.options.MaxPages = 0
			w.crawl(spider)
			w.wantPages(want...)
			w.wantRequests("a.test/;sid=0", "a.test/;sid=0")
		})
	}
}

// beginWithKeyRule leaves a crawl with one seed, as a release with an earlier key rule would.
func (w *world) beginWithKeyRule(rule int, url string) {
	location, err := store.Locate(w.store)
	w.must(err)
	c, err := location.OpenForRun("test", store.Options{Lease: time.Minute})
	w.must(err)
	seed := &crawl.Request{URL: url, Label: crawl.StartLabel}
	engine.Identify(seed, nil)
	_, err = c.Begin(&crawl.RunSpec{Now: time.Now(), Spider: "test", KeyRule: rule, Seeds: []*crawl.Request{seed}})
	w.must(err)
	w.must(c.End(time.Now(), crawl.Stopped, "asked to stop"))
	w.must(c.Close())
}

func (w *world) crawlWithRules(rules string) *run.Report {
	path := filepath.Join(w.TempDir(), "test.yaml")
	w.must(os.WriteFile(path, []byte("name: test\nstart: http://a.test/\npages:\n  start:\n"+rules), 0o600))
	spider, err := spiderfile.Load(path)
	w.must(err)
	return w.run(spider)
}

const pngWithMarkup = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR<h1>noise</h1><a href=/noise>"

func TestASpiderFileDoesNotReadFilesAsHTML(t *testing.T) {
	typed := testnet.Typed
	endless := func(contentType, head string) http.HandlerFunc {
		return func(out http.ResponseWriter, r *http.Request) {
			typed(contentType, head)(out, r)
			endlessBody(out, r)
		}
	}
	encoded := func(contentType, body string) http.HandlerFunc {
		return func(out http.ResponseWriter, r *http.Request) {
			out.Header().Set("Content-Encoding", "gzip")
			typed(contentType, gzipped(body))(out, r)
		}
	}
	page := strings.Repeat("<p>filler</p>", 1000) + "<h1>read</h1>"
	texts := routes{
		"/octets": typed("application/octet-stream", page), "/as-png": typed("image/png", page), "/untyped": typed("", page),
		"/like-an-icon": html("\x00\x00\x01\x00<html>" + page), "/padded": typed("", string(make([]byte, 40))+"<html>"+page),
		"/packed": encoded("application/x-download", page), "/xml": typed("application/rss+xml", "<rss><h1>read</h1></rss>"),
		"/bmw": typed("application/octet-stream", "BMW "+page), "/stray": typed("application/unknown", "<main>\x01"+page),
		"/utf16": typed("text/html; charset=utf-16le", strings.Join(strings.Split("<h1>read</h1>", ""), "\x00")+"\x00"),
	}
	files := routes{
		"/png": typed("image/png", pngWithMarkup), "/as-html": html(pngWithMarkup), "/packed-png": encoded("", pngWithMarkup),
		"/zip": endless("application/octet-stream", "PK\x03\x04<h1>noise</h1>"), "/tar": endless("application/x-tar", "a.txt"),
		"/pdf": typed("application/pdf", "%PDF-1.7\n<h1>noise</h1>"),
	}
	scenario(t, func(w *world) {
		all, home := routes{}, "<h1>read</h1><a href=/cut></a>"
		for _, group := range []routes{texts, files} {
			for path, handler := range group {
				all[path], home = handler, home+"<a href="+path+"></a>"
			}
		}
		all["/"] = html(home)
		all["/cut"] = func(out http.ResponseWriter, r *http.Request) {
			out.Header().Set("Content-Length", "100")
			typed("application/octet-stream", "<h1>cut</h1>")(out, r)
		}
		w.host("a.test", all)
		q := w.crawlWithRules(`
    follow: a
    retry_if: {missing: h1}
    items:
      - {type: page, fields: {from: {page_url: true}, heading: h1}}
      - {type: reply, fields: {url: {page_url: true}, kind: [{header: Content-Type}, {value: none}]}}
`).Requests
		got := w.printed.String()
		if strings.Count(got, `"heading"`) != len(texts)+1 || strings.Count(got, `"heading":"read"`) != len(texts)+1 ||
			strings.Count(got, `"kind"`) != len(all)-1 || q.Unread != int64(len(files)) || q.Accepted != int64(len(all)) {
			w.Errorf("%+v, and the items\n%s", q, got)
		}
		w.wantRequestState("a.test/zip", "done 1", "not read as HTML: application/zip")
		w.wantRequestState("a.test/cut", "failed network 4", "")
	})
}

func TestAGoHandlerGetsTheWholeOfAFile(t *testing.T) {
	scenario(t, func(w *world) {
		body := pngWithMarkup + string(make([]byte, 5000))
		w.host("a.test", routes{"/": testnet.Typed("image/png", body)})
		report := w.crawl(&dogged.Spider{Name: "test", Start: []string{"http://a.test/"}, Handlers: dogged.Handlers{
			"start": func(_ context.Context, p *dogged.Page) error {
				return p.Emit("file", "", map[string]string{"whole": fmt.Sprint(string(p.Body) == body)})
			},
		}})
		if !slices.Equal(w.values("whole"), []string{"true"}) || report.Requests.Unread != 0 {
			w.Errorf("%s", &w.printed)
		}
	})
}

func TestADateResumesADownloadOnlyIfItIsStrong(t *testing.T) {
	old, data := randomBytes(1), randomBytes(2)
	for name, c := range map[string]struct {
		etag    string
		age     time.Duration
		first   []byte
		resumed bool
	}{
		"an old date":               {"", time.Hour, data, true},
		"a date with a weak ETag":   {`W/"v"`, time.Hour, old, false},
		"a date in the same second": {"", 0, old, false},
	} {
		scenario(t, func(w *world) {
			modified := time.Now().Add(-c.age)
			dated := func(data []byte, maxBytes int) http.HandlerFunc {
				return func(out http.ResponseWriter, r *http.Request) {
					if c.etag != "" {
						out.Header().Set("ETag", c.etag)
					}
					http.ServeContent(&cutAfter{out, maxBytes}, r, "", modified, bytes.NewReader(data))
				}
			}
			w.host("cdn.test", routes{"/f": inSequence(dated(c.first, 500), dated(data, 1<<30))})
			got := w.download("//cdn.test/f")["http://cdn.test/f"]
			if resumed := w.hits("cdn.test/f")[1].Header.Get("If-Range") != ""; !bytes.Equal(got, data) || resumed != c.resumed {
				w.Errorf("%s: resumed is %v, and the file has %d bytes", name, resumed, len(got))
			}
		})
	}
}
