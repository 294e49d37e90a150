// Package frontier decides which request may start now. Among the hosts that can take a request, the highest priority goes
// first. Hosts of equal priority take turns, and within a host, requests of equal priority are first in, first out.
//
// A frontier keeps only a bounded part of the queue in memory, never reads the clock, and reaches the store only through a
// [Source]. It is not safe for concurrent use.
package frontier

import (
	"container/heap"
	"math"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Source is the whole queue, as it is in the store.
type Source interface {
	// QueueEntries returns the first requests that are due at host, in order.
	QueueEntries(host string, limit int) ([]crawl.QueueEntry, error)
	// EachHost visits the hosts that have a request due, ordered by priority and then by turn, until visit returns false.
	EachHost(visit func(crawl.Host) bool) error
	// Host returns the stored state of a host, whether or not it has requests.
	Host(name string) (crawl.Host, error)
}

// HostLimits bound the load on one host.
type HostLimits struct {
	Concurrency int
	Delay       time.Duration
}

// Config configures a [Frontier].
type Config struct {
	Limits func(host string) HostLimits
	// Patience is how long the run waits for a host that keeps failing.
	Patience time.Duration
	// Robots makes the frontier honour Crawl-delay. It also limits a host to one request at a time until its first
	// response, so that robots.txt is fetched only once.
	Robots bool
	// Budget, if set, limits the total time that each host may cost. Patience limits only one unbroken period of failures.
	Budget *Budget
	// Turn is the latest turn that any host has taken.
	Turn int64
	// MaxHosts is how many hosts are kept in memory. Zero means 8192.
	MaxHosts int
	// StrictOrder makes all hosts wait while any host is held for a load of seeds. Under a page limit, the other hosts would
	// otherwise use up the pages of the one that is held.
	StrictOrder bool
}

// readAhead is how many of a host's queue entries are read from the source at a time.
const readAhead = 128

// Frontier is the scheduler of one run.
type Frontier struct {
	Config
	source Source
	began  time.Time

	hosts          map[string]*host
	ready, waiting hostHeap
	changed        []*host
	fastHosts      []*host // the candidates for NextAhead
	unloaded       unloadedHosts
	held           heldHosts
}

// New returns a frontier. It does not read the source until it is asked for a request.
func New(source Source, config Config, now time.Time) *Frontier {
	if config.MaxHosts == 0 {
		config.MaxHosts = 8192
	}
	f := &Frontier{Config: config, source: source, began: now, hosts: map[string]*host{}}
	f.ready.less = func(a, b *host) bool { return a.rank().before(b.rank()) }
	f.waiting.less = func(a, b *host) bool { return a.wakeAt().Before(b.wakeAt()) }
	f.Reset(now)
	return f
}

// Next picks the request to claim next, or returns nil if none may start now.
func (f *Frontier) Next(now time.Time) (*Slot, error) {
	for {
		for h := f.waiting.top(); h != nil && !h.wakeAt().After(now); h = f.waiting.top() {
			f.reschedule(h, now)
		}
		if f.unloaded.needsLoad(f.ready.top(), now) {
			if err := f.loadHosts(now); err != nil {
				return nil, err
			}
		}
		h := f.ready.top()
		if h == nil {
			return nil, nil
		}
		if len(h.queue) == 0 {
			if err := f.refill(h); err != nil {
				return nil, err
			}
			f.reschedule(h, now) // until the refill, the host's priority was only an upper bound
			continue
		}
		switch {
		case f.waitsForHeld(h.queue[0]):
			return nil, nil
		case f.held.allows(h.queue[0]):
			return f.take(h, now), nil
		}
		f.hold(h, h.queue[0].Priority, now)
	}
}

func (f *Frontier) take(h *host, now time.Time) *Slot {
	slot := &Slot{QueueEntry: h.queue[0], host: h, taken: now, turnBefore: h.Turn}
	h.queue = h.queue[1:]
	h.picked = append(h.picked, slot.ID)
	h.slots = append(h.slots, slot)
	f.Turn++
	h.Turn = f.Turn
	f.markChanged(h, now)
	return slot
}

func (f *Frontier) refill(h *host) error {
	limit := readAhead + len(h.picked)
	entries, err := f.source.QueueEntries(h.Name, limit)
	h.hasMore = len(entries) == limit
	if h.hasMore {
		h.Priority = entries[limit-1].Priority
	}
	h.queue = slices.DeleteFunc(entries, func(e crawl.QueueEntry) bool { return slices.Contains(h.picked, e.ID) })
	return err
}

// ChangedHosts returns the hosts whose state must be saved. The caller must commit them, together with the claims of all
// slots handed out so far, before it calls a method that reads the source or hands out another slot. Slots may begin and
// finish in the meantime.
func (f *Frontier) ChangedHosts(now time.Time) []crawl.Host {
	hosts := make([]crawl.Host, len(f.changed))
	for i, h := range f.changed {
		hosts[i] = h.Host
		if len(h.slots) > 0 { // a request is about to start, and the delay after it must survive a restart
			hosts[i].LastStart = now
		}
		h.dirty, h.picked = false, h.picked[:0]
	}
	f.changed = f.changed[:0]
	return hosts
}

// AddArrivals tells the frontier about the requests that a commit added to the queue.
func (f *Frontier) AddArrivals(arrivals []crawl.Arrival, now time.Time) {
	for _, a := range arrivals {
		f.Turn = max(f.Turn, a.Host.Turn)
		h := f.hosts[a.Host.Name]
		if h == nil {
			f.admit(f.newHost(a.Host, now), now)
			continue
		}
		// h.queue must remain a prefix of the stored queue, so drop the entries that now come after a new request.
		if cut := slices.IndexFunc(h.queue, a.First.Before); cut >= 0 {
			h.queue = h.queue[:cut]
		}
		for _, slot := range h.slots {
			slot.overtaken = slot.overtaken || a.First.Priority > slot.Priority
		}
		if !h.hasMore || a.First.Priority > h.Priority {
			h.Priority = a.First.Priority
		}
		h.hasMore = true
		f.reschedule(h, now)
	}
	f.evict(now)
}

// HandOver forgets hosts that are passing to a peer. Changes that their requests in flight make to their state are still
// saved.
func (f *Frontier) HandOver(names []string) {
	for _, name := range names {
		if h := f.hosts[name]; h != nil {
			h.handedOver = true
			f.unschedule(h)
			delete(f.hosts, name)
		}
	}
}

// Reset discards the entries that were read ahead. Call it after another process has changed the queue.
func (f *Frontier) Reset(now time.Time) {
	for _, h := range f.hosts {
		f.unschedule(h)
	}
	for _, h := range f.hosts {
		h.queue, h.hasMore, h.Priority = nil, true, math.MaxInt
		f.reschedule(h, now)
	}
	f.unloaded = unloadedHosts{best: &rank{priority: math.MaxInt}}
}

// NextWake returns when the next waiting host can take a request, or the zero time if no host is waiting.
func (f *Frontier) NextWake() time.Time {
	h := f.waiting.top()
	if h == nil || !f.unloaded.wakeAt.IsZero() && f.unloaded.wakeAt.Before(h.wakeAt()) {
		return f.unloaded.wakeAt
	}
	return h.wakeAt()
}

// WorthWaiting reports whether some host that has requests will be ready before the run's patience with it ends. Call it
// when Next returns nil and no slot is outstanding.
func (f *Frontier) WorthWaiting(now time.Time) (bool, error) {
	for _, h := range slices.Clone(f.waiting.hosts) {
		if f.exceedsPatience(h, now) {
			continue
		}
		if len(h.queue) == 0 { // check that the host really has requests before waiting out a long delay
			f.unschedule(h)
			if err := f.refill(h); err != nil {
				return false, err
			}
			f.reschedule(h, now)
		}
		if len(h.queue) > 0 {
			return true, nil
		}
	}
	return f.unloaded.worthWaiting, nil
}

// markChanged marks h to be saved, and reschedules it.
func (f *Frontier) markChanged(h *host, now time.Time) {
	if !h.dirty {
		h.dirty = true
		f.changed = append(f.changed, h)
	}
	f.reschedule(h, now)
}

// reschedule puts h in the ready heap or the waiting heap, or in neither if it has no work or no free slot. Call it after
// every change to h and before rescheduling another host, because the change may have broken the order of h's heap.
func (f *Frontier) reschedule(h *host, now time.Time) {
	f.unschedule(h)
	switch {
	case !h.hasWork() || h.full():
	case h.wakeAt().After(now):
		heap.Push(&f.waiting, h)
	default:
		heap.Push(&f.ready, h)
	}
}

func (f *Frontier) unschedule(h *host) {
	if h.heap != nil {
		heap.Remove(h.heap, h.index)
	}
}
