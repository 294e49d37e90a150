//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/testkit/need"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

// writeGuideSpider writes the guide's spider, for a site, with more lines at the end of its class.
func (u user) writeGuideSpider(site *testsite.Site, more string) {
	spider := strings.ReplaceAll(u.docBlock("docs/scrapy.md", "Kill it", "python"), "http://127.0.0.1:8000/", site.URL())
	u.write("suppliers.py", spider+more)
}

// quietScrapy keeps a Scrapy with no project from opening its telnet port, and from logging every page.
var quietScrapy = []string{"-s", "TELNETCONSOLE_ENABLED=0", "-L", "INFO"}

func (u user) runspider(args ...string) []string {
	return slices.Concat(u.scrapy("runspider", "suppliers.py"), quietScrapy, args)
}

func TestTheOtherCommandsWorkOnAScrapyCrawl(t *testing.T) {
	t.Parallel()
	u, gate := newUser(t), &responseGate{}
	site := u.site(testsite.Config{Suppliers: 200, Flaky: 10, Broken: 97, Paragraphs: 1, OnResponse: gate.onResponse})
	u.writeGuideSpider(site, "")
	args := u.runspider("-O", "out.jsonl", "-s", "DOGGED_ITEM_KEY=id")
	gate.killAfter(100, u, args...)
	u.run(0, "dogged", "sweep", "requests", "--label", "detail", "--drop")
	u.wantText(u.run(0, args...), "Resuming crawl suppliers.")
	if n := len(u.column("out.jsonl", "id")); n >= 198 || u.status().Requests.Dropped == 0 {
		t.Fatalf("after the sweep there are %d items", n)
	}
	u.run(0, "dogged", "retry", "--state", "dropped")
	u.run(0, args...)
	u.wantDistinct("out.jsonl", "id", 198)
	if q := u.status().Requests; q.Failed != 2 || q.Accepted != int64(site.Stats().Distinct) {
		t.Errorf("a retried page should count once: %+v, after %+v", q, site.Stats())
	}
	u.wantText(u.run(0, "dogged", "requests", "--state", "failed"), "/supplier/97", "status 500")
	u.wantText(u.run(0, args...), "was already finished", "dogged refresh suppliers")
	u.wantText(u.run(2, append(args, "-O", "out.csv")...), "no feed in the format of", "out.csv", "dogged export")

	u.nextEdition(site)
	u.run(0, "dogged", "refresh")
	u.run(0, args...)
	u.wantDistinct("out.jsonl", "id", 198)
	u.run(0, "dogged", "export", "--changes", "-o", "changes.jsonl")
	if got := u.column("changes.jsonl", "_change"); len(got) != 20 || got[0] != "changed" || got[19] != "changed" {
		t.Errorf("the changes are %q", got)
	}
	u.wantText(u.run(0, "dogged", "verify"), "out.jsonl holds its 198 records, each once")
}

func TestScrapyKeepsItsOrder(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.writeGuideSpider(u.site(testsite.Config{Suppliers: 4}), `
    def parse(self, response, n=0):
        yield {"url": n}
        for link in range(1, 5) if n == 0 else ():
            yield response.follow(f"/supplier/{link}", priority=int(link == 3), cb_kwargs={"n": link})
`)
	for _, queue := range []string{"Lifo", "Fifo"} {
		u.run(0, u.runspider("-s", "CONCURRENT_REQUESTS=1", "-s", "SCHEDULER_MEMORY_QUEUE=scrapy.squeues."+queue+"MemoryQueue",
			"-s", "DOGGED_NAME="+queue, "-O", queue+".csv")...)
	}
	for queue, want := range map[string]string{"Lifo": "url 0 3 4 2 1", "Fifo": "url 0 3 1 2 4"} {
		if got := strings.Join(strings.Fields(string(u.read(queue+".csv"))), " "); got != want {
			t.Errorf("%s: the order is %s", queue, got)
		}
	}
}

func TestWhatScrapyCannotResumeIsRefused(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	site := u.site(testsite.Config{Suppliers: 1})
	u.writeGuideSpider(site, `

class Filter(scrapy.dupefilters.RFPDupeFilter):
    def request_seen(self, request):
        return False


class Scheduler(scrapy.core.scheduler.Scheduler):
    pass
`)
	u.write("mine.jsonl", "{}\n")
	for want, args := range map[string][]string{
		"SCHEDULER is suppliers.Scheduler": {"-s", "SCHEDULER=suppliers.Scheduler"},
		"DUPEFILTER_CLASS is Filter":       {"-s", "DUPEFILTER_CLASS=suppliers.Filter"},
		"PickleItemExporter":               {"-o", "out.pickle"},
		"does not go to a local file":      {"-o", "-:jsonl"},
		"postprocessing": {
			"-s", `FEEDS={"out.gz": {"format": "json", "postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"]}}`,
		},
	} {
		u.env = []string{"PYTHONPATH=."}
		u.wantText(u.run(2, u.runspider(args...)...), want)
	}
	u.wantText(u.run(1, u.runspider("-o", "mine.jsonl")...), "did not write it")
	u.wantText(u.run(2, u.scrapy("shell")...), "say crawl SPIDER")
	if n := site.Stats().Requests; n > 0 {
		t.Errorf("%d requests were made", n)
	}
}

