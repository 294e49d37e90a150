// Package launcher runs a server's jobs, each as a child process.
//
// One goroutine owns the children and makes every turn of the queue, so jobs
// are started in the order in which the store hands them out.
package launcher

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"syscall"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/project"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/internal/store"
)

// Config sets a launcher up.
type Config struct {
	Store *store.Store
	Queue *queue.Queue
	Shelf *project.Shelf
	Files Files
	Log   *slog.Logger

	Node   string
	Slots  int
	Shares job.Shares
	// Keep, unless zero, is how many finished jobs of each spider keep their logs, items and own crawls.
	Keep int
	// Scratch is a folder that nothing else uses.
	Scratch string
}

const (
	// poll is how soon a server notices what other processes have done to the queue.
	poll = 100 * time.Millisecond
	// grace is how long a job has between being asked to stop and being killed.
	grace = 30 * time.Second
	// rest is how long a server starts nothing after it has failed to start a job.
	rest = 5 * time.Second
)

// Launcher is one server's part in running the queue.
type Launcher struct {
	Config
	Meter Meter

	wake      chan struct{}
	ended     chan *running
	children  map[int64]*running
	updates   []job.Update
	stopping  bool
	restUntil time.Time
	clearing  chan []*job.Job
}

// New returns a launcher that has joined the queue. The jobs of a server that died are pending again when it returns.
func New(config Config) (*Launcher, error) {
	l := &Launcher{
		Config: config, wake: make(chan struct{}, 1), ended: make(chan *running, config.Slots),
		children: map[int64]*running{}, clearing: make(chan []*job.Job, 1000),
	}
	return l, l.Queue.Join(l.Node, l.Slots)
}

// Wake has the launcher look at the queue now.
func (l *Launcher) Wake() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Run runs jobs until ctx ends. It then stops those that are running, to start again first next time.
func (l *Launcher) Run(ctx context.Context) error {
	cleared := make(chan struct{})
	go l.clear(cleared)
	defer func() {
		l.killAll()
		close(l.clearing)
		<-cleared
	}()
	ticks := time.Tick(poll)
	for stop := ctx.Done(); ; {
		err := l.turn()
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
		case r := <-l.ended:
			l.reap(r)
		case <-stop:
			l.stopping, stop = true, nil
			for _, r := range l.children {
				r.interrupt(time.Now())
			}
		case <-l.wake:
		case <-ticks:
		}
	}
}

func (l *Launcher) reap(r *running) {
	delete(l.children, r.job.Seq)
	u := r.result(l.stopping)
	l.updates = append(l.updates, u)
	l.Meter.see(u.Seq, u.Counts.Pages, time.Now())
	l.Log.Info("a job ended", "project", r.job.Project, "spider", r.job.Spider,
		"job", r.job.ID, "exit", r.end.String(), "reason", u.Reason)
}

func (l *Launcher) killAll() {
	for _, r := range l.children {
		r.process.Signal(syscall.SIGKILL)
	}
	for len(l.children) > 0 {
		l.reap(<-l.ended)
	}
	l.updates = nil
}

func (l *Launcher) turn() error {
	for range len(l.ended) {
		l.reap(<-l.ended)
	}
	now := time.Now()
	turn := &job.Turn{Now: now, Updates: l.updates, Shares: l.Shares, Keep: l.Keep}
	for _, r := range l.children {
		if r.watch(now) {
			turn.Updates = append(turn.Updates, r.progress())
		}
	}
	l.updates = nil
	if !l.stopping && now.After(l.restUntil) {
		turn.Free = l.Slots - len(l.children)
	}
	duties, err := l.Queue.Turn(turn)
	if err != nil {
		return err
	}
	l.Meter.seeAll(duties.Running, now)
	for _, j := range duties.Start {
		l.updates = append(l.updates, l.start(j))
	}
	for _, j := range duties.Running {
		if r := l.children[j.Seq]; r != nil {
			r.deliver(j.Signals)
		}
	}
	if len(duties.Clear) > 0 {
		l.clearing <- duties.Clear
	}
	return nil
}

// clear removes what old jobs left, away from the loop, since a large crawl takes a while to delete.
func (l *Launcher) clear(done chan<- struct{}) {
	defer close(done)
	for jobs := range l.clearing {
		for _, j := range jobs {
			namesakes, err := l.Queue.Named(j.ID, j.Project)
			if err == nil {
				err = l.Files.remove(j, !slices.ContainsFunc(namesakes, j.SharesFiles))
			}
			if j.OwnCrawl != "" && j.Pinned != nil && j.Pinned.Kind != job.Egg {
				if deleteErr := l.Store.Delete(j.OwnCrawl); !errors.Is(deleteErr, store.ErrNoCrawl) {
					err = errors.Join(err, deleteErr)
				}
			}
			if err != nil {
				l.Log.Warn("the files of an old job could not be removed", "job", j.ID, "error", err)
			}
		}
	}
}
