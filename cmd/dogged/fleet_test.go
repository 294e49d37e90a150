//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

// awaitStatus polls the crawl's status until wanted accepts it. The test fails if the worker exits first.
func (u user) awaitStatus(worker *process, wanted func(crawl.Status) bool) crawl.Status {
	u.Helper()
	for {
		if s := u.status(); wanted(s) {
			return s
		}
		select {
		case <-worker.exited:
			u.Fatalf("the worker ended first:\n%s", &worker.stderr)
		default:
		}
	}
}

func (u user) wantSuccess(workers ...*process) {
	u.Helper()
	for _, p := range workers {
		if code := p.wait(); code != 0 {
			u.Fatalf("exit %d\n%s", code, &p.stderr)
		}
	}
}

// wantBatches checks that the batch files hold each of n suppliers once.
func (u user) wantBatches(n int) {
	u.Helper()
	paths, _ := filepath.Glob(filepath.Join(u.dir, "b", "*"))
	var ids []string
	for _, path := range paths {
		ids = append(ids, u.column("b/"+filepath.Base(path), "id")...)
	}
	slices.Sort(ids)
	if len(ids) != n || len(slices.Compact(ids)) != n {
		u.Errorf("the batches have %d records, want %d distinct ones: %q", len(ids), n, paths)
	}
}

func TestAFleetOutlivesEveryFault(t *testing.T) {
	const suppliers = 3000
	server := pgtest.Own(t)
	var loseReply atomic.Bool
	lost := make(chan struct{})
	location := pgtest.URLAt(server.Proxy(t, func() pgtest.Fault {
		if loseReply.Swap(false) {
			close(lost)
			return pgtest.LoseReply
		}
		return pgtest.None
	}))
	// The site responds only when the test allows it, so that the crawl cannot finish before every fault has been injected.
	u, responses, free := newUser(t).withStore(location), make(chan struct{}), make(chan struct{})
	site := u.site(testsite.Config{Hosts: 12, Suppliers: suppliers, Latency: 10 * time.Millisecond, OnResponse: func() {
		select {
		case responses <- struct{}{}:
		case <-free:
		case <-t.Context().Done():
		}
	}})
	args := crawlSuppliers(site, "--lease", "3s", "--concurrency", "8", "--timeout", "2m",
		"-o", "out.jsonl", "-o", "b/{batch}.jsonl#batch_items=100", "-o", server.URL()+"#table=suppliers")
	frozen := u.start(args...) // as the first worker, it writes the feeds
	responseSignal(responses).await(200, frozen)
	killed, steady := u.start(args...), u.start(args...)
	u.awaitStatus(steady, func(s crawl.Status) bool { return len(s.Workers) == 3 })
	allowResponses := func() { responseSignal(responses).await(300, steady) }
	allowResponses()

	killed.kill()
	u.must(frozen.Process.Signal(syscall.SIGSTOP))
	allowResponses()
	u.awaitStatus(steady, func(s crawl.Status) bool { return len(s.Workers) == 1 && s.Requests.InFlight == s.Workers[0].InFlight })
	allowResponses()
	u.must(frozen.Process.Signal(syscall.SIGCONT))
	u.awaitStatus(frozen, func(s crawl.Status) bool { return len(s.Runs) == 4 })
	allowResponses()

	server.Crash()
	u.must(server.Restart())
	allowResponses()
	loseReply.Store(true)
	allowResponses()
	<-lost
	close(free)

	u.wantSuccess(steady, frozen)
	u.wantText(frozen.stderr.String(), "silent for longer than its lease", "Joining crawl")
	u.wantDistinct("out.jsonl", "id", suppliers)
	u.wantBatches(suppliers)
	if rows := server.Rows(t, "SELECT count(DISTINCT id) FROM suppliers"); rows[0] != fmt.Sprint(suppliers) {
		t.Errorf("the table has %s", rows)
	}
	u.wantText(u.run(0, "dogged", "verify"), "holds its 3000 records, each once")
	s := u.status()
	var outcomes []string
	for _, run := range s.Runs {
		outcomes = append(outcomes, run.Outcome)
	}
	slices.Sort(outcomes)
	if s.State != crawl.Finished || s.Items.Duplicates != 0 || site.Stats().Repeats > 2*2*8 ||
		strings.Join(outcomes, " ") != "finished finished interrupted interrupted" {
		t.Errorf("%d repeats, and %+v", site.Stats().Repeats, s)
	}
}

