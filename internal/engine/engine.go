// Package engine runs a crawl: claim, fetch, handle, commit.
//
// One goroutine, the loop, owns the frontier and puts each transaction together. A
// worker fetches and handles one request and writes nothing; it posts what it
// found back to the loop. Whatever is ready when the loop comes round is
// committed together, so a sync costs less a page the busier the crawl is.
package engine

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

const (
	// poll is how soon an idle run notices that another process changed the queue.
	poll = 500 * time.Millisecond
	// fleetPoll, times the workers, is how soon it notices the requests that others have
	// found for it. So a fleet that waits costs the store the same, whatever its size.
	fleetPoll = 10 * time.Millisecond
	// While most requests are still busy, a transaction waits this long for more to join it.
	linger = time.Millisecond
	// It waits longer if requests claimed ahead keep the workers fed meanwhile.
	longLinger = 20 * time.Millisecond
	// parseBudget is how many bytes of pages are handled at once. A DOM takes some
	// twenty times as much, so large pages take turns.
	parseBudget = 32 << 20
)

type engine struct {
	Config
	frontier *frontier.Frontier
	scope    atomic.Pointer[weburl.Scope]
	sites    *sites

	// work is the context of the requests in flight, which a stop leaves alone at first.
	work    context.Context
	workers *workers
	posts   chan func()
	asks    chan func()   // posts that read the store, and so cannot run during a commit
	ended   chan struct{} // closed when the loop has
	parsing *semaphore.Weighted

	// The rest belongs to the loop.
	batch     crawl.Batch
	picked    []*frontier.Slot
	marked    []chan struct{}
	held      int        // requests from being picked until their outcome is committed
	waiting   []*attempt // claimed, until their hosts and a worker are free
	active    int        // from being started until their outcome is in the batch
	reserve   reserve
	session   session
	rendering int // of those that are active
	suspects  []*attempt
	alone     bool // a suspect is being handled
	stopping  bool
	settled   int64
	nextDue   time.Time // of a request that is held back
	commitBy  time.Time
	// committed is when the last transaction began, and wasIdle whether the run had nothing to do then.
	committed time.Time
	wasIdle   bool
	halted    error // why the run is stopping of its own accord
	err       error // the store's, which ends it at once
}

// Run crawls until nothing is left that is worth waiting for, the page limit is
// reached, or ctx ends. Then it finishes the pages in flight. Unless the store
// fails, it leaves no request claimed.
func Run(ctx context.Context, config Config) error {
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	e := &engine{
		Config:   config,
		frontier: frontier.New(config.Store, config.Frontier, time.Now()),
		sites:    newSites(config.Store, config.RobotsName),
		work:     work,
		parsing:  semaphore.NewWeighted(parseBudget),
		workers:  newWorkers(),
		asks:     make(chan func()),
		ended:    make(chan struct{}),
		posts:    make(chan func(), postsPerJob*config.Concurrency),
	}
	e.scope.Store(config.Scope)
	defer e.workers.close()
	defer abandon()
	defer close(e.ended)
	if e.Check != nil {
		defer context.AfterFunc(e.Check.Abort, abandon)()
	}

	e.recallSession()
	stop, timer := ctx.Done(), time.NewTimer(0)
	defer timer.Stop()
	for e.commit(); e.err == nil; {
		if ctx.Err() != nil && stop != nil {
			e.stopping, stop = true, nil
			// A handler that waits on its context must not hold the stop up for ever.
			defer time.AfterFunc(2*e.Client.Timeout, abandon).Stop()
		}
		e.drain()
		if e.Lease > 0 && time.Since(e.committed) > e.Lease { // the process was frozen, and its hosts may be another's
			e.commit()
			if e.err != nil {
				break
			}
		}
		e.startWaiting()
		e.pick(e.frontier.Next, 0)
		wait := time.Until(e.commitBy)
		e.batch.Idle = e.idle()
		if e.batch.Idle && (e.stopping || e.atLimit()) { // any others go on without it
			break
		}
		if wait <= 0 || e.mostAreReady() || e.batch.Idle && !e.wasIdle {
			reserve := e.reserve.size(e.Concurrency, time.Now())
			e.pick(e.frontier.Next, reserve)
			e.pick(e.frontier.NextAhead, reserve)
			if quiet := e.commit(); quiet && e.idle() {
				break
			}
			continue
		}
		if wake := e.frontier.NextWake(); !wake.IsZero() && e.mayPick(0) {
			wait = min(wait, time.Until(wake))
		}
		timer.Reset(wait)
		select {
		case post := <-e.posts:
			post()
		case ask := <-e.asks:
			ask()
		case <-timer.C:
		case <-stop:
		}
	}
	e.batch.Idle, e.batch.Final = false, true
	e.commit()
	return cmp.Or(e.err, e.halted)
}

