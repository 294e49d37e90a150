//go:build unix

package launcher

import (
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

func TestJobsStartInOrderWithinTheSlots(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		l := f.newLauncher(Config{Slots: 2})
		seqs := map[string]int64{}
		for i, priority := range []float64{0, 5, -1, 5, 9} {
			name := string("abcde"[i])
			seqs[name] = f.schedule(name, job.Spec{Priority: priority})
		}
		l.run()
		running := f.wantStarts("e", "b")
		for _, name := range []string{"d", "a", "c"} {
			equal(f, "jobs running", must(f.queue.Overview(queue.OverviewQuery{})).Total[job.Running], 2)
			running[0].succeed()
			running = append(running[1:], f.wantStart(name))
		}
		for i, name := range []string{"e", "b", "d", "a", "c"} {
			equal(f, "the start numbers of "+name, f.job(seqs[name]).Starts, []int64{int64(i + 1)})
		}
	})
}

func TestTheReportAndTheExitCodeDecideTheOutcome(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		f.newLauncher(Config{Slots: 1}).run()
		counts := job.Counts{Pages: 4, Items: 3, Failed: 2, Pending: 1}
		for i, c := range []struct {
			code       int
			reported   string
			want       job.State
			wantReason string
		}{
			{0, "", job.Succeeded, ""},
			{3, "too few items", job.Short, "too few items"},
			{1, "the disk is full", job.Failed, "the disk is full"},
			{2, "", job.Failed, "exit status 2"},
		} {
			name := fmt.Sprint("job", i)
			seq := f.schedule(name, job.Spec{})
			f.wantStart(name).exit(c.code, job.Report{Counts: counts, Final: true, Reason: c.reported})
			j := f.wantOutcome(seq, c.want, c.wantReason)
			equal(f, "counts", j.Counts, counts)
			equal(f, "items", contentOf(f.files.ItemsFile(j)), "items of "+name)
		}
	})
}

func TestACrashedJobRestartsBeforeOtherJobs(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		f.newLauncher(Config{Slots: 1}).run()
		seq := f.schedule("crasher", job.Spec{})
		p := f.wantStart("crasher")
		f.schedule("urgent", job.Spec{Priority: 9})
		p.exit(0, job.Report{}) // without a final report, even exit code 0 is a crash
		f.wantStart("crasher").exit(137, job.Report{Final: true})
		f.wantStart("crasher").succeed()
		f.wantStart("urgent")
		j := f.wantOutcome(seq, job.Succeeded, "")
		equal(f, "starts", j.Starts, []int64{1, 2, 3})
		equal(f, "crashes", j.Crashes, 2)
		equal(f, "log", contentOf(f.files.Log(j)), "log of crasher\nlog of crasher\nlog of crasher\n")
	})
}

func TestAJobWithAnInvalidSettingFailsWithoutDelayingTheNext(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		l := f.newLauncher(Config{Slots: 1})
		seq := f.schedule("invalid", job.Spec{Settings: map[string]string{"concurrency": "many"}})
		f.schedule("next", job.Spec{})
		l.run()
		f.wantStart("next")
		equal(f, "starts", f.wantOutcome(seq, job.Failed, "").Starts, []int64{1})
	})
}

func TestEachSignalIsDeliveredOnceAndInOrder(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		f.newLauncher(Config{Slots: 1}).run()
		seq := f.schedule("stubborn", job.Spec{Args: ignoresInterrupts})
		p := f.wantStart("stubborn")
		for _, signal := range []syscall.Signal{syscall.SIGUSR1, syscall.SIGINT} {
			must(f.queue.Cancel("stubborn", "shop", signal, nil))
			p.wantSignal(signal)
		}
		must(f.queue.Cancel("stubborn", "shop", syscall.SIGKILL, nil))
		p.wantKilled()
		equal(f, "starts", f.wantOutcome(seq, job.Cancelled, "cancelled while it was running").Starts, []int64{1})
	})
}

func TestAJobFailsAtItsTimeLimit(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		f.newLauncher(Config{Slots: 1}).run()
		seq := f.schedule("slow", job.Spec{MaxTime: 50 * time.Millisecond})
		equal(f, "starts", f.wantOutcome(seq, job.Failed, "it passed its time limit of 50ms").Starts, []int64{1})
	})
}

