//go:build unix

package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

func TestFlakyAndBrokenSuppliers(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	site := u.site(testsite.Config{Suppliers: 1000, Flaky: 10, Broken: 97})
	args := crawlSuppliers(site, "-o", "out.jsonl", "--retries", "2")
	u.wantText(u.run(0, args...), "Failed: 10 http", "500 Internal Server Error", "dogged retry suppliers-")
	u.wantDistinct("out.jsonl", "id", 990)
	failed := u.run(0, "dogged", "requests", "--state", "failed", "--json")
	for line := range strings.Lines(failed) {
		var r struct {
			Label, Category, Error, Referrer string
			Attempts                         int
		}
		u.must(json.Unmarshal([]byte(line), &r))
		if r.Label != "detail" || r.Category != "http" || r.Attempts != 3 ||
			r.Error == "" || !strings.Contains(r.Referrer, "/category/") {
			t.Errorf("listed as %s", line)
		}
	}
	u.wantText(u.run(0, "dogged", "retry"), "10 requests")
	site.Reset()
	u.run(0, append(args, "--retries", "0")...)
	if stats := site.Stats(); stats.Requests != 10 || strings.Count(failed, "\n") != 10 || u.status().Requests.Failed != 10 {
		t.Errorf("the retry made %d requests, after:\n%s", stats.Requests, failed)
	}
	u.wantDistinct("out.jsonl", "id", 990)
}

func TestARateLimitIsKeptThroughAKill(t *testing.T) {
	t.Parallel()
	u, responses := newUser(t), make(responseSignal, 1)
	site := u.site(testsite.Config{
		Hosts: 2, Suppliers: 400, Rate: 50, Limited: 1, RetryAfter: 3 * time.Second, OnResponse: responses.notify,
	})
	args := crawlSuppliers(site, "-o", "out.jsonl")
	p := u.start(args...)
	for site.Stats().Throttled == 0 {
		<-responses
	}
	for s := u.status(); len(s.Paused) == 0; s = u.status() {
		if s.State != crawl.Running {
			t.Fatalf("it never showed a pause:\n%s", &p.stderr)
		}
	}
	p.kill()
	time.Sleep(300 * time.Millisecond) // the site counts a request as early only from 250 ms after its 429
	u.run(0, args...)
	u.wantDistinct("out.jsonl", "id", 400)
	stats := site.Stats()
	free, limited := stats.Hosts[site.Origins[0][len("http://"):]], stats.Hosts[site.Origins[1][len("http://"):]]
	if stats.Early != 0 || u.status().Requests.Failed != 0 || free.Last >= limited.Last {
		t.Errorf("%+v", stats)
	}
}