func TestWhatAScrapySpiderWouldLoseIsWarnedOfOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.writeGuideSpider(u.site(testsite.Config{Suppliers: 20, Paragraphs: 1}), `
    visits = 0

    def parse(self, response):
        gathered = []
        yield from response.follow_all(css="a.category", callback=lambda page: self.parse(page))
        yield from response.follow_all(css="a.supplier", callback=self.gather, cb_kwargs={"gathered": gathered})

    def gather(self, response, gathered):
        self.visits += 1
        gathered.append(response.url)
        yield from self.detail(response)
`)
	log := u.run(0, u.runspider("-o", "out.jsonl", "-s", "DOGGED_ITEM_KEY=ID")...)
	for _, warning := range []string{"<lambda> is no method", "after a kill: visits.", "cb_kwargs['gathered']", "key ['ID']"} {
		if n := strings.Count(log, warning); n != 1 {
			t.Errorf("%q is said %d times in:\n%s", warning, n, log)
		}
	}
	u.wantDistinct("out.jsonl", "id", 20)
}

func TestCtrlCAndScrapysOwnLimits(t *testing.T) {
	t.Parallel()
	u, responses := newUser(t), make(responseSignal)
	site := u.site(testsite.Config{Suppliers: 2000, Paragraphs: 1, Latency: 5 * time.Millisecond, OnResponse: responses.notify})
	u.writeGuideSpider(site, "")
	args := u.runspider("-o", "out.jsonl", "-s", "CLOSESPIDER_ITEMCOUNT=400")
	p := u.start(args...)
	responses.await(1, p)
	u.awaitStatus(p, func(s crawl.Status) bool { return s.Items.Stored >= 150 })
	u.must(p.Process.Signal(os.Interrupt))
	if code, q := p.wait(), u.status().Requests; code != 130 || q.InFlight != 0 || site.Stats().Repeats > 1 {
		t.Fatalf("exit %d, with %+v\n%s", code, q, &p.stderr)
	}
	u.wantText(u.run(0, args...), "closespider_itemcount")
	items, requests := len(u.column("out.jsonl", "id")), site.Stats().Requests
	if u.run(0, args...); items < 400 || items > 480 || site.Stats().Requests != requests {
		t.Errorf("%d items, and %d more requests after the limit", items, site.Stats().Requests-requests)
	}
}

func TestTheAddOnInAScript(t *testing.T) {
	t.Parallel()
	u, gate := newUser(t), &responseGate{}
	u.needScrapy("v >= (2, 10)", "ADDONS came in 2.10")
	site := u.site(testsite.Config{Suppliers: 300, Paragraphs: 1, OnResponse: gate.onResponse})
	u.writeGuideSpider(site, "")
	script := u.docBlock("docs/scrapy.md", "As an add-on", "python")
	u.write("script.py", strings.Replace(script, "CrawlerProcess({", `CrawlerProcess({"TELNETCONSOLE_ENABLED": False,`, 1))
	u.env = []string{"PYTHONPATH=" + root + "/python", "PYTHONDONTWRITEBYTECODE=1", "PATH=" + bin}
	u.wrapper = []string{"/bin/sh", "-c", `exec "$0" script.py`, need.Python(t, "scrapy")}
	gate.killAfter(150, u, "script")
	if s := newUserIn(u).awaitStopped(); s.Items.Stored == 0 {
		t.Errorf("nothing was committed: %+v", s)
	}
	u.run(0, "script")
	u.wantDistinct("suppliers.jsonl", "id", 300)
}

func newUserIn(u user) user { return user{T: u.T, dir: u.dir} }

// awaitStopped waits until no process works the crawl.
func (u user) awaitStopped() crawl.Status {
	for {
		if s := u.status(); s.State != crawl.Running {
			return s
		}
	}
}

func TestScrapyProcessesShareACrawl(t *testing.T) {
	t.Parallel()
	u, responses := newUser(t).withStore(pgtest.Store(t)), make(responseSignal)
	site := u.site(testsite.Config{Hosts: 6, Suppliers: 1200, Paragraphs: 1, Latency: 40 * time.Millisecond, OnResponse: responses.notify})
	u.writeGuideSpider(site, "")
	args := u.runspider("-o", "out.jsonl", "-s", "DOGGED_LEASE=2", "-s", "CONCURRENT_REQUESTS=8")
	victim, others := u.start(args...), []*process{u.start(args...), u.start(args...)}
	responses.await(1, victim)
	u.awaitStatus(victim, func(s crawl.Status) bool {
		return len(s.Workers) == 3 && !slices.ContainsFunc(s.Workers, func(w crawl.Worker) bool { return w.Done < 10 })
	})
	victim.kill()
	u.wantSuccess(others...)
	u.wantDistinct("out.jsonl", "id", 1200)
	if repeats := site.Stats().Repeats; repeats > 50 {
		t.Errorf("%d pages were fetched again", repeats)
	}
	u.run(0, "dogged", "verify")
}

func TestTheAddOnInstalls(t *testing.T) {
	t.Parallel()
	u, python := newUser(t), need.Python(t, "setuptools, pip")
	u.must(os.CopyFS(u.dir+"/source", os.DirFS(root+"/python")))
	install := exec.CommandContext(t.Context(), python, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation",
		"--target", u.dir+"/installed", u.dir+"/source")
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	u.env = []string{"PYTHONPATH=installed"}
	u.wantText(u.python("-c", "from dogged_scrapy import Addon; print(Addon)"), fmt.Sprintf("<class '%s'>", "dogged_scrapy.Addon"))
}