func TestAFleetKeepsToEachHostsLimit(t *testing.T) {
	for kind, location := range map[string]func(testing.TB) string{
		"direct": pgtest.Store, "behind PgBouncer": pgtest.PooledStore,
	} {
		t.Run(kind, func(t *testing.T) {
			u, responses := newUser(t).withStore(location(t)), make(responseSignal)
			site := u.site(testsite.Config{
				Hosts: 12, Suppliers: 2000, Latency: 40 * time.Millisecond, OnResponse: responses.notify,
			})
			args := crawlSuppliers(site, "--per-host", "2", "-o", "out.jsonl", "-o", "b/{batch}.jsonl#batch_items=100")
			first := u.start(args...)
			responses.await(50, first)
			second, third := u.start(args...), u.start(args...)
			u.awaitStatus(third, func(s crawl.Status) bool {
				return len(s.Workers) == 3 && !slices.ContainsFunc(s.Workers, func(w crawl.Worker) bool { return w.Done == 0 })
			})
			u.wantText(u.run(0, "dogged", "status"), fmt.Sprint("process ", third.Process.Pid))
			u.must(first.Process.Signal(syscall.SIGTERM))
			if first.wait() != 143 {
				t.Errorf("the worker that left:\n%s", &first.stderr)
			}
			u.wantSuccess(second, third)
			u.wantDistinct("out.jsonl", "id", 2000)
			u.wantBatches(2000)
			stats := site.Stats()
			for name, host := range stats.Hosts {
				if host.Peak > 2 || stats.Repeats > 0 {
					t.Errorf("%s had %d at once; %d repeats", name, host.Peak, stats.Repeats)
				}
			}
		})
	}
}

func TestAWorkerSurvivesAStoreConnectionThatHangs(t *testing.T) {
	t.Parallel()
	var commits atomic.Int64
	u := newUser(t).withStore(pgtest.Fresh(pgtest.Shared(t).Proxy(t, func() pgtest.Fault {
		if commits.Add(1) == 15 {
			return pgtest.Silence
		}
		return pgtest.None
	})))
	site := u.site(testsite.Config{Suppliers: 500})
	u.wantText(u.run(0, crawlSuppliers(site, "--lease", "1s", "-o", "out.jsonl")...), "waiting for the store")
	u.wantDistinct("out.jsonl", "id", 500)
}

func TestAFrozenWorkerDoesNotRecreateADeletedCrawl(t *testing.T) {
	t.Parallel()
	u, responses := newUser(t).withStore(pgtest.Store(t)), make(responseSignal)
	site := u.site(testsite.Config{Suppliers: 5000, Latency: 20 * time.Millisecond, OnResponse: responses.notify})
	p := u.start(crawlSuppliers(site, "--lease", "1s", "--name", "c")...)
	responses.await(10, p)
	u.must(p.Process.Signal(syscall.SIGSTOP))
	u.awaitStatus(p, func(s crawl.Status) bool { return s.State == crawl.Interrupted })
	u.run(0, "dogged", "delete", "c")
	u.must(p.Process.Signal(syscall.SIGCONT))
	if p.wait() != 1 {
		t.Errorf("it woke:\n%s", &p.stderr)
	}
	u.wantText(p.stderr.String()+u.run(0, "dogged", "list"), "was deleted", "There is no crawl")
}

func TestAnIdleWorkerEndsWithTheShortestLease(t *testing.T) {
	t.Parallel()
	u := newUser(t).withStore(pgtest.Store(t))
	args := crawlSuppliers(u.site(testsite.Config{Suppliers: 40, Paragraphs: 1, Latency: 200 * time.Millisecond}), "--lease", "1s")
	workers := []*process{u.start(args...), u.start(args...)} // one of them has no host
	defer time.AfterFunc(time.Minute, func() { workers[0].kill(); workers[1].kill() }).Stop()
	u.wantSuccess(workers...)
}
