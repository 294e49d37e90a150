package engine_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/fetch/cache"
)

func TestCookiesOutliveTheRun(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/": respond(200, "Set-Cookie", `prefs={"a":"é, b"}`, "Set-Cookie", "brief=1; Max-Age=60",
				"Set-Cookie", "gone=1", "Set-Cookie", "wide=1; Domain=a.test", "Set-Cookie", "alien=1; Domain=b.test"),
			"/2": respond(200, "Set-Cookie", "gone=; Max-Age=0"), "/3": html(""),
		})
		w.host("www.a.test", routes{"/": html("")})
		w.host("b.test", routes{"/": html("")})
		w.crawl(followAllSpider("http://a.test/", "http://a.test/2"))
		time.Sleep(time.Hour)
		w.crawl(followAllSpider("http://a.test/3", "http://www.a.test/", "http://b.test/"))
		for url, want := range map[string][]string{
			"a.test/2": {"brief=1", "gone=1", `prefs={"a":"é, b"}`, "wide=1"}, "a.test/3": {`prefs={"a":"é, b"}`, "wide=1"},
			"www.a.test/": {"wide=1"}, "b.test/": {""},
		} {
			got := strings.Split(w.hits(url)[0].Header.Get("Cookie"), "; ")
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
		w.host("a.test", routes{"/": links("http://b.test/linked"), "/away": redirectTo("http://b.test/redirected")})
		w.host("b.test", routes{"*": html("")})
		spider := followAllSpider("http://me:s3cret-url@a.test/")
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
				if got := w.hits(url)[0].Header.Get(name); got != want[i] {
					w.Errorf("%s: %s is %q, want %q", url, name, got, want[i])
				}
			}
		}
		w.wantNotStored("s3cret")
	})
}

func TestAMissingSecretStopsTheRunAndFailsNothing(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"*": html("")})
		spider := followAllSpider("http://a.test/")
		spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
			return p.Enqueue(dogged.Request{URL: "/a", Secrets: map[string]string{"X-Own": "DOGGED_TEST_UNSET"}})
		}
		failure := w.crawlExpectingError(spider)
		w.wantRequestState("a.test/a", "pending 0", "")
		if !strings.Contains(failure, "DOGGED_TEST_UNSET") {
			w.Error(failure)
		}
	})
}

func TestTheCacheKeepsPagesWithoutTheirCookies(t *testing.T) {
	scenario(t, func(w *world) {
		const body = "<p>\x00\xff"
		w.host("a.test", routes{"/": redirectTo("/final"), "/final": func(out http.ResponseWriter, r *http.Request) {
			out.Header().Set("ETag", "\"\xC4\"")
			out.Header().Set("Set-Cookie", "a=1")
			html(strings.Repeat(body, 1000))(out, r)
		}})
		spider := followAllSpider("http://a.test/", "http://a.test/absent")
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
