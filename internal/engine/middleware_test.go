package engine_test

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/run"
)

func TestStatePipelineAndMiddleware(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links("/1", "/2", "/3"), "*": html("")})
		spider := followAllSpider("http://a.test/")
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
		spider.Middleware = append(spider.Middleware, stampMiddleware("outer"), stampMiddleware("inner"))
		for w.crawl(spider).Ending != run.Finished {
			continue
		}
		w.wantPages("", "", "a.test/", "a.test/2")
		if r := w.report; r.Counters["pages"] != 4 || r.Items.Duplicates != 3 || w.values("_type")[3] != "changed" {
			w.Errorf("%+v", r.Status)
		}
		if got := w.hits("")[0].Header["X-Stamp"]; !slices.Equal(got, []string{"outer", "inner"}) {
			w.Errorf("stamps %q", got)
		}
	})
}

func stampMiddleware(text string) func(http.RoundTripper) http.RoundTripper {
	return func(next http.RoundTripper) http.RoundTripper {
		return fetch.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
			r.Header.Add("X-Stamp", text)
			return next.RoundTrip(r)
		})
	}
}

// intercept returns middleware that makes the response for one path itself, without sending the request.
func intercept(path string, response func() (*http.Response, error)) func(http.RoundTripper) http.RoundTripper {
	return func(next http.RoundTripper) http.RoundTripper {
		return fetch.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
			if r.URL.Path == path {
				return response()
			}
			return next.RoundTrip(r)
		})
	}
}

func TestAResponseFromMiddlewareIsPrivateOnlyIfItsHostIs(t *testing.T) {
	for addr, want := range map[string]string{"10.0.0.2": "done 1", "203.0.113.1": "failed limit 1"} {
		scenario(t, func(w *world) {
			w.net.HostAt("a.test", addr, routes{})
			w.net.HostAt("intranet.test", "10.0.0.1", routes{"/a": html("")})
			spider := followAllSpider("http://a.test/")
			spider.Middleware = append(spider.Middleware, intercept("/", func() (*http.Response, error) {
				return &http.Response{StatusCode: 200, Body: io.NopCloser(strings.NewReader(`<a href="//intranet.test/a">`))}, nil
			}))
			w.crawl(spider)
			w.wantRequestState("intranet.test/a", want, "")
		})
	}
}
