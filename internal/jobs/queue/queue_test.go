package queue

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

// server is a server's view of a store that has the projects a, b and c.
type server struct {
	*testing.T
	at  *store.Store
	now time.Time
	*Queue
	shares job.Shares
	jobs   map[string]*job.Job // as they were started, by id
}

func TestJobs(t *testing.T) {
	for name, test := range map[string]func(*server){
		"priority, then arrival, across projects":   startsInOrder,
		"a share holds only while another waits":    keepsShares,
		"a dead server's jobs start first, pinned":  restartsFirst,
		"a job that keeps crashing fails":           failsAfterCrashes,
		"a schedule fires once, and never overlaps": firesOnce,
		"deleting a project ends its pending jobs":  deletesProject,
		"a sweep resumes, and can be undone":        sweepsJobs,
		"several sweeps are undone at once":         undoesSeveralSweeps,
		"old jobs give up their files":              clearsOld,
		"a previewed sweep changes what was shown":  keepsToPreview,
		"priorities are undone, latest first":       undoesPriorities,
		"schedules are paused, run and renamed":     managesSchedules,
		"an alert outlives its server":              keepsAlerts,
	} {
		for kind, location := range pgtest.StoreKinds {
			t.Run(kind+"/"+name, func(t *testing.T) {
				q := newServer(t, location(t))
				for _, project := range []string{"a", "b", "c"} {
					q.deploy(project, "1", "")
				}
				test(q)
				var counted job.StateCounts
				check(q.EachJob(&job.Filter{}, func(j *job.Job) bool { counted[j.State]++; return true }))
				equal(q.T, "counts", q.overview().Total, counted)
			})
		}
	}
}

func newServer(t *testing.T, location string) *server {
	q := &server{T: t, at: must(store.Locate(location)), jobs: map[string]*job.Job{}}
	q.now = time.Now()
	q.serve()
	t.Cleanup(func() { check(q.Close()) })
	return q
}

// serve starts a server. Any earlier one is closed without leaving the queue, as if it had died.
func (q *server) serve() {
	if q.Queue != nil {
		check(q.Close())
	}
	q.Queue = must(OpenForServer(q.at, ServerOptions{Options: store.Options{Lease: time.Hour}, Alerts: true}))
	check(q.Join("n", 1))
}

func (q *server) deploy(project, version, content string) *job.Version {
	v := &job.Version{
		Project: project, Pin: job.Pin{Name: version, Kind: job.YAML, Upload: rand.Text()},
		Spiders: map[string]job.Spider{"s": {Args: []string{"n"}}},
	}
	check(q.Projects.AddVersion(v, strings.NewReader(content)))
	return v
}

// add schedules a job for each id. The id's first letter is the job's project.
func (q *server) add(spec job.Spec, ids ...string) {
	for _, id := range ids {
		spec.Project, spec.Spider, spec.Args = id[:1], "s", map[string]string{"n": id}
		must(q.Schedule(spec, id))
	}
}

// wantStarts polls the queue, and checks the ids of the jobs that the poll starts.
func (q *server) wantStarts(want string, free int, updates ...job.Update) *job.PollResult {
	q.Helper()
	d := must(q.Poll(&job.Poll{Now: q.now, FreeSlots: free, Updates: updates, Shares: q.shares, Keep: 2}))
	for _, j := range d.Start {
		q.jobs[cmp.Or(j.Schedule, j.ID)] = j
	}
	equal(q.T, "started", idsOf(d.Start), want)
	return d
}

func idsOf(jobs []*job.Job) string {
	var ids []string
	for _, j := range jobs {
		ids = append(ids, cmp.Or(j.Schedule, j.ID))
	}
	return strings.Join(ids, " ")
}

func (q *server) ends(id string, state job.State) job.Update {
	return job.Update{Seq: q.jobs[id].Seq, State: state, Crashed: state == job.Pending}
}

func (q *server) overview() *job.Overview {
	return must(q.Overview(OverviewQuery{Pending: 99, Finished: 99, Shares: q.shares}))
}

func (q *server) state(id string) string { return must(q.JobsWithID(id, ""))[0].State.String() }

