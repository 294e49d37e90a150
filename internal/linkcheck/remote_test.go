package linkcheck

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

func TestAnchorsOnTheWeb(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.host("a.test", routes{
			"/p": html(`<a name="old"></a><h2 id="é 1"></h2><a id="user-content-usage"></a>`),
			"/q": html(""), "/m.pdf": typed("application/pdf", "%PDF"),
			"/r.md":       typed("text/plain", "## The `run_all` step\n## Übersicht"),
			"/robots.txt": typed("text/plain", "User-agent: *\nDisallow: /"),
			"/moved":      status(301, "Location", "/q#new"),
		})
		f.checkURLs(`
			a.test/p#old working 200
			a.test/p#%C3%A9%201 working
			a.test/p#Usage working
			a.test/p#OLD broken 200 Anchor 'OLD' not found
			a.test/p working
			a.test/q# working
			a.test/q#top working
			a.test/q#:~:text=x working
			a.test/q#!/route working
			a.test/m.pdf#page=3 working 200
			a.test/gone#x broken 404 404 Not Found
			a.test/r.md#the-run_all-step working
			a.test/r.md#übersicht working
			a.test/r.md#nope broken 200
			a.test/moved#old redirected 301 a.test/q#new`)
		f.wantRequests("GET a.test/p", "HEAD a.test/q", "GET a.test/m.pdf",
			"GET a.test/gone", "GET a.test/r.md", "GET a.test/moved", "GET a.test/q")
		f.checkURLs("a.test/p#x1 working\na.test/r.md#y working", "ignore_anchor: '^x'", `ignore_anchors_at: '\.md$'`)
	})
}

func TestGetDecidesWhenHeadFails(t *testing.T) {
	scenario(t, func(f *fixture) {
		pages := routes{}
		for path, head := range (routes{
			"/405": status(405), "/404": status(404), "/500": status(500),
			"/403": status(403), "/hang": hang, "/429": status(429),
			"/drop": testnet.HangUp, "/loop": status(302, "Location", "/loop"),
		}) {
			pages[path] = func(out http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodHead {
					head(out, r)
				}
			}
		}
		f.host("a.test", pages)
		f.checkURLs("a.test/405 working 200\na.test/404 working\na.test/500 working\na.test/403 working\na.test/hang working\na.test/drop working\na.test/loop working\na.test/429 working", "retries: 0")
		if n := len(f.requestsMatching("GET")); n != len(pages) {
			f.Errorf("%d GETs", n)
		}
	})
}

func TestVerdicts(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.host("a.test", routes{
			"/ok": html(""), "/401": status(401), "/403": status(403),
			"/500": status(500), "/503": status(503), "/hang": hang, "/999": status(999),
			"/moved": status(308, "Location", "/ok"), "/mixed": status(302, "Location", "/moved"),
			"/dead": status(301, "Location", "/gone"), "/to-999": status(301, "Location", "/999"),
			"/loop": status(302, "Location", "/loop"), "/out": status(302, "Location", "http://skip.test/"),
			"/big": html(strings.Repeat(" ", 2000)),
			"/gate": func(out http.ResponseWriter, r *http.Request) {
				if len(r.Cookies()) == 0 {
					status(302, "Location", "/gate", "Set-Cookie", "a=1")(out, r)
				}
			},
		})
		f.net.Name("closed.test", "203.0.113.99")
		f.checkURLs("a.test/401 unknown 401\na.test/403 unknown 403\na.test/999 unknown 999\na.test/moved redirected 308 a.test/ok\na.test/mixed redirected 308\na.test/gate working 200")
		if r := f.report.Results; !r[3].Permanent || r[4].Permanent {
			f.Errorf("%+v", r)
		}
		f.wantFailures(false, false)
		f.checkURLs("a.test/403 unknown", "fail_on: denied")
		f.wantFailures(true, false)
		f.checkURLs("a.test/moved redirected", "fail_on: [redirected]")
		f.wantFailures(true, false)

		f.checkURLs("a.test/503 unknown 503\na.test/hang unknown 0 no whole answer within 30s")
		f.wantFailures(false, true)
		f.checkURLs("a.test/503 unknown", "fail_on: broken")
		f.wantFailures(false, false)

		f.checkURLs(`
			a.test/500 broken 500
			a.test/dead broken 404 404 Not Found at a.test/gone
			a.test/to-999 unknown 999 999 at a.test/999
			a.test/loop broken 302 more than 20 redirects
			closed.test/ broken 0 dial tcp: connection refused
			nowhere.test/ broken 0 dial tcp: lookup nowhere.test
			[oops]/ broken 0 not a valid URL
			a.test/big#x unknown 200 the body is larger
			skip.test/x ignored
			a.test/out ignored 302`, "ignore: skip", "max_body: 1kB")
		f.wantFailures(true, false)

		f.checkURLs("a.test/500 working 500\na.test/403 working 403\na.test/gone broken 404\na.test/moved working 200\na.test/mixed redirected",
			"accept: {'/5': 500-599, '.': [403, 418]}", "allow_redirect: {moved$: /ok$, mixed: elsewhere}")
		if n := len(f.requestsMatching("/500")); n != 1 {
			f.Errorf("an accepted code was asked for %d times", n)
		}
	})
}

