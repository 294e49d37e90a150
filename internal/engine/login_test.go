package engine_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

const loginForm = `<form method=post action=/login><input type=hidden name=token value=t><input name=user><input type=password name=pw>
	<input type=checkbox name=off><input type=checkbox name=on checked><select name=s><option>a<option selected value=b>B</select>
	<input name=no disabled><button name=go value=1></button><button name=cancel></button></form>`

// loginSite is a site that needs a login, and whose sessions expire after a number of pages.
type loginSite struct {
	sync.Mutex
	pagesPerSession, pagesLeft, logins int
	loggedOut                          http.HandlerFunc // serves the requests that have no valid session
}

func (m *loginSite) routes(pages routes) routes {
	all := routes{"/robots.txt": html("User-agent: *\nDisallow: /login"), "/welcome": html("Hello")}
	all["/login"] = func(w http.ResponseWriter, r *http.Request) {
		m.Lock()
		defer m.Unlock()
		_ = r.ParseForm()
		if r.PostForm.Encode() != "go=1&on=on&pw=s3cret&s=b&token=t&user=me" {
			html(loginForm)(w, r)
			return
		}
		m.logins, m.pagesLeft = m.logins+1, m.pagesPerSession
		respond(http.StatusFound, "Location", "/welcome", "Set-Cookie", fmt.Sprint("session=", m.logins))(w, r)
	}
	for path, page := range pages {
		all[path] = func(w http.ResponseWriter, r *http.Request) {
			m.Lock()
			defer m.Unlock()
			if r.Header.Get("Cookie") != fmt.Sprint("session=", m.logins) || m.pagesLeft == 0 {
				m.loggedOut(w, r)
				return
			}
			m.pagesLeft--
			page(w, r)
		}
	}
	return all
}

func loginSpider(start ...string) *dogged.Spider {
	s := followAllSpider(start...)
	s.Login = &dogged.Login{URL: "http://a.test/login", Fields: map[string]string{"user": "me", "pw": "${env:SITE_PASSWORD}"}}
	return s
}

func TestAnExpiredSessionIsRenewedOnce(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	for name, loggedOut := range map[string]http.HandlerFunc{
		"redirect": redirectTo("/login?next=x"), "401": respond(http.StatusUnauthorized),
		"form": html(loginForm), "handler": html("Who are you?"),
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				site := &loginSite{pagesPerSession: 20, loggedOut: loggedOut}
				w.host("a.test", site.routes(routes{"/": links(numbered("/%d", 30)...), "*": html("")}))
				w.host("b.test", routes{"/": html("")})
				spider := loginSpider("http://b.test/", "http://a.test/")
				follow := spider.Handlers["start"]
				spider.Handlers["start"] = func(ctx context.Context, p *dogged.Page) error {
					if string(p.Body) == "Who are you?" {
						return dogged.ErrLoggedOut
					}
					return follow(ctx, p)
				}
				w.options = options.Options{PerHost: 8, Delay: options.Zero, MaxPages: 5, Cache: true}
				w.crawl(spider)
				w.wantRequests("a.test/login", "a.test/login", "a.test/login")
				if w.net.Hits()[2].URL != "a.test/welcome" {
					w.Errorf("something came before the login: %v", w.net.Hits()[:3])
				}
				w.options.MaxPages = 10
				w.crawl(spider)
				if site.logins != 1 {
					w.Error("the session did not outlive the run")
				}
				w.options.MaxPages = 0
				if q := w.crawl(spider).Requests; site.logins != 2 || q.Done != 32 || w.report.Items.Stored != 32 {
					w.Errorf("%d logins, %+v", site.logins, q)
				}
				w.wantNotStored("s3cret")
			})
		})
	}
}

func TestAForbiddenPageDoesNotCauseEndlessLogins(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenario(t, func(w *world) {
		site := &loginSite{pagesPerSession: 100, loggedOut: redirectTo("/login")}
		w.host("a.test", site.routes(routes{
			"/": links(append([]string{"/admin"}, numbered("/%d", 20)...)...), "/admin": redirectTo("/login"), "*": html(""),
		}))
		if q := w.crawl(loginSpider("http://a.test/")).Requests; site.logins > 3 || q.Done != 21 {
			w.Errorf("%d logins, %+v", site.logins, q)
		}
		w.wantRequestState("a.test/admin", "failed http 2", "even right after a login")
	})
}

func TestALoginThatFailsStopsTheRun(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	t.Setenv("WRONG", "s3cret!")
	form := func(old, replacement string) routes {
		return routes{"/login": html(strings.Replace(loginForm, old, replacement, 1))}
	}
	for want, c := range map[string]struct {
		fields map[string]string
		pages  routes
		posts  int
	}{
		"showed the form again":          {fields: map[string]string{"pw": "${env:WRONG}"}, posts: 1},
		"must come from the environment": {fields: map[string]string{"pw": "s3cret"}},
		`did you mean "user"`:            {fields: map[string]string{"usr": "me"}},
		"send the password to b.test":    {pages: form("/login", "http://b.test/")},
		"not sent by POST":               {pages: form("post", "get")},
		"sent on to b.test": {
			pages: routes{"/login": inSequence(html(loginForm), respond(307, "Location", "http://b.test/"))}, posts: 1,
		},
		"seemed to work": {pages: routes{"/": redirectTo("/login")}, posts: 2},
	} {
		scenarioAt(t, t.TempDir(), func(w *world) {
			pages, spider := (&loginSite{}).routes(nil), loginSpider("http://a.test/")
			maps.Copy(pages, c.pages)
			maps.Copy(spider.Login.Fields, c.fields)
			w.host("a.test", pages)
			w.host("b.test", nil)
			failure := w.crawlExpectingError(spider)
			posts := slices.DeleteFunc(w.hits(""), func(h testnet.Hit) bool {
				return h.Header.Get("Origin") == "" || h.URL != "a.test/login"
			})
			if !strings.Contains(failure, want) || strings.Contains(failure, "s3cret") ||
				len(posts) != c.posts || len(w.hits("b.test")) > 0 {
				w.Errorf("%s: %s, after %d posts", want, failure, len(posts))
			}
			w.wantRequestState("a.test/", "pending 0", "")
		})
	}
}

func TestALoginWaitsOutARateLimit(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenario(t, func(w *world) {
		pages := (&loginSite{pagesPerSession: 1}).routes(routes{"/": html("")})
		pages["/login"] = inSequence(respond(429, "Retry-After", "30"), respond(500), pages["/login"])
		w.host("a.test", pages)
		w.crawl(loginSpider("http://a.test/"))
		w.wantPages("a.test/")
		w.wantBetween("the second attempt", w.hits("a.test/login")[1].At, 30*time.Second, 31*time.Second)
	})
}

func TestALateResponseToAnOldSessionCausesNoNewLogin(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenarioAt(t, t.TempDir(), func(w *world) {
		site := &loginSite{pagesPerSession: 5, loggedOut: redirectTo("/login")}
		pages := site.routes(routes{"/": links(append([]string{"/slow"}, numbered("/%d", 6)...)...), "*": html("")})
		pages["/slow"] = inSequence(func(out http.ResponseWriter, r *http.Request) {
			time.Sleep(20 * time.Second)
			redirectTo("/login")(out, r)
		}, pages["*"])
		w.host("a.test", pages)
		if q := w.crawl(loginSpider("http://a.test/")).Requests; site.logins != 2 || q.Done != 8 {
			w.Errorf("%d logins, %+v", site.logins, q)
		}
	})
}
