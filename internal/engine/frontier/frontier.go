// Package frontier decides which request may start now. Among the hosts that
// may be asked, the highest priority goes first; at equal priority hosts take
// turns; within a host it is first in, first out.
//
// It holds a bounded slice of the queue, reads no clock, and reaches the store
// only through a [Source]. It is not safe for concurrent use.
package frontier

import (
	"container/heap"
	"math"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Source is the whole queue.
type Source interface {
	// QueueEntries returns the first requests that are due at host, in order.
	QueueEntries(host string, limit int) ([]crawl.QueueEntry, error)
	// EachHost visits the hosts that have a request due, by priority and then turn.
	EachHost(visit func(crawl.Host) bool) error
	// Host returns what is known of any host.
	Host(name string) (crawl.Host, error)
}

// Policy is how hard one host may be pressed.
type Policy struct {
	Concurrency int
	Delay       time.Duration
}

// Config sets a frontier up.
type Config struct {
	Policy   func(host string) Policy
	Patience time.Duration
	// Robots honours Crawl-delay, and sends a host one request at a time until
	// it has answered, so that its robots.txt is fetched once.
	Robots bool
	// Budget, if set, bounds what each host may cost in all, where Patience bounds one stretch of trouble.
	Budget *Budget
	// Turn is the latest turn that any host has taken.
	Turn int64
	// MaxHosts is how many hosts are kept in memory. Zero means 8192.
	MaxHosts int
}

// readAhead is how many tickets of a host are kept in memory.
const readAhead = 128

// Frontier is the scheduler of one run.
type Frontier struct {
	Config
	source Source
	began  time.Time

	hosts          map[string]*host
	ready, waiting hostHeap
	changed        []*host
	fastHosts      []*host // see Ahead
	unloaded       unloadedHosts
}

// New returns a frontier that has yet to read its source.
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
			f.reschedule(h, now) // its priority was only a bound
			continue
		}
		return f.take(h, now), nil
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
	h.queue = slices.DeleteFunc(entries, func(t crawl.QueueEntry) bool { return slices.Contains(h.picked, t.ID) })
	return err
}

// ChangedHosts returns the hosts to be saved. The caller commits them, with the
// claims of the slots handed out so far, before it calls anything that reads the source or
// hands out more. Slots may begin and end meanwhile.
func (f *Frontier) ChangedHosts(now time.Time) []crawl.Host {
	hosts := make([]crawl.Host, len(f.changed))
	for i, h := range f.changed {
		hosts[i] = h.Host
		if len(h.slots) > 0 { // it is about to be asked, and a restart must keep the distance
			hosts[i].LastStart = now
		}
		h.dirty, h.picked = false, h.picked[:0]
	}
	f.changed = f.changed[:0]
	return hosts
}

// Arrive takes note of the requests that a commit added to the queue.
func (f *Frontier) Arrive(arrivals []crawl.Arrival, now time.Time) {
	for _, a := range arrivals {
		f.Turn = max(f.Turn, a.Host.Turn)
		h := f.hosts[a.Host.Name]
		if h == nil {
			f.admit(f.newHost(a.Host, now), now)
			continue
		}
		// What is read ahead must stay a prefix of the host's queue.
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

// HandOver forgets hosts that pass to another worker. What their last requests show is still saved.
func (f *Frontier) HandOver(names []string) {
	for _, name := range names {
		if h := f.hosts[name]; h != nil {
			h.handedOver = true
			f.unschedule(h)
			delete(f.hosts, name)
		}
	}
}

// Reset forgets what was read ahead, after another process has changed the queue.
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

// NextWake returns when a waiting host may next be asked, or zero if none waits.
func (f *Frontier) NextWake() time.Time {
	h := f.waiting.top()
	if h == nil || !f.unloaded.wakeAt.IsZero() && f.unloaded.wakeAt.Before(h.wakeAt()) {
		return f.unloaded.wakeAt
	}
	return h.wakeAt()
}

// WorthWaiting reports whether a host with work will be free within its
// patience. It is meant for when Next has nothing and no slot is out.
func (f *Frontier) WorthWaiting(now time.Time) (bool, error) {
	for _, h := range slices.Clone(f.waiting.hosts) {
		if f.exceedsPatience(h, now) {
			continue
		}
		if len(h.queue) == 0 { // do not sit out a long delay for work that is not there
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

// markChanged marks h to be saved, and files it anew.
func (f *Frontier) markChanged(h *host, now time.Time) {
	if !h.dirty {
		h.dirty = true
		f.changed = append(f.changed, h)
	}
	f.reschedule(h, now)
}

// reschedule files h under ready, asleep or neither. It must follow every change to
// h, before another host is filed.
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
