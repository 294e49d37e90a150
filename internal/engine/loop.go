package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/dogged-crawler/dogged/internal/engine/frontier"
)

const (
	// pollInterval is how soon an idle run notices that another process has changed the queue.
	pollInterval = 500 * time.Millisecond
	// fleetPollInterval, times the number of runs in the fleet, is how soon a run notices the requests that its peers have
	// found for it. So a fleet that is waiting costs the store the same, whatever its size.
	fleetPollInterval = 10 * time.Millisecond
	// linger is how long a transaction waits for more to join it, while most requests are still busy.
	linger = time.Millisecond
	// longLinger is how long it waits if requests that were claimed ahead keep the workers busy meanwhile.
	longLinger = 20 * time.Millisecond
	// lastUploadWait is the longest that a run with nothing else to do waits to try a bucket again.
	lastUploadWait = 5 * time.Second
)

// loop is the one goroutine that schedules a run's requests and commits their outcomes.
type loop struct {
	config   *Config
	policy   *policy
	frontier *frontier.Frontier
	sites    *sites
	session  *session
	judge    *judge
	unqueued *unqueuedSlots
	pool     *pool

	events  chan event
	queries chan query
	mailbox mailbox // how workers send to events and queries

	attempts attempts
	next     nextCommit
	seeds    seedIntake
	// pagesUsed and nextDue are as the last commit reported them.
	pagesUsed int64
	nextDue   time.Time

	stopping bool
	fatal    error // why the run is stopping of its own accord
	storeErr error // ends the run at once
}

// Run crawls until nothing is left that is worth waiting for, the page limit is reached, or ctx ends.
// Then it finishes the pages in flight. Unless the store fails, it leaves no request claimed.
func Run(ctx context.Context, config Config) error {
	// The requests in flight have a context of their own, since a stop lets them finish.
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan struct{})
	l := newLoop(ctx, work, &config, ended)
	defer l.pool.close()
	defer abandon()
	defer close(ended)
	if config.Abort != nil {
		defer context.AfterFunc(config.Abort, abandon)()
	}
	l.fail(l.session.restore(config.Store))
	l.run(ctx, abandon)
	l.next.batch.Idle, l.next.batch.Final = false, true
	l.commit()
	return cmp.Or(l.storeErr, l.fatal)
}

func newLoop(running, work context.Context, config *Config, ended <-chan struct{}) *loop {
	config.Frontier.StrictOrder = config.MaxPages > 0
	l := &loop{
		seeds:    seedIntake{batches: config.Seeds, notBefore: time.Now().Add(headStart)},
		config:   config,
		policy:   newPolicy(config.Rules),
		frontier: frontier.New(config.Store, config.Frontier, time.Now()),
		sites:    newSites(config.Store, config.RobotsName),
		events:   make(chan event, eventsPerTask*config.Concurrency),
		queries:  make(chan query),
		attempts: attempts{started: map[int64]*attempt{}},
	}
	l.policy.renderer = config.Renderer
	l.mailbox = mailbox{l.events, l.queries, ended}
	l.session = &session{policy: l.policy, work: work, histories: map[int64]*requestHistory{}}
	l.judge = &judge{policy: l.policy, frontier: l.frontier, sites: l.sites, work: work}
	l.unqueued = &unqueuedSlots{frontier: l.frontier, sites: l.sites, slots: map[int]*frontier.Slot{}}
	w := newWorker(running, config, l.policy)
	l.pool = newPool(func(t *Task) { w.do(work, t) })
	return l
}

