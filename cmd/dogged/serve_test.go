//go:build unix

package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

func TestJobsStartInThePromisedOrder(t *testing.T) {
	t.Run("with the server killed", func(t *testing.T) { startInOrder(newUser(t), 1) })
	t.Run("with two servers", func(t *testing.T) { startInOrder(newUser(t).withStore(pgtest.Store(t)), 2) })
}

func startInOrder(u user, servers int) {
	const jobs, projects, clients = 300, 10, 10
	responses := make(responseSignal)
	site, intake := u.site(testsite.Config{Suppliers: 1, OnResponse: responses.notify}), u.serve("--slots", "0")
	for i := range projects {
		intake.upload(fmt.Sprint("p", i), "1", onePage(site))
	}
	var scheduling sync.WaitGroup
	for client := range clients {
		scheduling.Go(func() {
			random := rand.New(rand.NewPCG(*seed, uint64(client)))
			for range jobs / clients {
				intake.post("schedule",
					fmt.Sprintf("project=p%d&spider=one&priority=%g", random.IntN(projects), float64(random.IntN(9)-4)/2))
			}
		})
	}
	scheduling.Wait()
	intake.kill()

	s := u.serve("--slots", "2", "--node", "a")
	if servers == 2 {
		u.serve("--slots", "2", "--node", "b")
	} else {
		responses.await(jobs/3, s.process)
		s.kill()
		s = u.serve("--slots", "2", "--node", "b")
	}
	s.await("the last job", func() bool { return gjson.Get(s.get("/daemonstatus.json"), "finished").Int() == jobs })
	all, nodes, restarts := s.jobs("state=succeeded"), map[string]int{}, 0
	slices.SortFunc(all, func(a, b job.Entry) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Seq, b.Seq))
	})
	for i, j := range all {
		nodes[j.Node]++
		if i > 0 && j.StartNumber <= all[i-1].StartNumber {
			u.Fatalf("%+v started before %+v", j, all[i-1])
		}
		restarts += len(j.Starts) - 1
	}
	requests := site.Stats().Requests
	if len(all) != jobs || len(nodes) != 2 || restarts > 2*(2-servers) || requests < jobs || requests > jobs+restarts {
		u.Errorf("%d succeeded on %v, with %d started again and %d requests", len(all), nodes, restarts, requests)
	}
}

func TestAJobDiesWithItsServerAndResumesWithIt(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(u user) {
		const suppliers = 600
		s := u.serve("--slots", "2")
		s.run(0, "dogged", "deploy", root+"/examples/suppliers.yaml", "--project", "yaml")
		s.run(0, "dogged", "deploy", bin+"/suppliers", "--project", "go")
		sites := map[string]*testsite.Site{}
		for _, project := range []string{"yaml", "go"} {
			sites[project] = u.site(testsite.Config{Suppliers: suppliers, Latency: 30 * time.Millisecond})
			s.schedule(project, "suppliers", "--id", project, "-a", "url="+sites[project].URL(), "-s", "concurrency=4")
		}
		s.schedule("yaml", "suppliers", "--id", "later", "--priority", "9", "-a", "url="+sites["go"].URL()+"absent")
		pids := []int{s.awaitJob("yaml", hasPages).PID, s.awaitJob("go", hasPages).PID}
		s.kill()
		s = u.serve("--slots", "0")
		s.awaitGone(pids[0])
		s.awaitGone(pids[1])
		s.kill()
		s = u.serve("--slots", "2")
		s.awaitJob("go", hasPages)
		u.must(s.Process.Signal(syscall.SIGTERM))
		if s.wait() != 143 {
			u.Errorf("a stop:\n%s", &s.stderr)
		}
		s = u.serve("--slots", "2")
		for id, site := range sites {
			// A job may notice that its server has gone, and stop in good order, before it is killed.
			s.wantText(s.run(0, "dogged", "logs", "-f", id), "Resuming crawl", "Finished in")
			j := s.wantOutcome(id, "succeeded", "")
			s.wantItems(j, suppliers)
			if len(j.Starts) != 3 || site.Stats().Repeats > 8 {
				u.Errorf("started as %v, with %d repeats", j.Starts, site.Stats().Repeats)
			}
		}
		s.run(3, "dogged", "logs", "-f", "later")
		if s.wantOutcome("later", "short", "no start URL").StartNumber != 7 {
			u.Error("a new job went before those that were running")
		}
	})
}

