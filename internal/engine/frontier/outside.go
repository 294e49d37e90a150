package frontier

import (
	"cmp"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// outside sums up the hosts that have work but are not in memory. It is what
// lets the order stay exact with any number of hosts.
type outside struct {
	best         *rank     // none that is awake ranks before this
	wake         time.Time // when to look again for those that are asleep
	worthWaiting bool
}

// rescan is the least time between two looks for sleepers outside, since each
// look passes over all of them.
const rescan = time.Second

func (o *outside) mayBeat(h *host, now time.Time) bool {
	return o.best != nil && (h == nil || o.best.before(h.rank())) || !o.wake.IsZero() && !o.wake.After(now)
}

func (f *Frontier) leaveOutside(h *host, now time.Time) {
	o := &f.outside
	wake := h.wake()
	if !wake.After(now) {
		if r := h.rank(); o.best == nil || r.before(*o.best) {
			o.best = &r
		}
		return
	}
	if soonest := now.Add(rescan); wake.Before(soonest) {
		wake = soonest
	}
	if o.wake.IsZero() || wake.Before(o.wake) {
		o.wake = wake
	}
	o.worthWaiting = o.worthWaiting || !f.parked(h, now)
}

func (f *Frontier) newHost(stored crawl.Host, now time.Time) *host {
	h := &host{Host: stored, policy: f.Policy(stored.Name), robots: f.Robots, more: true}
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
		h.spent = b.Spent(h.Name)
		b.chargePause(h, now)
	}
	return h
}

func (f *Frontier) admit(h *host, now time.Time) {
	f.hosts[h.Name] = h
	f.place(h, now)
}

// load brings in the best of the hosts outside.
func (f *Frontier) load(now time.Time) error {
	f.evict(now)
	f.outside = outside{}
	room := max(1, f.MaxHosts/8)
	return f.source.EachHost(func(stored crawl.Host) bool {
		if f.hosts[stored.Name] != nil {
			return true
		}
		h := f.newHost(stored, now)
		asleep := h.wake().After(now)
		switch {
		case h.spent:
		case asleep && len(f.hosts) >= f.MaxHosts/2:
			f.leaveOutside(h, now)
		case asleep:
			f.admit(h, now)
		case room == 0:
			f.leaveOutside(h, now)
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
	class := func(h *host) int { return slices.Index([]*hostHeap{&f.ready, &f.asleep, nil}, h.heap) }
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
		f.unplace(h)
		delete(f.hosts, h.Name)
		if h.hasWork() {
			f.leaveOutside(h, now)
		}
	}
}
