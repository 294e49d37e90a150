package feed

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dogged-crawler/dogged/internal/sys/s3"
)

func TestAWebhooksRefusalShowsItsBodyButNoSecret(t *testing.T) {
	fx := newFixture(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "86400") // too long to wait for, so there is one try
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, "price:\n\x1b[31mmissing\xff ", r.URL, " ", r.URL.Path, " ", r.Header.Get("Authorization"), strings.Repeat("é", 1e5))
	}))
	defer server.Close()
	t.Setenv("HOOK_TOKEN", "s3cret")
	fx.emit(`{}`)
	err := fx.runFeeds(server.URL + "/in/path-s3cret?key=s3cret#token_env=HOOK_TOKEN")
	fx.wantError(err, "400 Bad Request: price: [31mmissing\uFFFD", "Bearer ***é", "é…; it asked for no call before")
	if text := fmt.Sprint(err); strings.Contains(text, "s3cret") || len(text) > 1200 {
		t.Errorf("%q", text)
	}
}

// refusedSink is refused with a Retry-After a few times, and notes when it is tried.
type refusedSink struct {
	*base
	start   time.Time
	answers []string
	tries   []time.Duration
}

func (s *refusedSink) release() {}

func (s *refusedSink) advance(int64, bool) error {
	s.tries = append(s.tries, time.Since(s.start).Truncate(time.Second))
	if len(s.tries) > len(s.answers) {
		return nil
	}
	header := http.Header{"Retry-After": {s.answers[len(s.tries)-1]}}
	return refusalError(&http.Response{StatusCode: http.StatusTooManyRequests, Header: header}, "")
}

func TestRetryAfterIsObeyed(t *testing.T) {
	const second = time.Second
	for name, c := range map[string]struct {
		answers       []string
		closed, ended time.Duration
		stopped       bool
		tries         []time.Duration
	}{
		"during the crawl and after": {[]string{"90", "60"}, 100 * second, 150 * second, false, []time.Duration{0, 90 * second, 150 * second}},
		"too long for the end":       {[]string{"3600"}, 10 * second, 10 * second, false, []time.Duration{0}},
		"until a stop":               {[]string{"60"}, 10 * second, 15 * second, true, []time.Duration{0}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fx, set, stop := newFixture(t), &Set{closing: make(chan struct{})}, make(chan struct{})
				fx.SkipBacklog = stop
				b, err := newBase(fx.parse("http://a.test/")[0], &fx.Config)
				fx.must(err)
				s := &refusedSink{base: b, start: time.Now(), answers: c.answers}
				time.AfterFunc(c.closed, func() { close(set.closing) })
				if c.stopped {
					time.AfterFunc(c.ended, func() { close(stop) })
				}
				err = set.follow(s)
				ended := time.Since(s.start).Truncate(second)
				if !slices.Equal(s.tries, c.tries) || ended != c.ended || (err == nil) != (len(c.tries) > len(c.answers)) {
					t.Errorf("tried at %v, and ended at %v with %v", s.tries, ended, err)
				}
			})
		})
	}
}

func TestAStopEndsTheWaitForADestinationThatHangs(t *testing.T) {
	for _, target := range []string{"http://ADDRESS/hook", "s3://bucket/{batch}.csv"} {
		t.Run(target, func(t *testing.T) {
			fx, stop := newFixture(t), make(chan struct{})
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			fx.must(err)
			defer listener.Close()
			go func() {
				if conn, err := listener.Accept(); err == nil {
					defer conn.Close()
					close(stop)
					_, _ = io.Copy(io.Discard, conn)
				}
			}()
			address := listener.Addr().String()
			for _, name := range []string{"ENDPOINT_URL", "EC2_METADATA_SERVICE_ENDPOINT", "CONTAINER_CREDENTIALS_FULL_URI"} {
				t.Setenv("AWS_"+name, "http://"+address)
			}
			t.Setenv("AWS_PROFILE", "")
			t.Setenv("AWS_ACCESS_KEY_ID", "key")
			t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
			fx.S3, err = s3.NewClient(s3.Config{Endpoint: "http://" + address})
			fx.must(err)
			fx.SkipBacklog = stop
			fx.emit(`{}`)
			if err := fx.runFeeds(strings.Replace(target, "ADDRESS", address, 1)); !errors.Is(err, errStopped) {
				t.Errorf("got %v, want the call to be ended by the stop", err)
			}
		})
	}
}