// This test takes the place of Run's loop, so that it can move the clock.
func TestAnOverdueJobIsInterruptedAndThenKilled(t *testing.T) {
	t.Parallel()
	f := newFixture(t, t.TempDir())
	l := f.newLauncher(Config{Slots: 1})
	seq := f.schedule("stubborn", job.Spec{MaxTime: time.Hour, Args: ignoresInterrupts})
	check(l.poll())
	defer l.killAll()
	p, overdue := f.wantStart("stubborn"), time.Now().Add(time.Hour+time.Second)
	l.children[seq].monitor(overdue)
	p.wantSignal(syscall.SIGINT)
	l.children[seq].monitor(overdue.Add(stopGrace - time.Second))
	l.children[seq].sendSignals([]int{int(syscall.SIGUSR1)})
	p.wantSignal(syscall.SIGUSR1) // so it is still alive
	l.children[seq].monitor(overdue.Add(stopGrace + time.Second))
	p.wantKilled()
}

func TestAStoppedLaunchersJobsStartFirstNextTime(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		stop := f.newLauncher(Config{Slots: 1}).run()
		seq := f.schedule("interrupted", job.Spec{})
		p := f.wantStart("interrupted")
		urgent := f.schedule("urgent", job.Spec{Priority: 9})
		stop()
		p.wantSignal(syscall.SIGINT)
		j := f.job(seq)
		equal(f, "after the stop", fmt.Sprintln(j.State, j.Crashes, j.Reason), "pending 0 to start again: its server was stopped\n")
		equal(f, "starts of the other job", len(f.job(urgent).Starts), 0)
		equal(f, "servers", len(must(f.queue.Overview(queue.OverviewQuery{})).Servers), 0)

		f.newLauncher(Config{Slots: 1}).run()
		f.wantStart("interrupted").succeed()
		f.wantStart("urgent")
	})
}

func TestOnlyTheNewestJobsKeepTheirFiles(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		stop := f.newLauncher(Config{Slots: 1, Keep: 1}).run()
		var jobs []*job.Job
		for i, id := range []string{"old", "twin", "twin"} {
			name := fmt.Sprint(id, i)
			seq := f.scheduleWithID(id, name, job.Spec{})
			p := f.wantStart(name)
			check(must(f.store.OpenForRun(f.job(seq).OwnCrawl, store.Options{})).Close())
			p.succeed()
			jobs = append(jobs, f.wantOutcome(seq, job.Succeeded, ""))
		}
		stop() // Run returns only when the files have been removed
		for i, want := range [][2]string{
			{"missing", "missing"},
			{"log of twin1\nlog of twin2\n", "missing"}, // the newest job still uses this log
			{"log of twin1\nlog of twin2\n", "items of twin2"},
		} {
			equal(f, "log and items", [2]string{contentOf(f.files.Log(jobs[i])), contentOf(f.files.ItemsFile(jobs[i]))}, want)
		}
		equal(f, "crawls", must(f.store.Names()), []string{jobs[2].OwnCrawl})
	})
}

func TestAJobsCrawlIsKeptForTheJobThatResumesIt(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		stop := f.newLauncher(Config{Slots: 1, Keep: 1}).run()
		first := f.schedule("first", job.Spec{})
		p, name := f.wantStart("first"), f.job(first).OwnCrawl
		check(must(f.store.OpenForRun(name, store.Options{})).Close())
		retry := f.schedule("retry", job.Spec{Crawl: name})
		p.succeed()
		f.wantStart("retry").succeed()
		f.wantOutcome(retry, job.Succeeded, "")
		stop()
		equal(f, "crawls", must(f.store.Names()), []string{name})
	})
}

func TestAJobThatCannotBeStartedStaysPending(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		check(os.WriteFile(filepath.Join(f.files.Logs, "shop"), nil, 0o600)) // where the project's folder should be
		l := f.newLauncher(Config{Slots: 1})
		first, second := f.schedule("first", job.Spec{}), f.schedule("second", job.Spec{})
		stop := l.run()
		f.await("the failed start", func() bool { return f.job(first).Crashes > 0 })
		stop()
		equal(f, "states", []job.State{f.job(first).State, f.job(second).State}, []job.State{job.Pending, job.Pending})
	})
}