func TestSettingsByHost(t *testing.T) {
	t.Setenv("TOKEN", "s3cret")
	scenario(t, func(f *fixture) {
		wants := func(name, value string) http.HandlerFunc {
			return func(out http.ResponseWriter, r *http.Request) {
				if r.Header.Get(name) != value {
					out.WriteHeader(http.StatusUnauthorized)
				}
			}
		}
		f.host("a.test", routes{
			"/": wants("Authorization", "Bearer s3cret"), "/away": status(302, "Location", "http://c.test/"), "/hang": hang,
		})
		f.host("b.test", routes{"/": wants("Authorization", "Basic bWU6czNjcmV0"), "/500": status(500)})
		f.host("c.test", routes{"/": wants("Authorization", "")})
		f.checkURLs("a.test/ working\nb.test/ working\na.test/away redirected\na.test/hang unknown 0 no whole answer within 2s\nb.test/500 broken",
			"retries: 0", "hosts:", "  a.test: {timeout: 2s, headers: {Authorization: 'Bearer ${env:TOKEN}'}}",
			"  b.test: {retries: 4, auth: 'me:${env:TOKEN}'}")
		if n := len(f.requestsMatching("GET b.test/500")); n != 5 {
			f.Errorf("%d attempts", n)
		}
		err := f.try("inputs: links.txt", "headers: {Authorization: x}")
		if err == nil || !strings.Contains(err.Error(), "every host") {
			f.Errorf("a credential for no host: %v", err)
		}
	})
}

func tenASecond() *testnet.Limiter {
	return &testnet.Limiter{Rate: 10, Window: time.Second, Penalty: 2 * time.Second}
}

func repeatLines(n int, lines ...string) string {
	var all []string
	for i := range n {
		for _, line := range lines {
			all = append(all, fmt.Sprintf(line, i))
		}
	}
	return strings.Join(all, "\n")
}

func TestALimitedHostWaitsWhileTheOthersFinish(t *testing.T) {
	scenario(t, func(f *fixture) {
		l := tenASecond()
		f.host("limited.test", routes{"*": l.ServeHTTP})
		f.host("free.test", routes{"*": html("")})
		f.checkURLs(repeatLines(150, "limited.test/%d working 200", "free.test/%d working 200"), "delay: 0")
		free := f.requestsMatching("free.test")
		if l.RateLimited > 20 || l.TooSoon > 0 || len(free) != 150 || free[149].At > time.Second {
			f.Errorf("%d rate limits, %d requests too soon, and the free host took %v", l.RateLimited, l.TooSoon, free[len(free)-1].At)
		}
		f.wantTook(14*time.Second, 17*time.Second)

		f.checkURLs(repeatLines(41, "free.test/new%d working"))
		f.wantTook(2*time.Second, 2200*time.Millisecond) // the default pace
	})
}

