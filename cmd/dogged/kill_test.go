//go:build unix

package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/testkit/need"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

var (
	kills = flag.Int("kills", 24, "how many times TestKill kills each spider on each store")
	seed  = flag.Uint64("seed", 1, "seed of the moments at which TestKill kills")
)

// killer runs a command again and again, and kills it at random moments.
type killer struct {
	user
	random    *rand.Rand
	responses responseSignal
	site      *testsite.Site

	// earlyKills counts the kills before a run's first fetch, and maxRepeats is the most pages that one run fetched again.
	kills, earlyKills, maxRepeats int
}

const killConcurrency = 8

// killer starts a site whose responses time the kills. For one -seed, each stream gives a different series of random moments.
func (u user) killer(stream uint64, config testsite.Config) *killer {
	responses := make(responseSignal)
	config.OnResponse = responses.notify
	return &killer{user: u, random: rand.New(rand.NewPCG(*seed, stream)), responses: responses, site: u.site(config)}
}

// runAndKill starts the command and kills it at a random moment. It reports whether the command finished first.
func (k *killer) runAndKill(args []string) bool {
	before := k.site.Stats()
	p := k.start(args...)
	// These sleeps do not wait for an event. They choose the random moment of the kill.
	switch k.random.IntN(6) {
	case 0, 1: // while it starts, recovers the queue, or repairs the feeds
		time.Sleep(time.Duration(k.random.Int64N(int64(30 * time.Millisecond))))
	case 2: // late enough to interrupt the writing of a feed
		k.responses.await(1, p)
		time.Sleep(time.Duration(k.random.Int64N(int64(20*time.Millisecond))) + 230*time.Millisecond)
	default:
		k.responses.await(1+k.random.IntN(60), p)
		time.Sleep(time.Duration(k.random.Int64N(int64(2 * time.Millisecond))))
	}
	code, after := p.kill(), k.site.Stats()
	if code > 0 {
		k.Fatalf("seed %d: exit %d\n%s", *seed, code, &p.stderr)
	}
	k.maxRepeats = max(k.maxRepeats, after.Repeats-before.Repeats)
	if code < 0 {
		k.kills++
		if after.Requests == before.Requests {
			k.earlyKills++
		}
	}
	return code == 0
}

var recordFields = []string{"id", "name", "phone", "_type", "_key", "_url", "_window", "_revision"}

func (u user) csvRows(name string) (rows []string) {
	u.Helper()
	table, err := csv.NewReader(bytes.NewReader(u.read(name))).ReadAll()
	u.must(err)
	for _, row := range table[1:] {
		var parts []string
		for _, field := range recordFields {
			parts = append(parts, row[slices.Index(table[0], field)])
		}
		rows = append(rows, strings.Join(parts, ","))
	}
	slices.Sort(rows)
	return rows
}

func TestKill(t *testing.T) {
	for _, spider := range []string{"yaml", "go"} {
		t.Run(spider, func(t *testing.T) { onBothStores(t, func(u user) { killRepeatedly(u, spider) }) })
	}
}

func killRepeatedly(u user, spider string) {
	k := u.killer(uint64(len(spider)), testsite.Config{Hosts: 2, Suppliers: 2000, Latency: 2 * time.Millisecond})
	args := crawlSuppliers(k.site, "-o", "out.jsonl", "-o", "out.csv",
		"--max-crashes", "0", "--concurrency", fmt.Sprint(killConcurrency))
	if spider == "go" {
		args = append([]string{"suppliers", "crawl"}, args[3:]...)
	}
	k.run(0, args...)
	k.wantDistinct("out.jsonl", "id", 2000)
	want, wantRecords := k.status(), k.column("out.jsonl", recordFields...)
	if spider == "go" && !maps.Equal(want.Counters, map[string]int64{"listed": 4000, "visited": 2000}) {
		k.Fatalf("counters %v", want.Counters)
	}
	crawls, repeats := 0, 0
	for ; k.kills < *kills; crawls++ {
		k.run(0, "dogged", "delete", want.Crawl)
		k.dir = k.TempDir()
		k.site.Reset()
		before := k.kills
		for k.kills < *kills && !k.runAndKill(args) {
			continue
		}
		k.run(0, args...)
		k.wantSameResult(want, wantRecords)
		repeats += k.site.Stats().Repeats
		if k.site.Stats().Repeats > 2*killConcurrency*(k.kills-before) {
			k.Errorf("%d repeats for %d kills", k.site.Stats().Repeats, k.kills-before)
		}
	}
	if k.maxRepeats > 2*killConcurrency {
		k.Errorf("one run fetched %d pages again", k.maxRepeats)
	}
	k.Logf("seed %d: %d kills (%d before a first fetch) in %d crawls; %d pages fetched again, at most %d in one run",
		*seed, k.kills, k.earlyKills, crawls, repeats, k.maxRepeats)
}

