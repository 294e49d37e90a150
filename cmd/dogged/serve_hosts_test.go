//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

func TestJobsShareAHostsLimit(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s, site := u.serve("--slots", "4"), u.site(testsite.Config{Suppliers: 20, Paragraphs: 1, Latency: 10 * time.Millisecond})
	s.run(0, "dogged", "deploy", root+"/examples/suppliers.yaml", "--project", "shop")
	for i := range 4 {
		s.schedule("shop", "suppliers", "--id", fmt.Sprint(i), "-a", "url="+site.URL(), "-s", "per_host=2")
	}
	for i := range 4 {
		s.wantItems(s.wantOutcome(fmt.Sprint(i), "succeeded", ""), 20)
	}
	for name, host := range site.Stats().Hosts {
		if host.Peak > 2 {
			t.Errorf("%s had %d requests at once", name, host.Peak)
		}
	}
	s.wantText(s.run(0, "dogged", "list"), "finished     41 ")
}

func TestOneJobsRateLimitPausesTheOthers(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.Header().Set("Retry-After", "86400")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, "<title>Open</title>")
	}))
	defer site.Close()
	s := newUser(t).serve()
	s.upload("shop", "1", zipOf("one.yaml", "name: one\nstart: "+site.URL+"\npages: {start: }\n"))
	for range 2 {
		s.wantOutcome(s.schedule("shop", "one"), "short", "waiting on a host")
	}
	host := strings.TrimPrefix(site.URL, "http://")
	s.wantText(fmt.Sprint(requests.Load(), s.get("/")), "1<", `id="unpause-`+host)
	s.send(http.MethodPost, "/unpause?host="+host, nil)
	s.wantOutcome(s.schedule("shop", "one"), "succeeded", "")
}