func TestTheHostThatAnsweredIsPaused(t *testing.T) {
	scenario(t, func(f *fixture) {
		l := tenASecond()
		f.host("limited.test", routes{"*": l.ServeHTTP})
		f.host("short.test", routes{"*": func(out http.ResponseWriter, r *http.Request) {
			status(302, "Location", "http://limited.test"+r.URL.Path)(out, r)
		}})
		f.checkURLs(repeatLines(40, "short.test/%d redirected 302"), "delay: 0")
		short := f.requestsMatching("short.test")
		if l.RateLimited == 0 || l.TooSoon > 0 || len(short) != 40 || short[39].At > time.Second {
			f.Errorf("%d rate limits, %d requests too soon, and %d to the redirector", l.RateLimited, l.TooSoon, len(short))
		}
	})
}

func TestBudgetsBoundTheRun(t *testing.T) {
	scenario(t, func(f *fixture) {
		var mu sync.Mutex
		asked := 0
		f.host("trickle.test", routes{"*": func(out http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			asked++
			if asked%2 == 0 {
				status(429, "Retry-After", "20")(out, r)
			}
		}})
		f.host("silent.test", routes{"*": hang})
		f.host("shut.test", routes{"*": status(429, "Retry-After", "3600")})
		f.host("free.test", routes{"*": html("")})

		f.checkURLs(repeatLines(200, "trickle.test/%d", "silent.test/%d unknown 0", "free.test/%d working"))
		f.wantTook(4*time.Minute, 6*time.Minute)
		f.wantFailures(false, true)

		f.checkURLs("shut.test/a unknown 429 429 Too Many Requests; shut.test:80 needs more time than --patience allows; it is paused until\nshut.test/b unknown 0 not asked")
		f.wantTook(0, time.Second)
		f.checkURLs("shut.test/a unknown 0 not asked") // the pause outlives the run
		f.wantRequests()

		f.checkURLs("silent.test/x unknown 0 not asked; --max-time ran out\nfree.test/x working", "max_time: 3s")
		f.wantTook(3*time.Second, 3100*time.Millisecond)
	})
}

func TestOnlySuccessesAreRemembered(t *testing.T) {
	pgtest.OnBothStores(t, func(t *testing.T, store string) {
		scenarioAt(t, store, func(f *fixture) {
			stop := f.host("a.test", routes{
				"/p": html("<p id=x>"), "/q": html("<p id=y>"), "/old": status(301, "Location", "/q"), "/403": status(403),
			})
			const first = "a.test/p#x working 200\na.test/q working\na.test/old redirected 301 a.test/q\na.test/gone broken\na.test/403 unknown"
			f.checkURLs(first)
			f.checkURLs(first)
			f.wantRequests("HEAD a.test/gone", "GET a.test/gone", "HEAD a.test/403", "GET a.test/403")
			f.checkURLs("a.test/p#new broken\na.test/q#y working\na.test/old redirected")
			f.wantRequests("GET a.test/p", "GET a.test/q")

			time.Sleep(17 * time.Hour)
			f.checkURLs("a.test/p working\na.test/q working")
			f.wantRequests()
			f.checkURLs("a.test/q working", "remember: 1h")
			f.wantRequests("HEAD a.test/q")
			time.Sleep(7 * time.Hour)
			f.checkURLs("a.test/p working")
			f.wantRequests("HEAD a.test/p")

			stop()
			f.checkURLs("a.test/p broken 0 dial", "fresh: true")
			f.wantTook(0, 5*time.Second)
			f.checkURLs("a.test/p broken") // the earlier success is not brought back
		})
	})
}

func TestRememberedSuccessesExpireAtDifferentTimes(t *testing.T) {
	scenario(t, func(f *fixture) {
		f.host("a.test", routes{"*": html("")})
		f.checkURLs(repeatLines(100, "a.test/%d working"))
		time.Sleep(21 * time.Hour)
		f.checkURLs(repeatLines(100, "a.test/%d working"))
		if n := len(f.requestsMatching("")); n < 15 || n > 85 || f.report.Requested != n || f.report.Remembered != 100-n {
			f.Errorf("%d were asked for again: %d and %d", n, f.report.Requested, f.report.Remembered)
		}
	})
}
