package frontier

import (
	"cmp"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// unloadedHosts summarises the hosts that have requests but are not in memory. The summary says when to read the source
// again, which keeps the order exact with any number of hosts.
type unloadedHosts struct {
	best   *rank     // no unloaded host that is ready ranks before this; nil if none is ready
	wakeAt time.Time // when to scan again for the unloaded hosts that are waiting
	// worthWaiting means that some unloaded host will be ready within the run's patience.
	worthWaiting bool
}

// rescanInterval is the minimum time between scans for waiting hosts, since each scan reads all of them.
const rescanInterval = time.Second

// needsLoad reports whether an unloaded host may have to go before h, the best ready host in memory, which may be nil.
func (u *unloadedHosts) needsLoad(h *host, now time.Time) bool {
	return u.best != nil && (h == nil || u.best.before(h.rank())) || !u.wakeAt.IsZero() && !u.wakeAt.After(now)
}

// leaveUnloaded adds h to the summary of unloaded hosts.
func (f *Frontier) leaveUnloaded(h *host, now time.Time) {
	u := &f.unloaded
	wake := h.wakeAt()
	if !wake.After(now) {
		if r := h.rank(); u.best == nil || r.before(*u.best) {
			u.best = &r
		}
		return
	}
	if soonest := now.Add(rescanInterval); wake.Before(soonest) {
		wake = soonest
	}
	if u.wakeAt.IsZero() || wake.Before(u.wakeAt) {
		u.wakeAt = wake
	}
	u.worthWaiting = u.worthWaiting || !f.exceedsPatience(h, now)
}

func (f *Frontier) newHost(stored crawl.Host, now time.Time) *host {
	h := &host{Host: stored, limits: f.Limits(stored.Name), robots: f.Robots, hasMore: true}
	if h.FailingSince.Before(f.began) { // patience counts only the time within this run
		h.FailingSince = time.Time{}
	}
	if h.LastStart.After(now) { // the clock was set back
		h.LastStart = now
	}
	if b := f.Budget; b != nil {
		// Forget responses from before the budget began. A host that has disappeared since then is dead, and must not be
		// waited for as if it had an outage.
		if !h.LastServed.After(b.began) {
			h.LastServed = time.Time{}
		}
		h.overBudget = b.Exceeded(h.Name)
		b.chargePause(h, now)
	}
	return h
}

func (f *Frontier) admit(h *host, now time.Time) {
	f.hosts[h.Name] = h
	f.reschedule(h, now)
}

// loadHosts reads the best-ranked unloaded hosts into memory, and rebuilds the summary of the rest.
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

// evict halves the hosts in memory when there are too many, keeping those that will be needed soonest.
func (f *Frontier) evict(now time.Time) {
	if len(f.hosts) <= f.MaxHosts {
		return
	}
	var idle []*host
	for _, h := range f.hosts {
		if !h.dirty && h.held == nil && len(h.slots)+h.active == 0 {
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
