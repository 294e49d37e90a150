package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/options"
)

// memberSite is a site whose pages need a login, and whose sessions can be ended at any request.
type memberSite struct {
	sync.Mutex
	session, logins int // session is 0 while nobody is logged in
	requests        int // for pages, in a session
	// expireAt are the numbers of the requests that find the session ended, and onRequest is told of each.
	expireAt  []int
	onRequest func(n int)
	loggedOut http.HandlerFunc
	// public are paths that anyone may see, in another version.
	public routes
}

func (m *memberSite) routes(pages routes) routes {
	all := routes{"/robots.txt": html(""), "/welcome": html("Hello")}
	all["/sso"] = func(w http.ResponseWriter, r *http.Request) { redirectTo("/login?"+r.URL.RawQuery)(w, r) }
	all["/login"] = func(w http.ResponseWriter, r *http.Request) {
		m.Lock()
		defer m.Unlock()
		switch {
		case r.Method == http.MethodPost && r.FormValue("pw") == "s3cret":
			m.logins++
			m.session = m.logins
			respond(http.StatusFound, "Location", "/welcome", "Set-Cookie", fmt.Sprint("session=", m.session))(w, r)
		case m.admits(r) && r.FormValue("next") != "": // as Django's admin does, whatever the page
			redirectTo("/")(w, r)
		default:
			html(loginForm)(w, r)
		}
	}
	for path, page := range pages {
		all[path] = func(w http.ResponseWriter, r *http.Request) {
			// Responses overtake each other, on their way in and on their way out.
			delay := time.Duration(crc32.ChecksumIEEE([]byte(r.URL.String()))%7) * time.Millisecond
			time.Sleep(delay)
			m.serve(page)(w, r)
			time.Sleep(9*time.Millisecond - delay)
		}
	}
	return all
}

func (m *memberSite) admits(r *http.Request) bool {
	return m.session != 0 && r.Header.Get("Cookie") == fmt.Sprint("session=", m.session)
}

func (m *memberSite) serve(page http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		m.Lock()
		defer m.Unlock()
		if m.admits(r) {
			if m.requests++; slices.Contains(m.expireAt, m.requests) {
				m.session = 0
			}
			if m.onRequest != nil {
				m.onRequest(m.requests)
			}
		}
		switch {
		case m.admits(r):
			page(w, r)
		case m.public[r.URL.Path] != nil:
			m.public[r.URL.Path](w, r)
		default:
			m.loggedOut(w, r)
		}
	}
}

// logOut ends the session, and then responds.
func (m *memberSite) logOut(response http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		m.session = 0
		response(w, r)
	}
}

func redirectWithNext(path string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { redirectTo(path+"?next="+r.URL.Path)(w, r) }
}

var waysToAskForALogin = map[string]http.HandlerFunc{
	"a redirect":           redirectTo("/login"),
	"a redirect with next": redirectWithNext("/login"),
	"two redirects":        redirectWithNext("/sso"),
	"a 401":                respond(http.StatusUnauthorized),
	"the form in a 200":    html(loginForm),
	"the form in a 403": func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		html(loginForm)(w, r)
	},
	"a redirect to the form on the start page": func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			html(loginForm)(w, r)
		} else {
			redirectTo("/")(w, r)
		}
	},
	"a 403":                   respond(http.StatusForbidden),
	"a 404":                   respond(http.StatusNotFound),
	"a redirect out of scope": redirectTo("http://sso.test/"),
	"a redirect to a guest's start page": func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			html("<h1>guest</h1>")(w, r)
		} else {
			redirectTo("/")(w, r)
		}
	},
	"a redirect to a notice":             redirectTo("/welcome"),
	"a redirect that deletes the cookie": respond(http.StatusFound, "Location", "/login", "Set-Cookie", "session=; Max-Age=0"),
}

// memberSpider gives an item with each page's text. The item's key is the URL that the page came from.
func memberSpider(loginURL string) *dogged.Spider {
	s := loginSpider("http://a.test/")
	s.Login.URL = loginURL
	s.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
		p.Follow("a:not([download])", "start")
		p.Download("a[download]", "file")
		return p.Emit("page", p.URL, map[string]string{"seen": p.URL + " " + p.Text("h1")})
	}
	return s
}

func memberPage(w http.ResponseWriter, r *http.Request) { html("<h1>member</h1>")(w, r) }