func (l *loop) run(ctx context.Context, abandon func()) {
	stop, timer := ctx.Done(), time.NewTimer(0)
	defer timer.Stop()
	for l.commit(); l.storeErr == nil; {
		if ctx.Err() != nil && stop != nil {
			l.stopping, stop = true, nil
			// A handler that waits on its context must not hold the stop up for ever.
			defer time.AfterFunc(2*l.config.Client.Timeout, abandon).Stop()
		}
		l.drain()
		// If the process was frozen for longer than its lease, its hosts may be a peer's now. A commit finds that out.
		if lease := l.config.Lease; lease > 0 && time.Since(l.next.lastBegan) > lease {
			if l.commit(); l.storeErr != nil {
				return
			}
			l.next.lastWasIdle = false // with a short lease every poll comes here, and an idle run must still ask whether to end
		}
		l.startClaimed()
		l.pick(l.frontier.Next, 0)
		l.pollSeeds()
		wait, idle := time.Until(l.next.deadline), l.isIdle()
		l.next.batch.Idle = idle
		if idle && (l.stopping || l.atPageLimit()) { // any peers go on without this run
			return
		}
		if wait <= 0 || l.mostAreReady() || idle && !l.next.lastWasIdle {
			reserve := l.attempts.reserve(l.config.Concurrency, time.Now())
			l.pick(l.frontier.Next, reserve)
			l.pick(l.frontier.NextAhead, reserve)
			if allIdle := l.commit(); allIdle && l.isIdle() && !l.config.Wait {
				return
			}
			continue
		}
		if wake := l.frontier.NextWake(); !wake.IsZero() && l.mayPick(0) {
			wait = min(wait, time.Until(wake))
		}
		seeds, seedsDue := l.seedsWanted()
		if seedsDue > 0 {
			wait = min(wait, seedsDue)
		}
		timer.Reset(wait)
		select {
		case batch := <-seeds:
			l.takeSeeds(batch)
		case e := <-l.events:
			l.receive(e)
		case q := <-l.queries:
			l.answer(q)
		case <-timer.C:
		case <-stop:
		}
	}
}

// fail ends the run at once if err, which is the store's, is not nil.
func (l *loop) fail(err error) { l.storeErr = cmp.Or(l.storeErr, err) }

// stopFor stops the run in good order if err is not nil. Err is a fault that no request is to blame for.
func (l *loop) stopFor(err error) {
	if err != nil {
		l.fatal, l.stopping = cmp.Or(l.fatal, err), true
	}
}

func (l *loop) atPageLimit() bool {
	return l.config.MaxPages > 0 && l.pagesUsed+int64(l.attempts.held) >= l.config.MaxPages
}

// mayPick reports whether the run may take one more request, if it may go over its concurrency by reserve.
func (l *loop) mayPick(reserve int) bool {
	busy, concurrency := l.attempts.held, l.config.Concurrency
	// A request can be claimed in the transaction that ends another. But a user who asks for
	// one at a time wants each page's links to count before the next page is chosen.
	if concurrency > 1 {
		busy -= len(l.next.batch.Outcomes)
	}
	return !l.stopping && l.session.exclusive == nil && !l.attempts.isolating() && busy < concurrency+reserve && !l.atPageLimit()
}

// pick takes requests from the frontier, for the next transaction to claim.
func (l *loop) pick(from func(time.Time) (*frontier.Slot, error), reserve int) {
	for now := time.Now(); l.mayPick(reserve); l.attempts.held++ {
		slot, err := from(now)
		l.fail(err)
		if slot == nil {
			return
		}
		l.next.addClaim(slot)
	}
}

// mostAreReady reports whether more requests are waiting for the next transaction than are busy without it.
func (l *loop) mostAreReady() bool {
	a, ready := &l.attempts, len(l.next.batch.Claims)+len(l.next.batch.Outcomes)
	return ready > 0 && 2*ready >= a.held+len(a.claimed)-len(a.suspects)
}

// isIdle reports whether the run would end if it had no peers.
func (l *loop) isIdle() bool {
	if l.attempts.held > 0 {
		return false
	}
	if l.stopping || l.atPageLimit() {
		return true
	}
	if l.seeds.batches != nil || l.next.batch.Seeds != nil {
		return false
	}
	worthWaiting, err := l.frontier.WorthWaiting(time.Now())
	l.fail(err)
	soon := max(l.config.Frontier.Patience, 2*time.Minute)
	if files := l.config.Files; files != nil && files.UploadError() != nil {
		soon = lastUploadWait
	}
	return !worthWaiting && (l.nextDue.IsZero() || time.Until(l.nextDue) > soon)
}
