package engine_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/options"
)

// worksOnce serves each URL once with first, and from then on with used. The site's lock guards it.
func worksOnce(first, used http.HandlerFunc) http.HandlerFunc {
	seen := map[string]bool{}
	return func(w http.ResponseWriter, r *http.Request) {
		if seen[r.URL.Path] {
			used(w, r)
		} else {
			seen[r.URL.Path] = true
			first(w, r)
		}
	}
}

func TestAUsedUpCanaryEndsNoSession(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	for name, c := range map[string]struct {
		used, loggedOut http.HandlerFunc
		publicStart     bool
		logins          int
	}{
		"410":                          {respond(410), redirectTo("/login"), false, 1},
		"the 404 that guests get":      {respond(404), respond(404), false, 1},
		"a redirect to the login":      {redirectTo("/login"), redirectTo("/login"), false, 1},
		"404, and the start is public": {respond(404), redirectTo("/login"), true, 2},
		"410 for guests too":           {respond(410), respond(410), true, 2},
	} {
		t.Run(name, func(t *testing.T) {
			scenarioAt(t, t.TempDir(), func(w *world) {
				site, pages := &memberSite{loggedOut: c.loggedOut}, numbered("/%d", 20)
				start := links(slices.Insert(slices.Clone(pages), 12, "/admin")...)
				if c.publicStart {
					site.public = routes{"/": start}
				}
				w.host("a.test", site.routes(routes{"/": start, "/admin": respond(403), "*": worksOnce(memberPage, c.used)}))
				w.options = options.Options{PerHost: 8, Delay: options.Zero}
				report := w.crawl(memberSpider("http://a.test/login"))
				w.wantRequestState("a.test/admin", "failed http 1", "403")
				if report.Requests.Done != 21 || site.logins != c.logins {
					w.Errorf("%d logins, %+v", site.logins, report.Requests)
				}
			})
		})
	}
}

// lateAnswer has the site decide on its response at once, and deliver it after the crawl has heard that the session is over.
func lateAnswer(page http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page(w, r)
		time.Sleep(5 * time.Second)
	}
}

func TestAPageInFlightWhenTheSessionEndsIsKeptOnlyIfItIsAMembers(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	t.Run("a page and a file that work once", func(t *testing.T) {
		scenarioAt(t, t.TempDir(), func(w *world) {
			site, pages := &memberSite{expireAt: []int{6}, loggedOut: redirectTo("/login")}, numbered("/%d", 8)
			start := `<a href=/once></a><a href=/file download></a><a href=` + strings.Join(pages, "></a><a href=") + "></a>"
			all := site.routes(routes{"/": html(start), "*": worksOnce(memberPage, respond(410))})
			all["/once"], all["/file"] = lateAnswer(all["*"]), lateAnswer(all["*"])
			w.host("a.test", all)
			w.options = options.Options{PerHost: 3, Files: w.TempDir()}
			w.crawl(memberSpider("http://a.test/login"))
			w.wantMemberPages(append(pages, "/once"))
			w.wantRequestState("a.test/file", "done 1", "")
		})
	})
	t.Run("a guest's version", func(t *testing.T) {
		scenarioAt(t, t.TempDir(), func(w *world) {
			site := &memberSite{expireAt: []int{2}, loggedOut: redirectTo("/login"), public: routes{"/both": html("<h1>guest</h1>")}}
			all := site.routes(routes{"/": links("/both", "/1"), "*": memberPage})
			all["/both"] = lateAnswer(all["*"])
			w.host("a.test", all)
			w.options = options.Options{PerHost: 8, Delay: options.Zero}
			w.crawl(memberSpider("http://a.test/login"))
			w.wantMemberPages([]string{"/both", "/1"})
		})
	})
}

func TestARedirectThatWorksOnceFailsWithItsCause(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenarioAt(t, t.TempDir(), func(w *world) {
		site := &memberSite{expireAt: []int{3}, loggedOut: redirectTo("/login")}
		w.host("a.test", site.routes(routes{
			"/": links("/once"), "/once": worksOnce(redirectTo("/once/view"), respond(410)), "*": memberPage,
		}))
		w.crawl(memberSpider("http://a.test/login"))
		w.wantRequestState("a.test/once", "failed http 1", "410 Gone; it was sent again because the session had ended")
	})
}