func startsInOrder(q *server) {
	for i, priority := range []float64{0, -1e300, 0.5, -0.25, 1e300, 0.5, math.Copysign(0, -1), 0} {
		q.add(job.Spec{Priority: priority}, fmt.Sprintf("%c%d", "cba"[i%3], i))
	}
	const want = "b4 a2 a5 c0 c6 b7 c3 b1"
	equal(q.T, "shown", idsOf(q.overview().Pending), want)
	equal(q.T, "the next page", idsOf(must(q.PendingAfter("c", q.overview().Pending[3], 9))), "c6 c3")
	q.wantStarts(want[:5], 2)
	q.wantStarts(want[6:], 9)
	equal(q.T, "numbers", fmt.Sprint(q.jobs["b4"].Starts, q.jobs["b1"].Starts), "[1] [8]")
	_, err := q.Schedule(job.Spec{Project: "a", Spider: "t"}, "")
	equal(q.T, "refusal", err, job.FieldErrorf(job.SpiderField, "spider 't' not found"))
}

func keepsShares(q *server) {
	q.shares = job.Shares{"": 1, "b": 2}
	q.add(job.Spec{Priority: 1}, "a1", "a2", "a3", "a4")
	q.wantStarts("a1 a2", 2)
	q.add(job.Spec{}, "b1", "b2", "b3", "c1")
	equal(q.T, "shown", idsOf(q.overview().Pending), "b1 b2 c1 a3 a4 b3")
	q.wantStarts("b1 b2 c1 a3", 4)
}

func restartsFirst(q *server) {
	q.add(job.Spec{}, "a1", "b1", "c1")
	q.wantStarts("a1 b1 c1", 3)
	must(q.Cancel("b1", "b", syscall.SIGINT, nil))
	q.add(job.Spec{Priority: 9}, "a2")
	content := strings.Repeat("x", chunkSize+1)
	v := q.deploy("a", "2", content)
	check(q.Projects.DeleteVersion("a", "1"))
	q.serve()
	q.wantStarts("a1 c1 a2", 9)
	equal(q.T, "afterwards",
		fmt.Sprintln(q.jobs["a1"].Pinned.Name, q.jobs["a2"].Pinned.Name, q.jobs["a1"].Starts, q.state("b1")),
		"1 2 [1 4] cancelled\n")
	needed := func() bool { return slices.Contains(must(q.Projects.PruneUploads()), q.jobs["a1"].Pinned.Upload) }
	equal(q.T, "the deleted version stays for its job", needed(), true)
	q.wantStarts("", 0, q.ends("a1", job.Succeeded))
	equal(q.T, "and no longer", needed(), false)
	var got bytes.Buffer
	check(q.Projects.ReadUpload(v.Upload, &got))
	equal(q.T, "bytes", got.String() == content, true)
}

func failsAfterCrashes(q *server) {
	q.add(job.Spec{}, "a1")
	q.wantStarts("a1", 1)
	for i := range 5 + maxCrashes - 1 {
		crash := q.ends("a1", job.Pending)
		crash.Counts.Pages = int64(min(i, 5)) // the first crashes follow progress, so they reset the count
		q.wantStarts("a1", 1, crash)
	}
	q.wantStarts("", 1, q.ends("a1", job.Pending))
	equal(q.T, "state", q.state("a1"), "failed")
}

func firesOnce(q *server) {
	night := &job.Schedule{
		Name: "night", Cron: "0 3 * * *", Zone: "Asia/Tokyo", Spec: job.Spec{Project: "a", Spider: "s", Crawl: "x"},
	}
	must(q.Schedules.Save(night))
	due := night.Next
	q.now = due.Add(-time.Second)
	q.wantStarts("", 9)
	q.now = due
	q.wantStarts("night", 9)
	equal(q.T, "window", q.jobs["night"].Window, due.Format("2006-01-02")+"T030000+0900")
	q.add(job.Spec{Crawl: "x"}, "a1")
	q.add(job.Spec{}, "a2")
	q.serve()
	q.now = due.AddDate(0, 0, 1)
	q.wantStarts("night a2", 9) // the same job restarts, and no other job starts on its crawl
	q.wantStarts("a1", 9, q.ends("night", job.Succeeded))
	q.now = due.AddDate(0, 0, 5)
	q.wantStarts("night", 9, q.ends("a1", job.Succeeded))
	equal(q.T, "skipped, and jobs", []int64{must(q.Schedules.All())[0].Skipped, q.jobs["night"].Seq}, []int64{1, 4})
}