func TestEveryJobOutcome(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s, quick := u.serve("--keep", "3"), "url="+u.site(testsite.Config{Suppliers: 30}).URL()
	slow := "url=" + u.site(testsite.Config{Suppliers: 5000, Latency: 50 * time.Millisecond}).URL()
	s.run(0, "dogged", "deploy", root+"/examples/suppliers.yaml")
	s.wantText(s.run(0, "dogged", "deploy", bin+"/killer"), "of killer, with: ")
	spider := gjson.Get(s.get("/listspiders.json?project=killer"), "spiders.0").Str

	s.wantOutcome(s.schedule("killer", spider, "-a", quick), "succeeded", "")
	s.wantOutcome(s.schedule("killer", spider, "-a", quick, "-s", "max_crashes=0"), "failed", "crashed 10 times in a row")
	first := s.wantOutcome(s.schedule("suppliers", "suppliers", "-a", slow, "--max-time", "300ms"), "failed", "time limit")
	s.wantOutcome(s.schedule("suppliers", "suppliers", "-a", "url=nowhere"), "failed", "start URL")
	id := s.schedule("suppliers", "suppliers", "-a", slow)
	s.awaitJob(id, hasPages)
	s.run(0, "dogged", "cancel", id)
	s.wantOutcome(id, "cancelled", "")
	s.wantText(s.run(0, "dogged", "jobs"), id+"  suppliers  suppliers  cancelled")

	s.wantText(s.run(0, "dogged", "list"), first.Crawl)
	database := u.dir + "/.dogged/" + first.Crawl + ".db"
	_, err := os.Stat(database)
	u.must(err)
	s.wantOutcome(s.schedule("suppliers", "suppliers", "-a", quick), "succeeded", "")
	s.await("the oldest job's files gone", func() bool {
		_, err := os.Stat(database)
		listed := s.get("/logs/suppliers/suppliers/") + s.get("/items/suppliers/suppliers/")
		return os.IsNotExist(err) && !strings.Contains(listed, first.ID)
	})
}

func TestAScheduleCrawlsOneWindowAtATime(t *testing.T) {
	t.Parallel()
	u := newUser(t).withStore(pgtest.Store(t))
	site, s := u.site(testsite.Config{Suppliers: 20}), u.serve()
	u.serve()
	s.run(0, "dogged", "deploy", root+"/examples/suppliers.yaml")
	s.wantText(s.schedule("suppliers", "suppliers", "-a", "url="+site.URL(),
		"--cron", "@every 1s", "--zone", "Asia/Tokyo", "--name", "often"), "+09:00")
	s.wantText(s.run(0, "dogged", "jobs", "--schedules"), "often")
	s.await("three windows", func() bool { return len(s.jobs("state=succeeded")) >= 3 })
	s.run(0, "dogged", "cancel", "--schedule", "often")
	s.await("the last", func() bool { return len(s.jobs("state=pending,running")) == 0 })
	jobs := s.jobs("project=*")
	for i, j := range jobs[1:] {
		if later := jobs[i]; later.Started.Before(j.Ended) || later.Window == j.Window || j.Counts.Items != 20 {
			t.Errorf("%+v, then %+v", j, later)
		}
	}
	if windows := gjson.Get(s.run(0, "dogged", "status", "--json"), "windows.#").Int(); windows != int64(len(jobs)) {
		t.Errorf("%d windows for %d jobs", windows, len(jobs))
	}
}

func TestSweepingJobsUnderAServer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.wantText(u.run(2, "dogged", "sweep", "jobs", "--retry"), "no job queue")
	s := u.serve("--slots", "0")
	s.upload("p", "1", onePage(u.site(testsite.Config{})))
	for _, n := range []string{"a", "b1", "b2", "c"} {
		s.schedule("p", "one", "--id", n, "-a", "n="+n)
	}
	sweep := func(code int, flags ...string) string {
		return s.run(code, append([]string{"dogged", "sweep", "jobs"}, flags...)...)
	}
	s.wantText(sweep(2, "--drop", "--project", "*"), "--all")
	s.wantText(sweep(2, "--drop", "--state", "running"), "leaves running")
	s.wantText(sweep(0, "--arg", "n=b*", "--drop", "--dry-run"), "2 jobs would be dropped", "pending  b2")
	s.wantText(sweep(0, "--arg", "n=b*", "--drop", "--reason", "not wanted"),
		"2 jobs dropped (sweep 1)", "sweep jobs --undo 1")
	s.wantText(s.run(0, "dogged", "jobs", "--state", "dropped"), "dropped by sweep 1: not wanted")
	sweep(0, "--arg", "n=c", "--priority", "0.5")
	s.wantText(sweep(2, "--sweep", "1,99", "--retry"), "no sweep 99")
	sweep(0, "--sweep", "1", "--retry")
	s.wantText(gjson.Get(s.get("/listjobs.json"), "pending.#.id").Raw, `["c","a","b1","b2"]`)
}

func TestAServerThatCannotStartJobsDoesNotFailThem(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := u.serve("--logs", "logs")
	s.upload("p", "1", onePage(u.site(testsite.Config{})))
	u.write("logs/p", "") // a file blocks the creation of the project's log folder
	id := s.schedule("p", "one")
	s.awaitJob(id, func(j job.Entry) bool { return strings.Contains(j.Reason, "could not start") })
	u.must(os.Remove(u.dir + "/logs/p"))
	s.wantOutcome(id, "succeeded", "")
}

func TestARetriedJobFetchesWhatFailedAndJobsWithOneIDKeepTheirItems(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s, flaky := u.serve(), "url="+u.site(testsite.Config{Suppliers: 20, Flaky: 2}).URL()
	s.run(0, "dogged", "deploy", root+"/examples/suppliers.yaml")
	s.wantOutcome(s.schedule("suppliers", "suppliers", "--id", "j", "-a", flaky, "-s", "retries=0"), "short", "requests failed")
	s.wantText(s.run(0, "dogged", "sweep", "jobs", "--retry"), "1 job made pending")
	first := s.wantOutcome("j", "succeeded", "")
	s.schedule("suppliers", "suppliers", "--id", "j", "-a", "url="+u.site(testsite.Config{Suppliers: 5}).URL())
	second := s.wantOutcome("j", "succeeded", "")
	second.ID = "j~2"
	s.wantItems(first, 20)
	s.wantItems(second, 5)
}
