//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/project"
	"github.com/dogged-crawler/dogged/internal/testkit/need"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
	"github.com/tidwall/gjson"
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

	u.write("own.csv", "from an earlier job\r\n")
	id := crawl("-s", "DOWNLOAD_DELAY=0.02", "-s",
		`FEEDS={"own.jsonl": {"format": "jsonlines"}, "own.json": {"format": "json"}, "own.csv": {"format": "csv"}, "b/%(batch_id)d.json": {"format": "json", "batch_item_count": 2}}`)
	pid := s.awaitJob(id, func(j job.Entry) bool { return j.Counts.Items > 2 }).PID
	if environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)); bytes.Contains(environment, []byte("DOGGED_STORE")) {
		t.Errorf("the store, whose URL may hold a password, is in the egg's environment: %q", environment)
	}
	log := s.run(0, "dogged", "logs", id)
	s.wantText(log, "job "+id+" has []", "Spider opened", id+".log'")
	helper, _ := strconv.Atoi(regexp.MustCompile(`helper (\d+)`).FindStringSubmatch(log)[1])
	s.kill()
	s.wantText(u.run(2, "dogged", "serve", "--listen", "127.0.0.1:0", "--config", os.DevNull, "--python", "/bin/false"), "--python")
	s = u.serve("--python", python)
	s.awaitGone(pid)
	s.awaitGone(helper)
	s.wantItems(s.wantOutcome(id, "succeeded", "it started over because its server died"), suppliers)
	s.wantText(s.run(0, "dogged", "logs", id), "This job starts over")
	csv := string(u.read("own.csv"))
	if got := fmt.Sprint(gjson.GetBytes(u.read("own.json"), "#"), json.Valid(u.read("b/1.json")), strings.Count(csv, "\n")); got != "100 true 102" {
		t.Errorf("the feeds: %s", got)
	}
	s.wantText(csv, "from an earlier job\r\nid,note")
	s.wantText(string(u.read("items.jl"))+string(u.read("own.jsonl")), "from a file beside the code")

	for reason, flags := range map[string][]string{
		"1 error": {"-a", "fault=raise", "-s", "LOG_LEVEL=CRITICAL"}, "banned; if that is a success, list it in the setting DOGGED_SUCCESS_REASONS": {"-a", "fault=close"},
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

func TestAScrapyProjectsFolder(t *testing.T) {
	t.Parallel()
	python, u := need.Python(t, "scrapy"), newUser(t)
	site := u.site(testsite.Config{Suppliers: 5, Paragraphs: 1})
	u.must(os.CopyFS(filepath.Join(u.dir, "shop"), os.DirFS(root+"/cmd/dogged/testdata/egg/shop")))
	u.write("scrapy.cfg", "[settings]\ndefault = shop.settings\n\n[deploy]\nproject = my shop\n")
	u.write("compose.yaml", "not: a spider")
	s := u.serve("--python", python, "--config", "scrapy.cfg")
	s.wantText(s.run(0, "dogged", "deploy", "."), "of my shop, with: suppliers")
	s.wantText(s.get("/listprojects.json")+s.get("/listversions.json?project=default"), `["default","my shop"]`, `"versions":[]`)
	closed := s.schedule("default", "suppliers", "-a", "url="+site.URL(), "-a", "fault=close", "-s", `DOGGED_SUCCESS_REASONS=["old", "banned"]`)
	s.wantOutcome(closed, "succeeded", "")

	var egg strings.Builder
	u.must(project.Pack(&egg, u.dir))
	u.write("tea-1.0-py3.11.egg", egg.String())
	b := s.browse()
	b.open("/projects")
	b.chooseFile("tea-1.0-py3.11.egg")
	b.enter("#deploy")
	b.enter(`[href*="spider=tea"]`)
	b.typeIn("[name=args]", "url="+site.URL())
	b.typeIn("[name=settings]", "DOGGED_RESUME=1")
	b.enter("#submit")
	b.awaitText("#state", "succeeded")
	b.enter("#crawl")
	b.enter("#tab-items")
	b.awaitText("#results", "from a file beside the code")
	b.enter("#tab-requests")
	b.typeIn("[name=url]", "*/supplier/1")
	b.enter("#search")
	b.enter("#results tbody a")
	b.enter("#retry")
	b.enter("#apply")
	b.awaitText(".said", "1 request made pending again (sweep 1). A job is scheduled")
	b.await("the page to be fetched again", func() bool { return len(s.jobs("state=succeeded")) == 3 })
	if repeats := site.Stats().Repeats; repeats != 2 { // the other is the start page, which the first job has had too
		t.Errorf("%d pages were fetched again", repeats)
	}
	b.open("/job/1")
	b.wantText(b.eval(`document.querySelector("#crawl")`), "null")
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

func TestAnEggThatStartsOverKeepsAnotherJobsItems(t *testing.T) {
	t.Parallel()
	python, u := need.Python(t, "scrapy"), newUser(t)
	s := u.serve("--python", python, "--slots", "2")
	s.run(0, "dogged", "deploy", root+"/cmd/dogged/testdata/egg", "--project", "shop")
	crawl := func(suppliers int, delay string) string {
		site := u.site(testsite.Config{Suppliers: suppliers, Paragraphs: 1})
		// With the egg's own JOBDIR, the two jobs would take requests from each other's queue.
		return s.schedule("shop", "suppliers", "-a", "url="+site.URL(), "-s", "DOWNLOAD_DELAY="+delay, "-s", "JOBDIR=",
			"-s", `FEEDS={"shared.jsonl": {"format": "jsonlines"}}`)
	}
	slow := crawl(1000, "0.05")
	s.awaitJob(slow, func(j job.Entry) bool { return j.Counts.Items > 0 }) // Scrapy opens a feed at its first item
	s.wantOutcome(crawl(5, "0"), "succeeded", "")
	s.kill()
	before := u.read("shared.jsonl")
	s = u.serve("--python", python)
	s.await("the warning", func() bool { return strings.Contains(s.run(0, "dogged", "logs", slow), "Another job has written to") })
	if len(before) == 0 || !bytes.HasPrefix(u.read("shared.jsonl"), before) {
		t.Errorf("the feed lost some of %q", before)
	}
}