func TestEvery404IsCheckedIfGuestsGet404(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenarioAt(t, t.TempDir(), func(w *world) {
		site, broken, pages := &memberSite{loggedOut: respond(404)}, numbered("/broken?n=%d", 51), numbered("/%d", 12)
		w.host("a.test", site.routes(routes{
			"/": links(slices.Concat(broken, pages)...), "/broken": respond(404), "/0": site.logOut(memberPage), "*": memberPage,
		}))
		w.options = options.Options{Concurrency: 1}
		if q := w.crawl(memberSpider("http://a.test/login")).Requests; q.Done != 13 {
			w.Errorf("got %+v", q)
		}
	})
}

func TestALoginPageOutOfOrderFailsNoPage(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenarioAt(t, t.TempDir(), func(w *world) {
		site, pages := &memberSite{expireAt: []int{4}, loggedOut: redirectTo("/login")}, numbered("/%d", 8)
		all := site.routes(routes{"/": links(pages...), "*": memberPage})
		login, closed := all["/login"], html("Back soon")
		all["/login"] = inSequence(login, login, closed, closed, closed, closed, login)
		w.host("a.test", all)
		w.crawl(memberSpider("http://a.test/login"))
		w.wantMemberPages(pages)
	})
}

func TestAQueuedFormGetsTheNewSessionsToken(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	for name, c := range map[string]struct {
		holder, field, header string
		failed                int64
	}{
		"a hidden field": {holder: `<input id=t type=hidden name=csrfmiddlewaretoken value="%s">`, field: "csrfmiddlewaretoken"},
		"a header": {
			holder: `<meta name=csrf-param content=authenticity_token><meta id=t name=csrf-token content="%s">`, header: "X-Csrf-Token",
		},
		"a name that says nothing": {holder: `<input id=t type=hidden name=t value="%s">`, field: "t", failed: 4},
	} {
		t.Run(name, func(t *testing.T) {
			scenarioAt(t, t.TempDir(), func(w *world) {
				site := &memberSite{expireAt: []int{4}, loggedOut: redirectTo("/login")}
				token := func() string { return fmt.Sprint("tok", site.session) }
				w.host("a.test", site.routes(routes{
					"/": func(w http.ResponseWriter, r *http.Request) { html(fmt.Sprintf(c.holder, token()))(w, r) },
					"/show": func(w http.ResponseWriter, r *http.Request) {
						if r.PostFormValue(c.field)+r.Header.Get("X-Csrf-Token") != token() {
							w.WriteHeader(http.StatusForbidden)
						}
						html("<h1>"+r.PostFormValue("id")+"</h1>")(w, r)
					},
				}))
				spider := loginSpider("http://a.test/")
				spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
					_, rest, _ := strings.Cut(string(p.Body), `"`)
					token, _, _ := strings.Cut(rest, `"`)
					for id := range 6 {
						headers, body := map[string]string{"Content-Type": "application/x-www-form-urlencoded"}, fmt.Sprint("id=", id)
						if c.header != "" {
							headers[c.header] = token
						} else {
							body += "&" + c.field + "=" + token
						}
						w.must(p.Enqueue(dogged.Request{URL: "/show", Label: "show", Method: "POST", Headers: headers, Body: []byte(body)}))
					}
					return nil
				}
				spider.Handlers["show"] = func(_ context.Context, p *dogged.Page) error {
					return p.Emit("row", "", map[string]string{"id": p.Text("h1")})
				}
				w.options = options.Options{Concurrency: 1}
				if q := w.crawl(spider).Requests; q.Failed != c.failed || !slices.Equal(w.values("id"), numbered("%d", 6-int(c.failed))) {
					w.Errorf("got %q, and %+v", w.values("id"), q)
				}
				if c.failed > 0 {
					w.wantRequestState("a.test/show", "failed http 1", "a token of a session that has ended")
				}
			})
		})
	}
}