func (k *killer) wantSameResult(want crawl.Status, wantRecords []string) {
	k.Helper()
	got := k.status()
	if got.Requests != want.Requests || got.Items != want.Items ||
		!maps.Equal(got.Counters, want.Counters) || got.State != crawl.Finished {
		k.Fatalf("seed %d: %s with %+v %+v %v\nwant %+v %+v %v", *seed,
			got.State, got.Requests, got.Items, got.Counters, want.Requests, want.Items, want.Counters)
	}
	if !slices.Equal(k.column("out.jsonl", recordFields...), wantRecords) || !slices.Equal(k.csvRows("out.csv"), wantRecords) {
		k.Fatalf("seed %d: the feeds differ from those of an uninterrupted crawl", *seed)
	}
	k.run(0, "dogged", "verify")
}

func TestAPageThatKillsTheProcessCannotLoop(t *testing.T) {
	t.Parallel()
	onBothStores(t, crawlPastCrashingPage)
}

func crawlPastCrashingPage(u user) {
	args := []string{"killer", "crawl", "-a", "url=" + u.site(testsite.Config{Suppliers: 200}).URL()}
	for range 6 {
		u.run(99, args...)
	}
	u.wantText(u.run(0, args...), "1 crash", "/supplier/21: the process died 3 times")
	if q := u.status().Requests; q.Failed != 1 || q.Done != 220 {
		u.Errorf("%+v", q)
	}
	u.run(0, "dogged", "verify")
}

func TestMiddlewareThatKillsTheProcessCannotLoop(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	args := []string{"killer", "crawl", "--name", "in-middleware", "-a", "url=" + u.site(testsite.Config{}).URL()}
	for range 6 {
		u.run(99, args...)
	}
	u.wantText(u.run(3, args...), "1 crash")
}

func TestARealSiteKilledThreeTimes(t *testing.T) {
	docs := need.PythonManual(t)
	u, responses := newUser(t), make(responseSignal)
	site := u.site(testsite.Config{Dir: docs, OnResponse: responses.notify})
	args := []string{"dogged", "crawl", site.URL() + "index.html", "-o", "pages.jsonl"}
	for range 3 {
		p := u.start(args...)
		responses.await(60, p)
		if p.kill() != -1 {
			t.Fatalf("it ended by itself:\n%s", &p.stderr)
		}
	}
	u.run(0, args...)
	want := linkedPages(docs, site.URL())
	if got := u.column("pages.jsonl", "url"); len(want) < 500 || !slices.Equal(got, want) {
		t.Errorf("got %d pages, want %d", len(got), len(want))
	}
	u.run(0, "dogged", "verify")
	t.Logf("%d pages; %d fetched again", len(want), site.Stats().Repeats)
}

// linkedPages finds the pages that are reachable from index.html by reading the files, without using any of dogged's code.
func linkedPages(folder, origin string) (urls []string) {
	link := regexp.MustCompile(`<a [^>]*href="([^":#?]+\.html)[#"]`)
	seen := map[string]bool{"index.html": true}
	for queue := []string{"index.html"}; len(queue) > 0; queue = queue[1:] {
		page, err := os.ReadFile(folder + "/" + queue[0])
		if err != nil {
			continue
		}
		urls = append(urls, origin+queue[0])
		for _, match := range link.FindAllSubmatch(page, -1) {
			name, absolute := strings.CutPrefix(string(match[1]), "/")
			if !absolute {
				name = path.Join(path.Dir(queue[0]), name)
			}
			if !seen[name] {
				seen[name] = true
				queue = append(queue, name)
			}
		}
	}
	slices.Sort(urls)
	return urls
}

func TestAKillWhileLoadingLosesNoSeed(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(u user) {
		site, seeds := u.site(testsite.Config{Suppliers: 1}), int64(70_000)
		if len(u.env) > 0 { // PostgreSQL loads seeds in smaller transactions
			seeds = 16_000
		}
		u.write("s.yaml", "name: s\nstart: {file: seeds.txt}\npages: {start: {}}")
		command := []string{"dogged", "crawl", "s.yaml", "--max-pages", "1"}
		for tries := 1; u.killWhileLoading(command, site.URL(), seeds) == seeds; tries++ {
			if tries == 4 {
				u.Fatalf("even %d seeds were loaded before the kill", seeds)
			}
			u.run(0, "dogged", "delete", "s")
			seeds *= 2
		}
		u.run(0, command...)
		if q := u.status().Requests; q.Accepted != seeds || q.Discovered != q.Accepted {
			u.Errorf("%+v", q)
		}
	})
}

// killWhileLoading writes seeds.txt, starts a crawl, and kills it as soon as some seeds are stored. It returns how many
// are stored.
func (u user) killWhileLoading(command []string, site string, seeds int64) int64 {
	u.Helper()
	var list strings.Builder
	for i := range seeds {
		fmt.Fprintf(&list, "%ssupplier/1?n=%d\n", site, i)
	}
	u.write("seeds.txt", list.String())
	p := u.start(command...)
	for s := (crawl.Status{}); s.Requests.Accepted == 0 && u.Context().Err() == nil; {
		output, _ := u.command("dogged", "status", "--json").Output() // at first there is no crawl
		_ = json.Unmarshal(output, &s)
	}
	p.kill()
	return u.status().Requests.Accepted
}