func (w *world) wantMemberPages(paths []string) {
	w.Helper()
	want := []string{"a.test/ "}
	for _, path := range paths {
		want = append(want, "a.test"+path+" member")
	}
	got := slices.DeleteFunc(w.values("seen"), func(seen string) bool { return seen == "" })
	if slices.Sort(want); !slices.Equal(got, want) || w.report.Requests.Failed > 0 {
		w.Errorf("got %q, and %+v", got, w.report.Requests)
	}
}

func TestASessionCanEndAtAnyMoment(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	rapid.Check(t, func(r *rapid.T) {
		way := rapid.SampledFrom(slices.Sorted(maps.Keys(waysToAskForALogin))).Draw(r, "way")
		loginURL := rapid.SampledFrom([]string{"http://a.test/login", "http://a.test/login?next=/"}).Draw(r, "login")
		perHost := rapid.IntRange(1, 8).Draw(r, "per host")
		// No rule could tell a page from a logout link if every session ended at that page, so sessions last a few requests.
		var expireAt []int
		at := 0
		for _, gap := range rapid.SliceOfN(rapid.IntRange(3, 12), 0, 6).Draw(r, "gaps") {
			at += gap
			expireAt = append(expireAt, at-1)
		}
		stopAt := rapid.SliceOfN(rapid.IntRange(1, 40), 0, 3).Draw(r, "stops")
		if !t.Run("", func(t *testing.T) {
			scenarioAt(t, t.TempDir(), func(w *world) {
				site := &memberSite{expireAt: expireAt, loggedOut: waysToAskForALogin[way]}
				site.onRequest = func(n int) {
					if slices.Contains(stopAt, n) {
						w.stop()
					}
				}
				pages, moved := numbered("/%d", 12), numbered("/old/%d", 6)
				w.host("a.test", site.routes(routes{"/": links(slices.Concat(pages, moved)...), "*": func(w http.ResponseWriter, r *http.Request) {
					if n, isOld := strings.CutPrefix(r.URL.Path, "/old/"); isOld {
						redirectTo("/new/"+n)(w, r)
					} else {
						memberPage(w, r)
					}
				}}))
				w.options = options.Options{PerHost: perHost, Delay: options.Zero}
				for w.crawl(memberSpider(loginURL)).Requests.Left() > 0 {
					continue
				}
				w.wantMemberPages(slices.Concat(pages, numbered("/new/%d", 6)))
			})
		}) {
			r.Fatal("the items differ from those of an undisturbed crawl")
		}
	})
}

func TestALogoutLinkIsNamedAndNotFollowedAgain(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	forget := respond(http.StatusOK, "Content-Type", "text/html", "Set-Cookie", "session=; Max-Age=0")
	for name, c := range map[string]struct {
		link      string // each page has its own
		response  http.HandlerFunc
		public    bool
		maxLogins int
	}{
		"named, to the login":                  {"/logout?n=%d", redirectTo("/login"), false, 3},
		"named, with a token":                  {"/%d?do=logout&sectok=4f2a", redirectTo("/login"), false, 1},
		"named, with a page":                   {"/user/sign-out/%d", html("Bye"), false, 3},
		"named in the query, on a public site": {"/%d?do=logout", redirectTo("/login"), true, 3},
		"named, to a public start page":        {"/logout.php?n=%d", redirectTo("/"), true, 3},
		"unnamed, to the login":                {"/bye?do=it&token=%d", redirectTo("/login"), false, 9},
		"unnamed, to the start page":           {"/bye?do=it&token=%d", redirectTo("/"), false, 11},
		"unnamed, to a notice":                 {"/bye?do=it&token=%d", redirectTo("/welcome"), false, 11},
		"unnamed, and it deletes the cookie":   {"/bye?do=it&token=%d", forget, false, 9},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				site := &memberSite{loggedOut: redirectWithNext("/login"), public: routes{}}
				pages, logouts := numbered("/%d", 20), numbered(c.link, 20)
				var refs []string
				for i := range pages {
					refs = append(refs, pages[i], logouts[i])
					if c.public {
						site.public[pages[i]], site.public["/"] = html("<h1>guest</h1>"), html("<h1>guest</h1>")
					}
				}
				w.host("a.test", site.routes(routes{"/": links(refs...), "*": func(w http.ResponseWriter, r *http.Request) {
					if slices.Contains(logouts, r.URL.String()) {
						site.logOut(c.response)(w, r)
					} else {
						memberPage(w, r)
					}
				}}))
				var log bytes.Buffer
				w.options = options.Options{PerHost: 8, Delay: options.Zero, MaxPages: 15, Log: slog.New(slog.NewTextHandler(&log, nil))}
				w.crawl(memberSpider("http://a.test/login"))
				w.options.MaxPages = 0 // what the first run has learned is stored
				report := w.crawl(memberSpider("http://a.test/login"))
				w.wantMemberPages(pages)
				w.wantRequestState("a.test"+logouts[19], "dropped 0", "logs the crawl out")
				named, _, _ := strings.Cut(logouts[0], "=")
				if site.logins > c.maxLogins || report.Requests.Dropped != 20 || !strings.Contains(log.String(), named) {
					w.Errorf("%d logins, %+v\n%s", site.logins, report.Requests, &log)
				}
			})
		})
	}
}

