// Package engine runs a crawl: claim, fetch, handle, commit.
//
// One goroutine, the loop, owns the frontier and makes every transaction. A
// worker fetches and handles one request and writes nothing; it posts what it
// found back to the loop. Whatever is ready when the loop comes round is
// committed together, so a sync costs less a page the busier the crawl is.
package engine

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/frontier"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Store is what the engine needs of a crawl whose run has begun.
type Store interface {
	frontier.Source
	Commit(*crawl.Batch) (*crawl.Receipt, error)
	Cookies(site string) ([]crawl.Cookie, error)
	Robots(origin string) (*crawl.Robots, error)
}

// Handler turns a page into links, items and changes of state. It may run more
// than once for a page, and for many pages at once. A link needs only its
// URL, a [weburl.URL], and its label; the engine fills in the rest.
type Handler func(context.Context, *crawl.Response) (crawl.Yield, error)

// Config sets a run up.
type Config struct {
	Store    Store
	Client   *fetch.Client
	Frontier frontier.Config
	Handler  Handler
	// Wanted, if set, says from an answer's header whether the handler needs its body.
	Wanted func(http.Header) bool
	Log    *slog.Logger

	Scope        *weburl.Scope
	IgnoreParams []string
	Agent        string // the name that robots.txt knows us by

	Concurrency  int
	Retries      int
	MaxRedirects int
	MaxURL       int
	MaxDepth     int   // negative for no limit
	MaxPages     int64 // zero for no limit
	// Suspicion is how many runs must die holding a request before it is handled
	// alone. Zero means never.
	Suspicion int
}

// poll is how soon an idle run notices that another process changed the queue.
const poll = 500 * time.Millisecond

type engine struct {
	Config
	frontier *frontier.Frontier
	scope    atomic.Pointer[weburl.Scope]
	sites    *sites

	// work is the context of the requests in flight, which a stop leaves alone at first.
	work    context.Context
	workers sync.WaitGroup
	posts   chan func()

	// The rest belongs to the loop.
	batch    crawl.Batch
	picked   []*frontier.Slot
	marked   []chan struct{}
	held     int // requests from being picked until their outcome is committed
	suspects []*job
	alone    bool // a suspect is being handled
	stopping bool
	settled  int64
	nextDue  time.Time
	lastPoll time.Time
	err      error
}

// Run crawls until nothing is left that is worth waiting for, the page limit is
// reached, or ctx ends. Then it finishes the pages in flight. Unless it returns
// an error, which is the store's, it leaves no request claimed.
func Run(ctx context.Context, config Config) error {
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	e := &engine{
		Config:   config,
		frontier: frontier.New(config.Store, config.Frontier, time.Now()),
		sites:    newSites(config.Store, config.Agent),
		work:     work,
		posts:    make(chan func(), postsPerJob*config.Concurrency),
	}
	e.scope.Store(config.Scope)
	defer e.workers.Wait()
	defer abandon()

	stop, timer := ctx.Done(), time.NewTimer(0)
	defer timer.Stop()
	for e.commit(); e.err == nil; {
		if ctx.Err() != nil && !e.stopping {
			e.stopping, stop = true, nil
			// A handler that waits on its context must not hold the stop up for ever.
			defer time.AfterFunc(2*e.Client.Timeout, abandon).Stop() //nolint:gocritic // this happens once
		}
		e.drain()
		e.startSuspect()
		e.pick()
		wait := time.Until(e.nextCommit())
		if wait <= 0 {
			e.commit()
			continue
		}
		if e.over() {
			e.commit() // the hosts may have changed
			break
		}
		if wake := e.frontier.Wake(); !wake.IsZero() && e.mayPick() {
			wait = min(wait, time.Until(wake))
		}
		timer.Reset(wait)
		select {
		case post := <-e.posts:
			post()
		case <-timer.C:
		case <-stop:
		}
	}
	return e.err
}

// drain runs what the workers have posted so far.
func (e *engine) drain() {
	for range len(e.posts) {
		(<-e.posts)()
	}
}

func (e *engine) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *engine) atLimit() bool { return e.MaxPages > 0 && e.settled+int64(e.held) >= e.MaxPages }

func (e *engine) mayPick() bool {
	return !e.stopping && !e.alone && len(e.suspects) == 0 && e.held < e.Concurrency && !e.atLimit()
}

func (e *engine) pick() {
	for now := time.Now(); e.mayPick(); e.held++ {
		slot, err := e.frontier.Next(now)
		if e.fail(err); slot == nil {
			return
		}
		e.picked = append(e.picked, slot)
		e.batch.Claims = append(e.batch.Claims, slot.ID)
	}
}

// nextCommit returns when the next transaction is due.
func (e *engine) nextCommit() time.Time {
	if len(e.batch.Claims)+len(e.batch.Outcomes)+len(e.batch.Marks) > 0 {
		return e.lastPoll
	}
	next := e.lastPoll.Add(poll)
	if !e.nextDue.IsZero() && e.nextDue.Before(next) {
		return e.nextDue
	}
	return next
}

func (e *engine) over() bool {
	if e.held > 0 {
		return false
	}
	if e.stopping || e.atLimit() {
		return true
	}
	worth, err := e.frontier.WorthWaiting(time.Now())
	e.fail(err)
	retrySoon := !e.nextDue.IsZero() && time.Until(e.nextDue) <= max(e.Frontier.Patience, 2*time.Minute)
	return !worth && !retrySoon
}

// commit makes one transaction of everything that is ready, and starts what it claimed.
func (e *engine) commit() {
	if e.err != nil {
		return
	}
	batch, picked, marked := e.batch, e.picked, e.marked
	e.batch, e.picked, e.marked = crawl.Batch{}, nil, nil
	batch.Now = time.Now()
	batch.Hosts = e.frontier.Changed(batch.Now)
	receipt, err := e.Store.Commit(&batch)
	if err != nil {
		e.fail(err)
		return
	}
	now := time.Now()
	e.held -= len(batch.Outcomes)
	e.alone = e.alone && e.held > len(e.suspects)
	e.settled, e.nextDue, e.lastPoll = receipt.Settled, receipt.NextDue, now
	e.frontier.Arrive(receipt.Arrivals, now)
	if receipt.Swept {
		e.frontier.Reset(now)
	}
	for _, done := range marked {
		close(done)
	}
	e.drain() // a host may have refused a request during the sync
	for _, slot := range picked {
		switch r := receipt.Claimed[slot.ID]; {
		case r == nil:
			e.frontier.Cancel(slot, now)
			e.held--
		case e.Suspicion > 0 && r.Crashes >= e.Suspicion:
			e.suspects = append(e.suspects, &job{request: r, slot: slot, suspect: true})
		default:
			e.start(&job{request: r, slot: slot})
		}
	}
}

// startSuspect starts a request that may have killed earlier runs, once nothing
// else is in flight to share the blame.
func (e *engine) startSuspect() {
	if len(e.suspects) > 0 && e.held == len(e.suspects) {
		j := e.suspects[0]
		e.suspects, e.alone = e.suspects[1:], true
		e.start(j)
	}
}