func deletesProject(q *server) {
	q.add(job.Spec{}, "a1", "a2", "b1")
	q.deploy("b", "2", "")
	q.add(job.Spec{Version: "2"}, "b2")
	must(q.Schedules.Save(&job.Schedule{Name: "s", Cron: "@daily", Spec: job.Spec{Project: "a", Spider: "s"}}))
	q.wantStarts("a1", 1)
	check(cmp.Or(q.Projects.DeleteVersion("a", ""), q.Projects.DeleteVersion("b", "2")))
	q.deploy("a", "1", "")
	q.wantStarts("b1", 9)
	equal(q.T, "afterwards", fmt.Sprintln(q.state("a1"), q.state("a2"), q.state("b2"), len(must(q.Schedules.All()))),
		"running dropped failed 0\n")
}

func (q *server) plan(action string, conditions map[string]string) *job.Plan {
	p := &job.Plan{Drop: action == "drop", Retry: action == "retry"}
	for _, c := range job.Conditions {
		if value := conditions[c.Name]; value != "" {
			check(p.Add(c, value))
		}
	}
	check(p.Normalize())
	return p
}

func sweepsJobs(q *server) {
	defer func(size int) { pageSize = size }(pageSize)
	pageSize = 2
	q.add(job.Spec{}, "a0", "a1", "b1", "a2", "a3", "a11")
	q.wantStarts("a0", 1)
	drop := q.plan("drop", map[string]string{"project": "a", "arg": "n=*"})
	drop.Dry = true
	equal(q.T, "a dry run", idsOf(must(q.Sweep(q.Context(), drop, nil)).Examples), "a1 a2 a3 a11")
	drop.Dry = false
	cut, cancel := context.WithCancel(q.Context())
	cancel()
	s, err := q.Sweep(cut, drop, nil)
	equal(q.T, "cut short", fmt.Sprint(s.Changed, errors.Is(err, context.Canceled)), "1 true")
	q.add(job.Spec{}, "a4")
	s = must(q.Sweep(q.Context(), drop, nil))
	equal(q.T, "carried on", fmt.Sprintln(s.ID, s.Resumed, s.Changed, idsOf(q.overview().Pending)), "1 true 4 b1 a4\n")
	must(q.Sweep(q.Context(), q.plan("retry", map[string]string{"sweep": "1"}), nil))
	q.wantStarts("", 0, q.ends("a0", job.Failed))
	must(q.Sweep(q.Context(), q.plan("retry", nil), nil))
	q.wantStarts("a1 b1 a2 a3 a11 a4 a0", 9)
}

func undoesSeveralSweeps(q *server) {
	q.add(job.Spec{}, "a1", "b1", "a2")
	for _, project := range []string{"a", "b"} {
		must(q.Sweep(q.Context(), q.plan("drop", map[string]string{"project": project}), nil))
	}
	must(q.Sweep(q.Context(), q.plan("retry", map[string]string{"sweep": "1,2"}), nil))
	q.wantStarts("a1 b1 a2", 9)
}

func keepsToPreview(q *server) {
	q.add(job.Spec{}, "a1", "a2", "a3")
	q.wantStarts("a1 a2", 2)
	q.wantStarts("", 0, q.ends("a1", job.Failed))
	retry, drop := q.plan("retry", nil), q.plan("drop", map[string]string{"project": "a"})
	retry.Previewed = time.Now()
	drop.Previewed, q.now = retry.Previewed, retry.Previewed.Add(time.Millisecond)
	q.wantStarts("", 0, q.ends("a2", job.Failed))
	q.add(job.Spec{}, "a4")
	for range 2 { // as with a double click
		retried, dropped := must(q.Sweep(q.Context(), retry, nil)), must(q.Sweep(q.Context(), drop, nil))
		equal(q.T, "sweeps", fmt.Sprint(retried.ID, retried.Changed, dropped.ID, dropped.Changed), "1 1 2 1")
		must(q.ScheduleOnce(job.Spec{Project: "b", Spider: "s"}, "b1"))
	}
	q.wantStarts("a4 a1 b1", 9)
}

func undoesPriorities(q *server) {
	q.add(job.Spec{Priority: 1}, "a1")
	q.add(job.Spec{Priority: 2}, "b1", "a2")
	run := func(p *job.Plan, wantChanged int64, wantOrder string) {
		check(p.Normalize())
		equal(q.T, p.Definition(), must(q.Sweep(q.Context(), p, nil)).Changed, wantChanged)
		equal(q.T, p.Definition(), idsOf(q.overview().Pending), wantOrder)
	}
	run(&job.Plan{Filter: job.Filter{Projects: []string{"a"}}, Priority: new(5.0)}, 2, "a1 a2 b1")
	run(&job.Plan{Priority: new(0.0)}, 3, "a1 b1 a2")
	run(&job.Plan{Undo: 1}, 0, "a1 b1 a2")
	run(&job.Plan{Undo: 2}, 3, "a1 a2 b1")
	run(&job.Plan{Undo: 1}, 2, "b1 a2 a1")
	run(&job.Plan{Drop: true, All: true}, 3, "")
	run(&job.Plan{Undo: 6}, 3, "b1 a2 a1")
}