func TestPagesThatEndTheSessionTakeNoOthersWithThem(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	for name, logouts := range map[string][]string{
		"two ids":             {"/index.php?id=20", "/index.php?id=21"},
		"two tokens":          {"/index.php?t=0f3a77c1d2", "/index.php?t=9be2c04a11"},
		"a path and no query": {"/index.php"},
	} {
		t.Run(name, func(t *testing.T) {
			scenarioAt(t, t.TempDir(), func(w *world) {
				site, pages := &memberSite{loggedOut: redirectTo("/login")}, numbered("/index.php?id=%d", 8)
				w.host("a.test", site.routes(routes{"/": links(slices.Concat(logouts, pages)...), "*": func(w http.ResponseWriter, r *http.Request) {
					if slices.Contains(logouts, r.URL.String()) {
						site.logOut(redirectTo("/login"))(w, r)
					} else {
						memberPage(w, r)
					}
				}}))
				if report := w.crawl(memberSpider("http://a.test/login")); report.Requests.Dropped != int64(len(logouts)) {
					w.Errorf("got %+v", report.Requests)
				}
				w.wantMemberPages(pages)
			})
		})
	}
}

func TestSessionsTooShortForAPageConvictNoLink(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenarioAt(t, t.TempDir(), func(w *world) {
		site := &memberSite{loggedOut: redirectTo("/login")}
		for n := 2; n < 100; n += 2 { // each session serves one request
			site.expireAt = append(site.expireAt, n)
		}
		w.host("a.test", site.routes(routes{"/": links("/old"), "/old": redirectTo("/new"), "/new": memberPage}))
		w.crawl(memberSpider("http://a.test/login"))
		w.wantRequestState("a.test/old", "failed http 1", "too short")
	})
}

func TestWhatOnlyLooksLikeALogoutIsCrawled(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenario(t, func(w *world) {
		site, pages := &memberSite{loggedOut: redirectTo("/login")}, append(numbered("/%d", 5), "/wiki/Logout", "/search?q=logout&csrf=1")
		all := site.routes(routes{"/": links(pages...), "*": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Set-Cookie", "flash=; Max-Age=0")
			memberPage(w, r)
		}})
		all["/welcome"] = respond(http.StatusOK, "Set-Cookie", "flash=Hello; Path=/welcome")
		w.host("a.test", all)
		w.crawl(memberSpider("http://a.test/login"))
		w.wantMemberPages(pages)
		if site.logins > 2 {
			w.Errorf("%d logins", site.logins)
		}
	})
}

func TestALoginThatStopsWorkingDropsNoPage(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenarioAt(t, t.TempDir(), func(w *world) {
		site := &memberSite{loggedOut: redirectTo("/login")}
		for n := 15; n < 100; n++ {
			site.expireAt = append(site.expireAt, n)
		}
		w.host("a.test", site.routes(routes{"/": links(numbered("/%d", 30)...), "*": memberPage}))
		failure := w.crawlExpectingError(memberSpider("http://a.test/login"))
		c := w.open()
		defer c.Close()
		status, err := c.Status(time.Now())
		w.must(err)
		if q := status.Requests; !strings.Contains(failure, "seemed to work") || site.logins > 5 || q.Dropped+q.Failed > 0 {
			w.Errorf("%s, after %d logins: %+v", failure, site.logins, q)
		}
	})
}

func TestTheLoginPageIsNotSavedAsADownload(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenario(t, func(w *world) {
		site := &memberSite{expireAt: []int{2}, loggedOut: html(loginForm)}
		w.host("a.test", site.routes(routes{"/": html(`<a href=/a.html download></a>`), "*": memberPage}))
		w.options.Files = w.TempDir()
		w.crawl(memberSpider("http://a.test/login"))
		if sizes := w.values("size"); site.logins != 2 || !slices.Equal(sizes, []string{"", fmt.Sprint(len("<h1>member</h1>"))}) {
			w.Errorf("%d logins, and files of the sizes %q", site.logins, sizes)
		}
	})
}
