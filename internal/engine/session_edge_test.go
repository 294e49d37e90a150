package engine_test

import (
	"net/http"
	"slices"
	"testing"
)

// crawlOneByOne crawls a member site to its end with one request in flight, so that the site's counts fall on known requests.
func (w *world) crawlOneByOne() {
	w.Helper()
	w.options.Concurrency = 1
	for w.crawl(memberSpider("http://a.test/login")).Requests.Left() > 0 {
		continue
	}
}

func TestARedirectOfAnEndedSessionIsNotFollowed(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenarioAt(t, t.TempDir(), func(w *world) {
		// The first redirect is a guest's but looks harmless. It is followed only after /1 has brought about a new login.
		site := &memberSite{expireAt: []int{2}, loggedOut: func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/page" {
				redirectTo("http://sso.a.test/page")(w, r)
			} else {
				redirectTo("/login")(w, r)
			}
		}}
		w.host("a.test", site.routes(routes{"/": links("/page", "/1"), "*": memberPage}))
		w.host("sso.a.test", routes{"/robots.txt": inSequence(respond(429, "Retry-After", "30"), html("")), "*": html("<h1>sso</h1>")})
		w.crawlOneByOne()
		w.wantMemberPages([]string{"/page", "/1"})
	})
}

func TestEachWayToAskForALoginIsNoticedAtTheStartOfARun(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	for way, loggedOut := range waysToAskForALogin {
		t.Run(way, func(t *testing.T) {
			scenarioAt(t, t.TempDir(), func(w *world) {
				site, pages := &memberSite{expireAt: []int{2, 5}, loggedOut: loggedOut}, numbered("/%d", 4)
				w.host("a.test", site.routes(routes{"/": links(pages...), "*": memberPage}))
				w.options.MaxPages = 1 // so the next run has no canary when it meets the first end, and has some at the second
				w.crawl(memberSpider("http://a.test/login"))
				w.options.MaxPages = 0
				w.crawlOneByOne()
				w.wantMemberPages(pages)
			})
		})
	}
}

func TestTheNextRunKnowsThatTheSessionHasEnded(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenarioAt(t, t.TempDir(), func(w *world) {
		site := &memberSite{loggedOut: html("<h1>guest</h1>")}
		w.host("a.test", site.routes(routes{"/": links("/1"), "/1": inSequence(site.logOut(func(out http.ResponseWriter, r *http.Request) {
			w.stop()
			redirectTo("/login")(out, r)
		}), memberPage)}))
		w.crawlOneByOne()
		w.wantMemberPages([]string{"/1"})
	})
}

func TestALinkThatDeletesTheCookieLetsNoGuestsPageIn(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenarioAt(t, t.TempDir(), func(w *world) {
		site := &memberSite{loggedOut: redirectTo("/login"), public: routes{"/1": html("<h1>guest</h1>")}}
		bye := site.logOut(respond(http.StatusOK, "Content-Type", "text/html", "Set-Cookie", "session=; Max-Age=0"))
		w.host("a.test", site.routes(routes{"/": links("/bye", "/1"), "/bye": bye, "*": memberPage}))
		w.crawlOneByOne()
		w.wantMemberPages([]string{"/1"})
		w.wantRequestState("a.test/bye", "dropped 0", "logs the crawl out")
	})
}

func TestNoLogoutPatternCoversAPageThatWasFetched(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	scenarioAt(t, t.TempDir(), func(w *world) {
		site, pages := &memberSite{loggedOut: redirectTo("/login")}, numbered("/x?do=show&id=%d", 2)
		logouts := []string{"/x?do=show&id=20", "/x?do=show&id=21"}
		w.host("a.test", site.routes(routes{
			"/": links(slices.Concat(pages[:1], logouts, pages[1:])...),
			"/x": func(w http.ResponseWriter, r *http.Request) {
				if slices.Contains(logouts, r.URL.String()) {
					site.logOut(redirectTo("/login"))(w, r)
				} else {
					memberPage(w, r)
				}
			},
		}))
		w.crawlOneByOne()
		w.wantMemberPages(pages)
	})
}

func TestASessionCanEndDuringTheLogin(t *testing.T) {
	t.Setenv("SITE_PASSWORD", "s3cret")
	for name, c := range map[string]struct {
		expireAt  []int
		loggedOut http.HandlerFunc
	}{
		"the first": {[]int{1}, redirectTo("/login")}, "a later one": {[]int{3, 4}, respond(http.StatusUnauthorized)},
	} {
		t.Run(name, func(t *testing.T) {
			scenarioAt(t, t.TempDir(), func(w *world) {
				site := &memberSite{expireAt: c.expireAt, loggedOut: c.loggedOut}
				w.host("a.test", site.routes(routes{"/": links("/1"), "/welcome": memberPage, "*": memberPage}))
				w.crawlOneByOne()
				w.wantMemberPages([]string{"/1"})
			})
		})
	}
	t.Run("every one", func(t *testing.T) {
		scenarioAt(t, t.TempDir(), func(w *world) {
			site := &memberSite{}
			w.host("a.test", site.routes(routes{"/welcome": redirectTo("/login")}))
			if failure := w.crawlExpectingError(memberSpider("http://a.test/login")); site.logins != 2 {
				w.Errorf("%s, after %d logins", failure, site.logins)
			}
		})
	})
}