func managesSchedules(q *server) {
	daily := func(name, n string) *job.Schedule {
		return &job.Schedule{Name: name, Cron: "@daily", Spec: job.Spec{Project: "a", Spider: "s", Args: map[string]string{"n": n}}}
	}
	names := func() (all []string) {
		for _, s := range must(q.Schedules.All()) {
			all = append(all, fmt.Sprint(s.Name, ":", s.Args["n"], ":", s.Paused))
		}
		return all
	}
	for _, n := range []string{"1", "2", "2", "1"} {
		check(q.Schedules.Add(daily("x", n), true))
	}
	equal(q.T, "a name that is taken", q.Schedules.Add(daily("x", "3"), false), nameTaken("x"))
	equal(q.T, "also by an edit", q.Schedules.Edit("x-2", daily("x", "3")), nameTaken("x"))
	must(q.Schedules.Pause("x-2", true))
	for range 2 {
		check(q.Schedules.Edit("x-2", daily("y", "3")))
		must(q.Schedules.Run("y", "click"))
	}
	equal(q.T, "schedules", names(), []string{"x:1:false", "y:3:true"})
	q.now = q.now.AddDate(0, 0, 2)
	q.wantStarts("y x", 9)
	equal(q.T, "resumed", must(q.Schedules.Pause("y", false)).Next.After(time.Now()), true)
}

func keepsAlerts(q *server) {
	q.add(job.Spec{}, "a1", "a2", "a3")
	q.wantStarts("a1 a2 a3", 3)
	q.wantStarts("", 0, q.ends("a1", job.Succeeded), q.ends("a2", job.Short), q.ends("a3", job.Failed))
	must(q.Sweep(q.Context(), q.plan("retry", nil), nil))
	claim := func(at time.Duration) (jobs []*job.Job) {
		for j := must(q.ClaimAlert(q.now.Add(at), q.now.Add(at+time.Minute))); j != nil; {
			jobs, j = append(jobs, j), must(q.ClaimAlert(q.now.Add(at), q.now.Add(at+time.Minute)))
		}
		return jobs
	}
	first := claim(0)
	equal(q.T, "alerts", fmt.Sprintln(idsOf(first), first[0].State, first[1].State), "a2 a3 short failed\n")
	check(q.DeleteAlert(first[0]))
	q.serve()
	equal(q.T, "while it may be under way", idsOf(claim(time.Second)), "")
	equal(q.T, "later", idsOf(claim(time.Minute)), "a3")
}

func clearsOld(q *server) {
	q.add(job.Spec{}, "a1", "a2", "b1", "a3")
	q.wantStarts("a1 a2 b1 a3", 9)
	d := q.wantStarts("", 0, q.ends("a2", job.Failed), q.ends("a1", job.Succeeded),
		q.ends("b1", job.Succeeded), q.ends("a3", job.Succeeded))
	equal(q.T, "cleared", idsOf(d.Clear), "a2")
	equal(q.T, "history", idsOf(q.overview().Finished), "a3 b1 a1 a2")
}

func TestAFrozenServerLosesItsJobsAndALiveOneDoesNot(t *testing.T) {
	location := pgtest.Store(t)
	a := newServer(t, location)
	a.deploy("a", "1", "")
	a.add(job.Spec{}, "a1")
	a.wantStarts("a1", 1)
	b := newServer(t, location)
	b.wantStarts("", 1)
	check(a.change(func(t *queueTx) error {
		t.SQL("UPDATE leases SET term = 0 WHERE run = ?").Int64(a.serverID).Exec()
		return nil
	}))
	b.wantStarts("a1", 1)
	_, err := a.Poll(&job.Poll{Updates: []job.Update{a.ends("a1", job.Failed)}})
	equal(a.T, "when it wakes", fmt.Sprintln(errors.Is(err, crawl.ErrLeaseLost), b.state("a1")), "true running\n")
}

func TestMain(m *testing.M) {
	defer pgtest.Done()
	m.Run()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
