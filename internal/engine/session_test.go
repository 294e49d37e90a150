package engine_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/cache"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/runner"
)

func TestCookiesOutliveTheRun(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/": answer(200, "Set-Cookie", `prefs={"a":"é, b"}`, "Set-Cookie", "brief=1; Max-Age=60",
				"Set-Cookie", "gone=1", "Set-Cookie", "wide=1; Domain=a.test", "Set-Cookie", "alien=1; Domain=b.test"),
			"/2": answer(200, "Set-Cookie", "gone=; Max-Age=0"), "/3": html(""),
		})
		w.host("www.a.test", routes{"/": html("")})
		w.host("b.test", routes{"/": html("")})
		w.crawl(follower("http://a.test/", "http://a.test/2"))
		time.Sleep(time.Hour)
		w.crawl(follower("http://a.test/3", "http://www.a.test/", "http://b.test/"))
		for url, want := range map[string][]string{
			"a.test/2": {"brief=1", "gone=1", `prefs={"a":"é, b"}`, "wide=1"}, "a.test/3": {`prefs={"a":"é, b"}`, "wide=1"},
			"www.a.test/": {"wide=1"}, "b.test/": {""},
		} {
			got := strings.Split(w.seen(url)[0].Header.Get("Cookie"), "; ")
			slices.Sort(got)
			if !slices.Equal(got, want) {
				w.Errorf("%s got cookies %q, want %q", url, got, want)
			}
		}
	})
}

func TestCredentialsStayWithTheirHostAndOutOfTheStore(t *testing.T) {
	t.Setenv("TEST_TOKEN", "s3cret-env")
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links("http://b.test/linked"), "/away": to("http://b.test/redirected")})
		w.host("b.test", routes{"*": html("")})
		spider := follower("http://me:s3cret-url@a.test/")
		spider.Options.Headers = map[string]string{"X-Api-Key": "s3cret-key", "Accept-Language": "de"}
		w.options.Headers = map[string]string{"X-Odd": "${env:TEST_TOKEN}"}
		follow := spider.Handlers["start"]
		spider.Handlers["start"] = func(ctx context.Context, p *dogged.Page) error {
			_ = p.Enqueue(dogged.Request{
				URL: "//a.test/away", Secrets: map[string]string{"X-Own": "TEST_TOKEN"},
				Headers: map[string]string{"X-Csrf-Token": "page"},
			})
			return follow(ctx, p)
		}
		w.crawl(spider)
		names := []string{"Authorization", "X-Api-Key", "X-Odd", "X-Own", "X-Csrf-Token", "Accept-Language", "Referer"}
		for url, want := range map[string][]string{
			"a.test/away": {
				"Basic bWU6czNjcmV0LXVybA==", "s3cret-key", "s3cret-env", "s3cret-env", "page", "de", "http://a.test/",
			},
			"b.test/linked":     {"", "", "", "", "", "de", "http://a.test/"},
			"b.test/redirected": {"", "", "", "", "", "de", "http://a.test/"},
		} {
			for i, name := range names {
				if got := w.seen(url)[0].Header.Get(name); got != want[i] {
					w.Errorf("%s: %s is %q, want %q", url, name, got, want[i])
				}
			}
		}
		w.wantNotStored("s3cret")
	})
}

func TestPublicPagesCannotLeadToPrivateAddresses(t *testing.T) {
	for _, allowed := range []bool{false, true} {
		scenario(t, func(w *world) {
			w.host("a.test", routes{
				"/":         links("http://intranet.test/linked", "http://127.0.0.1/", "/redirect"),
				"/redirect": to("http://intranet.test/sent"),
			})
			w.net.HostAt("intranet.test", "10.0.0.1", routes{"/": links("/own", "http://a.test/back"), "*": html("")})
			w.net.HostAt("localhost", "127.0.0.1", routes{"*": html("")})
			w.options = runner.Options{AllowPrivate: allowed}
			w.crawl(follower("http://intranet.test/", "http://a.test/"))
			if allowed {
				w.wantPages("a.test/", "intranet.test/", "intranet.test/own",
					"intranet.test/linked", "intranet.test/sent", "127.0.0.1/")
				return
			}
			w.wantWire("intranet.test", "intranet.test/", "intranet.test/own")
			w.wantWire("127.0.0.1/robots.txt")
			for _, url := range []string{"intranet.test/linked", "127.0.0.1/", "a.test/redirect"} {
				w.wantEnd(url, "failed limit 1", "--allow-private")
			}
		})
	}
}

func TestAPublicNameThatTurnsPrivateIsRefused(t *testing.T) {
	scenario(t, func(w *world) {
		w.net.HostAt("intranet.test", "10.0.0.1", routes{"*": html("")})
		w.host("a.test", routes{"/": func(out http.ResponseWriter, r *http.Request) {
			w.net.Name("a.test", "10.0.0.1")
			out.Header().Set("Connection", "close")
			links("/admin")(out, r)
		}})
		w.site("http://a.test/")
		w.wantEnd("a.test/admin", "failed limit 1", "private address")
	})
}

