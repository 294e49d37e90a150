package frontier

import (
	"cmp"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// unloadedHosts sums up the hosts that have work but are not in memory. It is what
// lets the order stay exact with any number of hosts.
type unloadedHosts struct {
	best         *rank     // none that is awake ranks before this
	wakeAt       time.Time // when to look again for those that are asleep
	worthWaiting bool
}

// rescanInterval is the least time between two looks for sleepers outside, since each
// look passes over all of them.
const rescanInterval = time.Second

func (o *unloadedHosts) needsLoad(h *host, now time.Time) bool {
	return o.best != nil && (h == nil || o.best.before(h.rank())) || !o.wakeAt.IsZero() && !o.wakeAt.After(now)
}

func (f *Frontier) leaveUnloaded(h *host, now time.Time) {
	o := &f.unloaded
	wake := h.wakeAt()
	if !wake.After(now) {
		if r := h.rank(); o.best == nil || r.before(*o.best) {
			o.best = &r
		}
		return
	}
	if soonest := now.Add(rescanInterval); wake.Before(soonest) {
		wake = soonest
	}
	if o.wakeAt.IsZero() || wake.Before(o.wakeAt) {
		o.wakeAt = wake
	}
	o.worthWaiting = o.worthWaiting || !f.exceedsPatience(h, now)
}

func (f *Frontier) newHost(stored crawl.Host, now time.Time) *host {
	h := &host{Host: stored, policy: f.Policy(stored.Name), robots: f.Robots, hasMore: true}
	if h.FailingSince.Before(f.began) { // patience is running time
		h.FailingSince = time.Time{}
	}
	if h.LastStart.After(now) { // the clock was set back
		h.LastStart = now
	}
	if b := f.Budget; b != nil {
		if !h.LastServed.After(b.began) { // a host that has gone since is no outage to sit out
			h.LastServed = time.Time{}
		}
		h.overBudget = b.Spent(h.Name)
		b.chargePause(h, now)
	}
	return h
}

func (f *Frontier) admit(h *host, now time.Time) {
	f.hosts[h.Name] = h
	f.reschedule(h, now)
}

// loadHosts brings in the best of the hosts outside.
func (f *Frontier) loadHosts(now time.Time) error {
	f.evict(now)
	f.unloaded = unloadedHosts{}
	room := max(1, f.MaxHosts/8)
	return f.source.EachHost(func(stored crawl.Host) bool {
		if f.hosts[stored.Name] != nil {
			return true
		}
		h := f.newHost(stored, now)
		waiting := h.wakeAt().After(now)
		switch {
		case h.overBudget:
		case waiting && len(f.hosts) >= f.MaxHosts/2:
			f.leaveUnloaded(h, now)
		case waiting:
			f.admit(h, now)
		case room == 0:
			f.leaveUnloaded(h, now)
			return false
		default:
			room--
			f.admit(h, now)
		}
		return true
	})
}

// evict halves the hosts in memory when there are too many, keeping those that
// will be needed soonest.
func (f *Frontier) evict(now time.Time) {
	if len(f.hosts) <= f.MaxHosts {
		return
	}
	var idle []*host
	for _, h := range f.hosts {
		if !h.dirty && len(h.slots)+h.active == 0 {
			idle = append(idle, h)
		}
	}
	class := func(h *host) int { return slices.Index([]*hostHeap{&f.ready, &f.waiting, nil}, h.heap) }
	slices.SortFunc(idle, func(a, b *host) int {
		switch {
		case a.heap != b.heap || a.heap == nil:
			return cmp.Compare(class(a), class(b))
		case a.heap.less(a, b):
			return -1
		case a.heap.less(b, a):
			return 1
		}
		return 0
	})
	for _, h := range idle[min(len(idle), f.MaxHosts/2):] {
		f.unschedule(h)
		delete(f.hosts, h.Name)
		if h.hasWork() {
			f.leaveUnloaded(h, now)
		}
	}
}
