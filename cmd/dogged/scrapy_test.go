//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/testkit/need"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

func TestARealScrapyEgg(t *testing.T) {
	t.Parallel()
	python := need.Python(t, "scrapy")
	const suppliers = 100
	u := newUser(t)
	u.env = []string{"DOGGED_USERNAME=me", "DOGGED_PASSWORD=s3cret"}
	s, site := u.serve("--python", python), u.site(testsite.Config{Suppliers: suppliers, Paragraphs: 1})
	s.wantText(s.run(0, "dogged", "deploy", root+"/cmd/dogged/testdata/egg", "--project", "shop"), "with: suppliers\n")
	code, reply := s.upload("shop", "9999999999", zipOf("EGG-INFO/entry_points.txt", "[scrapy]\nsettings = absent.settings"))
	s.wantText(fmt.Sprint(code, reply.Get("message")), "400", "RunnerError", "No module named 'absent'")
	crawl := func(flags ...string) string {
		return s.schedule(append([]string{"shop", "suppliers", "-a", "url=" + site.URL(), "-s", "DOWNLOAD_DELAY=0"}, flags...)...)
	}

	id := crawl("-s", "DOWNLOAD_DELAY=0.02")
	pid := s.awaitJob(id, hasPages).PID
	if environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)); bytes.Contains(environment, []byte("DOGGED_STORE")) {
		t.Errorf("the store, whose URL may hold a password, is in the egg's environment: %q", environment)
	}
	log := s.run(0, "dogged", "logs", id)
	s.wantText(log, "job "+id+" has []", "Spider opened")
	helper, _ := strconv.Atoi(regexp.MustCompile(`helper (\d+)`).FindStringSubmatch(log)[1])
	s.kill()
	s.wantText(u.run(2, "dogged", "serve", "--listen", "127.0.0.1:0", "--config", os.DevNull, "--python", "/bin/false"), "--python")
	s = u.serve("--python", python)
	s.awaitGone(pid)
	s.awaitGone(helper)
	s.wantItems(s.wantOutcome(id, "succeeded", ""), suppliers)
	s.wantText(string(u.read("items.jl"))+string(u.read("own.jsonl")), "from a file beside the code")

	for reason, flags := range map[string][]string{
		"1 error": {"-a", "fault=raise", "-s", "LOG_LEVEL=CRITICAL"}, "banned": {"-a", "fault=close"},
		"Error while": {"-a", "fault=start"}, "close failure": {"-a", "fault=commit"},
	} {
		s.wantOutcome(crawl(append(flags, "-s", "JOBDIR=")...), "failed", reason)
	}
	slowSite := u.site(testsite.Config{Suppliers: 5000, Latency: 20 * time.Millisecond})
	slow := crawl("-s", "JOBDIR=", "-s", "CONCURRENT_REQUESTS=1", "-a", "url="+slowSite.URL())
	s.awaitJob(slow, hasPages)
	s.wantText(s.post("cancel", "project=shop&job="+slow).Raw, `"prevstate":"running"`)
	s.wantOutcome(slow, "cancelled", "")
	s.wantText(s.run(0, "dogged", "logs", slow), "'finish_reason': 'shutdown'")
}

func TestAnEggResumes(t *testing.T) {
	t.Parallel()
	python, u := need.Python(t, "scrapy"), newUser(t)
	const suppliers = 300
	site := u.site(testsite.Config{Suppliers: suppliers, Paragraphs: 1, Latency: 20 * time.Millisecond})
	s := u.serve("--python", python)
	s.run(0, "dogged", "deploy", root+"/cmd/dogged/testdata/egg", "--project", "shop")
	crawl := func(flags ...string) string {
		return s.schedule(append([]string{"shop", "suppliers", "-a", "url=" + site.URL(), "-s", "JOBDIR="}, flags...)...)
	}
	id := crawl("-s", "DOGGED_RESUME=1", "-s", "CONCURRENT_REQUESTS=4")
	pid := s.awaitJob(id, func(j job.Entry) bool { return j.Counts.Items > 50 }).PID
	s.kill()
	s.awaitGone(pid)
	s = u.serve("--python", python, "--resume-eggs")
	j := s.wantOutcome(id, "succeeded", "")
	s.wantItems(j, suppliers)
	u.wantDistinct("own.jsonl", "id", suppliers)
	if repeats := site.Stats().Repeats; repeats > 30 {
		t.Errorf("%d pages were fetched again", repeats)
	}
	s.wantText(s.get("/crawl/"+j.Crawl), "spider suppliers", "from a file beside the code")

	s.wantOutcome(crawl("-s", `FEEDS={"out.pickle": {"format": "pickle"}}`), "failed", "PickleItemExporter")
	failed := s.wantOutcome(crawl("-s", "FEEDS={}", "-a", "fault=raise"), "failed", "1 error")
	plain := s.wantOutcome(crawl("-s", "DOGGED_RESUME=0", "-s", "FEEDS={}", "-a", "fault=raise"), "failed", "1 error")
	if failed.Crawl == "" || plain.Crawl != "" {
		t.Errorf("their crawls are %q and %q", failed.Crawl, plain.Crawl)
	}
}
