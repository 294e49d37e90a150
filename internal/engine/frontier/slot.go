package frontier

import (
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Slot is permission to send one request. It is released by Cancel, by a Begin that returns Requeue, or by Finish.
type Slot struct {
	crawl.QueueEntry
	host         *host
	taken, begun time.Time
	turnBefore   int64
	epoch        int
	overtaken    bool // a request of higher priority has arrived since
}

// BeginResult is the result of [Frontier.Begin].
type BeginResult int

const (
	// SendNow means that the request is to be sent now.
	SendNow BeginResult = iota
	// HostBusy means that the host is at its concurrency limit. Call Begin again after the next Finish.
	HostBusy
	// Requeue means that the request must return to the queue.
	Requeue
)

// Begin decides whether a slot's request can be sent now. Call it once the claim is committed, and for the slots of one
// host in the order in which they were taken.
func (f *Frontier) Begin(s *Slot, now time.Time) BeginResult {
	h := s.host
	busy := h.active >= h.maxActive()
	switch {
	case h.handedOver || h.overBudget || h.wakeAt().After(now) || s.overtaken || busy && now.Sub(s.taken) > staleAfter:
		f.Cancel(s, now)
		return Requeue
	case busy:
		return HostBusy
	}
	h.removeSlot(s)
	f.begin(s, now)
	return SendNow
}

// BeginUnqueued begins an unqueued request, such as a login step or a script's request. The caller must Finish the slot. If
// the host cannot take a request now, the slot is nil and wait says when to try again.
func (f *Frontier) BeginUnqueued(name string, now time.Time) (_ *Slot, wait Wait, _ error) {
	h := f.hosts[name]
	if h == nil {
		stored, err := f.source.Host(name)
		if err != nil {
			return nil, wait, err
		}
		h = f.newHost(stored, now)
		f.admit(h, now)
	}
	if h.isBlocked(now) {
		return nil, h.wait(now), nil
	}
	s := &Slot{host: h}
	f.begin(s, now)
	return s, wait, nil
}

// Wait says why a host cannot take a request. If Until has passed, the host is at its concurrency limit.
type Wait struct {
	Until  time.Time
	Paused bool
	Reason string // why the host is paused
}

func (f *Frontier) begin(s *Slot, now time.Time) {
	h := s.host
	h.active++
	h.meter.start(now, h.delay())
	h.LastStart, s.begun, s.epoch = now, now, h.epoch
	f.Budget.charge(h, h.delay()-h.baseDelay())
	f.markChanged(h, now)
}

// Cancel releases a slot that has not begun.
func (f *Frontier) Cancel(s *Slot, now time.Time) {
	s.host.removeSlot(s)
	f.reschedule(s.host, now)
}

func (h *host) removeSlot(s *Slot) {
	i := slices.Index(h.slots, s)
	h.slots = slices.Delete(h.slots, i, i+1)
}
