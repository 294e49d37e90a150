// Package launcher runs a server's jobs, each as a child process.
//
// One goroutine owns the children and makes every poll of the queue, so jobs are started in the order
// in which the store hands them out.
package launcher

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/project"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

// Config sets a launcher up.
type Config struct {
	Store    *store.Store
	Queue    *queue.Queue
	Projects *project.Cache
	Files    Files
	Log      *slog.Logger

	Node   string
	Slots  int
	Shares job.Shares
	// Keep, unless zero, is how many finished jobs of each spider keep their logs, items and own crawls.
	Keep int
	// Pacer, if set, is where the jobs ask for their turns at hosts.
	Pacer string
	// Scratch is a folder that nothing else uses.
	Scratch string
}

const (
	// pollInterval is how often a server looks for changes that other processes have made to the queue.
	pollInterval = 100 * time.Millisecond
	// stopGrace is how long a job has between being asked to stop and being killed.
	stopGrace = 30 * time.Second
	// startBackoff is how long a server waits before it starts any job, after its own trouble kept it from starting one.
	startBackoff = 5 * time.Second
)

// Launcher runs the queue's jobs on one server.
type Launcher struct {
	Config
	Meter Meter

	wake         chan struct{}
	exited       chan *jobProcess
	children     map[int64]*jobProcess
	updates      []job.Update
	stopping     bool
	backoffUntil time.Time
	// cleanups run one by one in the background, since a large crawl takes a while to delete.
	cleanups    chan func()
	diskWasFull bool
}

// New returns a launcher that has joined the queue. By then, the jobs of any server that died are pending again.
func New(config Config) (*Launcher, error) {
	l := &Launcher{
		Config: config, wake: make(chan struct{}, 1), exited: make(chan *jobProcess, config.Slots),
		children: map[int64]*jobProcess{}, cleanups: make(chan func(), 1000),
	}
	return l, l.Queue.Join(l.Node, l.Slots)
}

// Wake makes the launcher poll the queue now. Any goroutine may call it.
func (l *Launcher) Wake() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Run runs jobs until ctx ends. It then stops the running jobs, which will be the first to start next time.
func (l *Launcher) Run(ctx context.Context) error {
	var cleaning sync.WaitGroup
	cleaning.Go(func() {
		for cleanup := range l.cleanups {
			cleanup()
		}
	})
	defer func() {
		l.killAll()
		close(l.cleanups)
		cleaning.Wait()
	}()
	ticks := time.Tick(pollInterval)
	for stop := ctx.Done(); ; {
		err := l.poll()
		if errors.Is(err, crawl.ErrLeaseLost) {
			l.Log.Warn("this server was silent for longer than its lease, so others took over its jobs; it joins again")
			l.killAll()
			err = l.Queue.Join(l.Node, l.Slots)
		}
		if err != nil {
			return err
		}
		if l.stopping && len(l.children) == 0 {
			return l.Queue.Leave()
		}
		if len(l.updates) > 0 {
			l.Wake()
		}
		select {
		case p := <-l.exited:
			l.reap(p)
		case <-stop:
			l.stopping, stop = true, nil
			for _, p := range l.children {
				p.interrupt(time.Now())
			}
		case <-l.wake:
		case <-ticks:
		}
	}
}

// reap notes the result of a process that has exited, for the next poll to store.
func (l *Launcher) reap(p *jobProcess) {
	delete(l.children, p.job.Seq)
	u := p.result(l.stopping)
	if err := l.Files.CheckRoom(); err != nil && (u.State == job.Failed && !p.overdue || u.Crashed) {
		u.State, u.Crashed, u.Reason = job.Pending, false, "its server's disk was full"
	}
	if u.State != job.Pending {
		_ = disk.Remove(l.Files.feedSizes(p.job)) // one that is left does no harm
		l.cleanups <- func() { l.Store.KeepSummary(p.job.CrawlName()) }
	}
	l.updates = append(l.updates, u)
	l.Meter.observe(u.Seq, u.Counts.Pages-u.PagesBefore, time.Now())
	l.Log.Info("a job ended", "project", p.job.Project, "spider", p.job.Spider,
		"job", p.job.ID, "exit", p.exitState.String(), "reason", u.Reason)
}

// killAll kills every child and waits for it. The results are discarded, because this server can no longer store them.
func (l *Launcher) killAll() {
	for _, p := range l.children {
		p.process.Signal(syscall.SIGKILL)
	}
	for len(l.children) > 0 {
		l.reap(<-l.exited)
	}
	l.updates = nil
}

func (l *Launcher) poll() error {
	for range len(l.exited) {
		l.reap(<-l.exited)
	}
	now := time.Now()
	poll := &job.Poll{Now: now, Updates: l.updates, Shares: l.Shares, Keep: l.Keep}
	for _, p := range l.children {
		if p.monitor(now) {
			poll.Updates = append(poll.Updates, p.progress())
		}
	}
	l.updates = nil
	if l.checkDisk() && !l.stopping && now.After(l.backoffUntil) {
		poll.FreeSlots = l.Slots - len(l.children)
	}
	result, err := l.Queue.Poll(poll)
	if err != nil {
		return err
	}
	l.Meter.observeAll(result.Running, now)
	for _, j := range result.Start {
		l.updates = append(l.updates, l.start(j))
	}
	for _, j := range result.Running {
		if p := l.children[j.Seq]; p != nil {
			p.sendSignals(j.Signals)
		}
	}
	if len(result.Clear) > 0 {
		l.cleanups <- func() { l.clearOldJobs(result.Clear) }
	}
	return nil
}

// checkDisk reports whether there is room for a job to start, and logs each change of that.
func (l *Launcher) checkDisk() bool {
	err := l.Files.CheckRoom()
	if err != nil && !l.diskWasFull {
		l.Log.Error(err.Error())
	} else if err == nil && l.diskWasFull {
		l.Log.Info("the disk has room again")
	}
	l.diskWasFull = err != nil
	return err == nil
}

// clearOldJobs deletes the files and own crawls of old jobs.
func (l *Launcher) clearOldJobs(jobs []*job.Job) {
	for _, j := range jobs {
		sameID, err := l.Queue.JobsWithID(j.ID, j.Project)
		if err == nil {
			err = l.Files.remove(j, !slices.ContainsFunc(sameID, j.SharesFiles))
		}
		// An egg may have made a crawl, and died before it could say so. A job that retries requests works another job's crawl.
		if name := j.CrawlName(); queue.IsOwnCrawl(name) && j.Pinned != nil {
			isNeeded, crawlErr := l.Queue.NeedsCrawl(name)
			if !isNeeded && crawlErr == nil {
				crawlErr = l.Store.Delete(name)
			}
			if !errors.Is(crawlErr, store.ErrNoCrawl) {
				err = errors.Join(err, crawlErr)
			}
		}
		if err != nil {
			l.Log.Warn("the files of an old job could not be removed", "job", j.ID, "error", err)
		}
	}
}
