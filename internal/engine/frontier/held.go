package frontier

import (
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// heldHosts are the hosts that wait for a load of seeds. A host is held when its next request may have to give way to a seed
// that is still to come, or may turn out to be that seed. It does not skip the request, so its order is as if the load had
// come first.
type heldHosts struct {
	limit *crawl.QueueEntry // see [crawl.CommitResult.SeedLimit]
	hosts []*host
	// priority is the highest of any request that is held.
	priority int
}

// hold says what a held host is waiting with.
type hold struct {
	priority int
	// untilLoaded means that only the end of the load releases the host.
	untilLoaded bool
}

func (held *heldHosts) allows(e crawl.QueueEntry) bool {
	return held.limit == nil || e.Position < held.limit.Position && e.Priority >= held.limit.Priority
}

func (held *heldHosts) add(h *host) {
	if len(held.hosts) == 0 || h.held.priority > held.priority {
		held.priority = h.held.priority
	}
	held.hosts = append(held.hosts, h)
}

// waitsForHeld reports whether a request has to wait because other hosts are held. It may not overtake a higher priority.
// Held hosts stay in memory, so nothing more is picked once there are many of them.
func (f *Frontier) waitsForHeld(e crawl.QueueEntry) bool {
	n := len(f.held.hosts)
	return n > 0 && (f.StrictOrder || e.Priority < f.held.priority || n > f.MaxHosts/4)
}

func (f *Frontier) hold(h *host, priority int, now time.Time) {
	if h.held == nil {
		h.held = &hold{priority: priority}
		f.held.add(h)
		f.reschedule(h, now)
	}
}

// Loading reports whether seeds are being loaded.
func (f *Frontier) Loading() bool { return f.held.limit != nil }

// HoldUntilLoaded cancels a slot, and hands out no more of its host's requests until the load has ended.
func (f *Frontier) HoldUntilLoaded(s *Slot, now time.Time) {
	f.Cancel(s, now)
	f.hold(s.host, s.Priority, now)
	s.host.held.untilLoaded = true
}

// SetSeedLimit takes [crawl.CommitResult.SeedLimit], and releases the hosts that need not wait any longer. Call it after
// AddArrivals and Reset.
func (f *Frontier) SetSeedLimit(limit *crawl.QueueEntry, now time.Time) {
	held := slices.Clone(f.held.hosts)
	f.held = heldHosts{limit: limit, hosts: f.held.hosts[:0]}
	for _, h := range held {
		if limit != nil && !h.handedOver && (h.held.untilLoaded || len(h.queue) > 0 && !f.held.allows(h.queue[0])) {
			f.held.add(h)
			continue
		}
		h.held = nil
		f.reschedule(h, now)
	}
}
