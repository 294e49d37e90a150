//go:build unix

package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/job"
	"github.com/dogged-crawler/dogged/internal/pgtest"
	"github.com/dogged-crawler/dogged/internal/testsite"
)

// server is a running `dogged serve`, and a user whose commands go to it.
type server struct {
	user
	*process
	url string
}

func (u user) serve(flags ...string) *server {
	u.Helper()
	u.write("empty.conf", "[scrapyd]\n") // in place of the machine's own
	p := &process{
		Cmd:    u.command(append([]string{"dogged", "serve", "--listen", "127.0.0.1:0", "--config", "empty.conf"}, flags...)...),
		exited: make(chan struct{}),
	}
	p.Stderr = &p.stderr
	out, err := p.StdoutPipe()
	u.must(cmp.Or(err, p.Start()))
	line, err := bufio.NewReader(out).ReadString('\n')
	go func() {
		_ = p.Wait()
		close(p.exited)
	}()
	u.Cleanup(func() { p.kill() })
	if err != nil {
		u.Fatalf("exit %d\n%s", p.wait(), &p.stderr)
	}
	s := &server{u, p, strings.TrimRight(line, "/\n")}
	s.env = append(slices.Clone(u.env), "DOGGED_SERVER="+s.url)
	return s
}

// send makes a request, with a header for each pair of strings.
func (s *server) send(method, path string, form url.Values, header ...string) (*http.Response, string) {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), method, s.url+path, strings.NewReader(form.Encode()))
	s.must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
		if pair[0] == "Host" {
			request.Host = pair[1]
		}
	}
	if slices.Contains(s.env, "DOGGED_PASSWORD=s3cret") && request.Header["Authorization"] == nil {
		request.SetBasicAuth("me", "s3cret")
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	s.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.must(err)
	return response, string(body)
}

func (s *server) get(path string) string {
	s.Helper()
	_, body := s.send(http.MethodGet, path, nil)
	return body
}

func (s *server) post(endpoint, query string) gjson.Result {
	s.Helper()
	form, err := url.ParseQuery(query)
	s.must(err)
	_, body := s.send(http.MethodPost, "/"+endpoint+".json", form)
	return gjson.Parse(body)
}

func (s *server) jobs(query string) []job.Entry {
	s.Helper()
	var answer struct{ Jobs []job.Entry }
	s.must(json.Unmarshal([]byte(s.get("/jobs.json?limit=1000&"+query)), &answer))
	return answer.Jobs
}

// await asks until a condition holds, for as long as the server lives. It has no events to tell.
func (s *server) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.After(time.Minute); !holds(); {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-s.exited:
			s.Fatalf("the server ended before %s:\n%s", what, &s.stderr)
		case <-deadline:
			s.Fatalf("never %s: %+v", what, s.jobs(""))
		}
	}
}

func (s *server) awaitJob(id string, holds func(job.Entry) bool) (j job.Entry) {
	s.Helper()
	s.await("job "+id, func() bool {
		j = s.jobs("job=" + url.QueryEscape(id))[0]
		if hasEnded(j) && !holds(j) {
			s.Fatalf("it has ended: %+v\n%s", j, s.run(0, "dogged", "logs", id))
		}
		return holds(j)
	})
	return j
}

func hasEnded(j job.Entry) bool { return j.Outcome != nil }
func hasPages(j job.Entry) bool { return j.PID != 0 && j.Counts.Items > 0 }

func (s *server) wantOutcome(id, outcome, reason string) job.Entry {
	s.Helper()
	j := s.awaitJob(id, hasEnded)
	if j.State != outcome || !strings.Contains(j.Reason, reason) {
		s.Errorf("job %s is %s (%s), want %s (%s)\n%s", id, j.State, j.Reason, outcome, reason, s.run(0, "dogged", "logs", id))
	}
	return j
}

func (s *server) schedule(args ...string) string {
	s.Helper()
	return strings.TrimSpace(s.run(0, append([]string{"dogged", "schedule"}, args...)...))
}

func (s *server) wantItems(j job.Entry, n int) {
	s.Helper()
	s.write("items.jl", s.get(fmt.Sprintf("/items/%s/%s/%s.jl", j.Project, j.Spider, j.ID)))
	s.wantDistinct("items.jl", "id", n)
	if j.Counts.Items != int64(n) {
		s.Errorf("%+v", j.Counts)
	}
}