func TestAProxyChangesNoIdentityAndIsGuarded(t *testing.T) {
	scenario(t, func(w *world) {
		w.net.Name("a.test", "203.0.113.9")
		w.net.Name("intranet.test", "10.0.0.2")
		w.net.HostAt("proxy.test", "10.0.0.1", routes{"/": links("/a|b", "http://intranet.test/"), "*": html("")})
		w.options.Proxy = "http://me:pw@proxy.test"
		w.crawl(follower("http://a.test/"))
		w.wantWire("", "a.testhttp://a.test/", "a.testhttp://a.test/a|b")
		w.wantEnd("intranet.test/", "failed limit 1", "private address")
		if got := w.seen("")[0].Header.Get("Proxy-Authorization"); got != "Basic bWU6cHc=" {
			w.Errorf("Proxy-Authorization: %q", got)
		}
		w.options.Proxy = "socks5://me:pw@other.test:1080"
		if report := w.crawl(follower("http://a.test/", "http://b.test/")); report.Requests.Accepted != 4 {
			w.Errorf("%+v", report.Requests)
		}
		w.wantEnd("b.test/", "failed proxy 4", "other.test")
	})
}

func TestStatePipelineAndMiddleware(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links("/1", "/2", "/3"), "*": html("")})
		spider := follower("http://a.test/")
		spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
			p.Follow("//a/@href", "start")
			var previous string
			var n int
			p.State.Add("pages", 1)
			_, _ = p.State.Get("previous", &previous)
			_, _ = p.State.Get("pages", &n)
			_ = p.State.Set("previous", p.URL)
			_ = p.Emit("page", "same", map[string]string{})
			w.stop()
			return p.Emit("page", p.URL, map[string]string{"url": previous, "n": strings.Repeat("i", n)})
		}
		spider.Pipeline = []func(context.Context, *dogged.Item) error{func(_ context.Context, item *dogged.Item) error {
			if item.Value.(map[string]string)["n"] == "iii" {
				return dogged.ErrDrop
			}
			item.Type = "changed"
			return nil
		}}
		spider.Middleware = append(spider.Middleware, stamp("outer"), stamp("inner"))
		for w.crawl(spider).Ending != runner.Finished {
			continue
		}
		w.wantPages("", "", "a.test/", "a.test/2")
		if r := w.report; r.Counters["pages"] != 4 || r.Items.Duplicates != 3 || w.values("_type")[3] != "changed" {
			w.Errorf("%+v", r.Status)
		}
		if got := w.seen("")[0].Header["X-Stamp"]; !slices.Equal(got, []string{"outer", "inner"}) {
			w.Errorf("stamps %q", got)
		}
	})
}

func stamp(text string) func(http.RoundTripper) http.RoundTripper {
	return func(next http.RoundTripper) http.RoundTripper {
		return fetch.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
			r.Header.Add("X-Stamp", text)
			return next.RoundTrip(r)
		})
	}
}

// intercept is middleware that answers one path itself.
func intercept(path string, answer func() (*http.Response, error)) func(http.RoundTripper) http.RoundTripper {
	return func(next http.RoundTripper) http.RoundTripper {
		return fetch.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
			if r.URL.Path == path {
				return answer()
			}
			return next.RoundTrip(r)
		})
	}
}

func TestAnAnswerFromMiddlewareIsAsPrivateAsItsHost(t *testing.T) {
	for addr, want := range map[string]string{"10.0.0.2": "done 1", "203.0.113.1": "failed limit 1"} {
		scenario(t, func(w *world) {
			w.net.HostAt("a.test", addr, routes{})
			w.net.HostAt("intranet.test", "10.0.0.1", routes{"/a": html("")})
			spider := follower("http://a.test/")
			spider.Middleware = append(spider.Middleware, intercept("/", func() (*http.Response, error) {
				return &http.Response{StatusCode: 200, Body: io.NopCloser(strings.NewReader(`<a href="//intranet.test/a">`))}, nil
			}))
			w.crawl(spider)
			w.wantEnd("intranet.test/a", want, "")
		})
	}
}

func TestAMissingSecretStopsTheRunAndFailsNothing(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"*": html("")})
		spider := follower("http://a.test/")
		spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
			return p.Enqueue(dogged.Request{URL: "/a", Secrets: map[string]string{"X-Own": "DOGGED_TEST_UNSET"}})
		}
		failure := w.crawlToError(spider)
		w.wantEnd("a.test/a", "pending 0", "")
		if !strings.Contains(failure, "DOGGED_TEST_UNSET") {
			w.Error(failure)
		}
	})
}

func TestTheCacheKeepsPagesWithoutTheirCookies(t *testing.T) {
	scenario(t, func(w *world) {
		const body = "<p>\x00\xff"
		w.host("a.test", routes{"/": to("/final"), "/final": func(out http.ResponseWriter, r *http.Request) {
			out.Header().Set("ETag", "\"\xC4\"")
			out.Header().Set("Set-Cookie", "a=1")
			html(strings.Repeat(body, 1000))(out, r)
		}})
		spider := follower("http://a.test/", "http://a.test/absent")
		spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
			clear(p.Body)
			return errors.New("a broken selector")
		}
		w.options.Cache = true
		report, store := w.crawl(spider), w.open()
		defer store.Close()
		cached, err := store.Cached(w.request("a.test/").Key)
		w.must(err)
		page, err := cache.Unpack(cached)
		w.must(err)
		if string(page.Body) != strings.Repeat(body, 1000) || len(cached.Packed) > 500 || page.URL != "http://a.test/final" ||
			page.Header.Get("ETag") != "\"\xC4\"" || page.Header.Get("Set-Cookie") != "" || report.Requests.Cached != 1 {
			w.Errorf("%d bytes for %s with %v; %+v", len(cached.Packed), page.URL, page.Header, report.Requests)
		}
	})
}