// drain runs what the workers have posted so far.
func (e *engine) drain() {
	for range len(e.posts) {
		(<-e.posts)()
	}
	select {
	case ask := <-e.asks:
		ask()
	default:
	}
}

// inLoop has the loop run f for a worker, and reports whether it did.
func (e *engine) inLoop(f func()) bool {
	done := make(chan struct{})
	select {
	case e.asks <- func() { f(); close(done) }:
		<-done
		return true
	case <-e.ended:
		return false
	}
}

func (e *engine) post(f func()) {
	select {
	case e.posts <- f:
	case <-e.ended:
	}
}

func (e *engine) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// halt stops the run in good order, for a fault that is no request's.
func (e *engine) halt(err error) {
	if err != nil {
		e.halted, e.stopping = cmp.Or(e.halted, err), true
	}
}

func (e *engine) atLimit() bool { return e.MaxPages > 0 && e.settled+int64(e.held) >= e.MaxPages }

func (e *engine) mayPick(extra int) bool {
	busy := e.held
	// A request can be claimed in the transaction that ends another. But whoever asks for
	// one at a time wants each page's links to count before the next is chosen.
	if e.Concurrency > 1 {
		busy -= len(e.batch.Outcomes)
	}
	return !e.stopping && !e.session.pending && !e.alone && len(e.suspects) == 0 && busy < e.Concurrency+extra && !e.atLimit()
}

func (e *engine) pick(next func(time.Time) (*frontier.Slot, error), extra int) {
	for now := time.Now(); e.mayPick(extra); e.held++ {
		slot, err := next(now)
		e.fail(err)
		if slot == nil {
			return
		}
		e.picked = append(e.picked, slot)
		e.batch.Claims = append(e.batch.Claims, slot.ID)
		e.commitWithin(linger)
	}
}

func (e *engine) commitWithin(d time.Duration) {
	if by := time.Now().Add(d); by.Before(e.commitBy) {
		e.commitBy = by
	}
}

// mostAreReady reports whether more requests wait for the next transaction than are busy without it.
func (e *engine) mostAreReady() bool {
	ready := len(e.batch.Claims) + len(e.batch.Outcomes)
	return ready > 0 && 2*ready >= e.held+len(e.waiting)-len(e.suspects)
}

// idle reports whether the run would end if it were the only one.
func (e *engine) idle() bool {
	if e.held > 0 {
		return false
	}
	if e.stopping || e.atLimit() {
		return true
	}
	worth, err := e.frontier.WorthWaiting(time.Now())
	e.fail(err)
	soon := max(e.Frontier.Patience, 2*time.Minute)
	if e.Files != nil && e.Files.UploadError() != nil {
		soon = lastUploadWait
	}
	return !worth && (e.nextDue.IsZero() || time.Until(e.nextDue) > soon)
}

// startWaiting starts the claimed requests whose hosts are free. One that may
// have killed earlier runs starts when nothing else is in flight to share the blame.
func (e *engine) startWaiting() {
	if len(e.suspects) > 0 && e.held == len(e.suspects) {
		e.waiting = append(e.waiting, e.suspects[0])
		e.suspects = e.suspects[1:]
		e.alone = true
	}
	now := time.Now()
	e.waiting = slices.DeleteFunc(e.waiting, func(j *attempt) bool { return e.start(j, now) })
}