func (s *server) awaitGone(pid int) {
	s.Helper()
	s.await(fmt.Sprint("the end of process ", pid), func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return syscall.Kill(pid, 0) != nil || err == nil && bytes.Contains(stat, []byte(") Z "))
	})
}

// zipOf returns an archive with a file for each pair of strings.
func zipOf(files ...string) string {
	var data strings.Builder
	archive := zip.NewWriter(&data)
	for pair := range slices.Chunk(files, 2) {
		file, _ := archive.Create(pair[0])
		_, _ = io.WriteString(file, pair[1])
	}
	_ = archive.Close()
	return data.String()
}

func (s *server) upload(project, version, content string) (int, gjson.Result) {
	s.Helper()
	response, body := s.send(http.MethodPost, "/addversion.json", url.Values{
		"project": {project}, "version": {version}, "egg": {content},
	})
	return response.StatusCode, gjson.Parse(body)
}

func onePage(site *testsite.Site) string {
	return zipOf("one.yaml",
		"name: one\nargs: {n: ''}\nstart: "+site.URL()+"\noptions: {ignore_robots: true}\npages: {start: }\n")
}

func TestJobsStartInThePromisedOrder(t *testing.T) {
	t.Run("with the server killed", func(t *testing.T) { startInOrder(newUser(t), 1) })
	t.Run("with two servers", func(t *testing.T) { startInOrder(newUser(t).of(pgtest.Store(t)), 2) })
}

func startInOrder(u user, servers int) {
	const jobs, projects, clients = 300, 10, 10
	beats := make(pulse)
	site, intake := u.site(testsite.Config{Suppliers: 1, Answered: beats.beat}), u.serve("--slots", "0")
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
		beats.await(jobs/3, s.process)
		s.kill()
		s = u.serve("--slots", "2", "--node", "b")
	}
	s.await("the last job", func() bool { return gjson.Get(s.get("/daemonstatus.json"), "finished").Int() == jobs })
	all, nodes, again := s.jobs("state=succeeded"), map[string]int{}, 0
	slices.SortFunc(all, func(a, b job.Entry) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Seq, b.Seq))
	})
	for i, j := range all {
		nodes[j.Node]++
		if i > 0 && j.StartNumber <= all[i-1].StartNumber {
			u.Fatalf("%+v started before %+v", j, all[i-1])
		}
		again += len(j.Starts) - 1
	}
	requests := site.Stats().Requests
	if len(all) != jobs || len(nodes) != 2 || again > 2*(2-servers) || requests < jobs || requests > jobs+again {
		u.Errorf("%d succeeded on %v, with %d started again and %d requests", len(all), nodes, again, requests)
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
			s.wantText(s.run(0, "dogged", "logs", "-f", id), "which was interrupted", "Finished in")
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

func TestEveryOutcome(t *testing.T) {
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

func TestAScheduleWorksOneWindowAfterAnother(t *testing.T) {
	t.Parallel()
	u := newUser(t).of(pgtest.Store(t))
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
		"2 jobs dropped (sweep 1)", "sweep jobs --sweep 1 --retry")
	s.wantText(s.run(0, "dogged", "jobs", "--state", "dropped"), "dropped by sweep 1: not wanted")
	sweep(0, "--arg", "n=c", "--priority", "0.5")
	sweep(0, "--sweep", "1", "--retry")
	s.wantText(gjson.Get(s.get("/listjobs.json"), "pending.#.id").Raw, `["c","a","b1","b2"]`)
}

func TestAServerThatCannotStartJobsDoesNotFailThem(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := u.serve("--logs", "logs")
	s.upload("p", "1", onePage(u.site(testsite.Config{})))
	u.write("logs/p", "") // where its folder of logs would go
	id := s.schedule("p", "one")
	s.awaitJob(id, func(j job.Entry) bool { return strings.Contains(j.Reason, "could not start") })
	u.must(os.Remove(u.dir + "/logs/p"))
	s.wantOutcome(id, "succeeded", "")
}

func TestARetriedJobFetchesWhatFailedAndNamesakesKeepTheirItems(t *testing.T) {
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