func TestNoJobStartsOrFailsWhileTheDiskIsFull(t *testing.T) {
	var isFull atomic.Bool
	var checks atomic.Int64
	t.Cleanup(func() { hasRoom = disk.HasRoom })
	hasRoom = func(string, uint64) bool {
		checks.Add(1)
		return !isFull.Load()
	}
	f := newFixture(t, t.TempDir())
	l := f.newLauncher(Config{Slots: 1})
	first, second := f.schedule("first", job.Spec{}), f.schedule("second", job.Spec{})
	l.run()
	running := f.wantStarts("first")
	isFull.Store(true)
	running[0].exit(1, job.Report{Final: true, Reason: "no space left on device"})
	f.await("the job to be put back", func() bool { return f.job(first).State != job.Running })
	before := checks.Load()
	f.await("some more polls", func() bool { return checks.Load() > before+3 })
	equal(f, "starts", []int{len(f.job(first).Starts), len(f.job(second).Starts)}, []int{1, 0})
	isFull.Store(false)
	f.wantStarts("first")
}

func TestTheMeterCanBeReadWhileJobsRun(t *testing.T) {
	onBothStores(t, func(f *fixture) {
		l := f.newLauncher(Config{Slots: 2})
		a, b := f.schedule("a", job.Spec{}), f.schedule("b", job.Spec{})
		// pages adds a chart up, as it will be once the present step has been averaged into three points.
		pages := func(seq int64) (sum float64) {
			for _, rate := range l.Meter.Rates(seq, time.Now().Add(3*ChartStep)) {
				sum += rate * ChartStep.Seconds()
			}
			return math.Round(sum)
		}
		l.run()
		running := f.wantStarts("a", "b")
		running[0].reportPages(30)
		running[1].reportPages(12)
		f.await("the pages of both jobs", func() bool { return pages(a) == 30 && pages(b) == 12 })
		running[0].exit(0, job.Report{Counts: job.Counts{Pages: 1036}, PagesBefore: 1000, Final: true})
		f.await("the finished job to be forgotten", func() bool { return pages(a) == 0 })
		equal(f, "the pages of all jobs", pages(0), 48)
	})
}

func TestTwoLaunchersShareOneQueue(t *testing.T) {
	t.Parallel()
	f := newFixture(t, pgtest.Store(t))
	one, two := f.newLauncher(Config{Node: "one", Slots: 2}), f.newLauncher(Config{Node: "two", Slots: 2})
	stopOne := one.run()
	two.run()
	const jobs = 12
	var scheduling sync.WaitGroup
	for i := range jobs {
		scheduling.Go(func() { f.schedule(fmt.Sprint("job", i), job.Spec{}) })
	}
	scheduling.Wait()
	var running []*fakeJob
	for range jobs {
		if len(running) == 4 {
			running[0].succeed()
			running = running[1:]
		}
		running = append(running, f.acceptJob())
	}
	byNode := map[string][]*fakeJob{}
	for _, p := range running {
		node := must(f.queue.JobsWithID(p.name, ""))[0].Node
		byNode[node] = append(byNode[node], p)
	}
	if len(byNode["one"]) != 2 || len(byNode["two"]) != 2 {
		t.Fatalf("the running jobs, by node: %v", byNode)
	}

	stopOne()
	for _, p := range byNode["two"] {
		p.succeed()
	}
	for _, p := range f.wantStarts(byNode["one"][0].name, byNode["one"][1].name) {
		p.succeed()
	}
	starts := 0
	for seq := range int64(jobs) {
		starts += len(f.wantOutcome(seq+1, job.Succeeded, "").Starts)
	}
	equal(t, "starts, with two restarts", starts, jobs+2)
}

func TestALauncherThatLosesItsLeaseKillsItsJobsAndJoinsAgain(t *testing.T) {
	t.Parallel()
	location := pgtest.Store(t)
	f := newFixture(t, location)
	l := f.newLauncher(Config{Node: "worker", Slots: 1})
	l.run()
	f.newLauncher(Config{Node: "observer"}).run()
	seq := f.schedule("long", job.Spec{})
	p, firstID := f.wantStart("long"), l.Queue.ServerID()
	schema := must(url.Parse(location)).Query().Get("schema")
	pgtest.Shared(t).Rows(t, fmt.Sprintf("UPDATE %s.leases SET term = 0 WHERE run = %d", schema, firstID))
	p.wantKilled()
	f.wantStart("long").succeed()
	if j := f.wantOutcome(seq, job.Succeeded, ""); j.Server == firstID || j.Crashes != 1 {
		t.Errorf("it ran on server %d after %d crashes; the first server was %d", j.Server, j.Crashes, firstID)
	}
}
