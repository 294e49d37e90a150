package frontier

import "time"

// A host that answers faster than the disk syncs would spend its time waiting
// for claims. So it may have a few claimed ahead: as many as it has just
// answered, which for most hosts is none.
const (
	aheadSpan     = 20 * time.Millisecond
	maxAheadRatio = 12 // the most, for each request that it may have at once
	staleAfter    = 10 * aheadSpan
)

func (f *Frontier) recordSpeed(h *host, now time.Time) {
	h.responses.Count(aheadSpan, now)
	if !h.fast && h.claimAheadRoom(now) > 0 {
		h.fast = true
		f.fastHosts = append(f.fastHosts, h)
	}
}

func (h *host) claimAheadRoom(now time.Time) int {
	// Whoever asks for one request at a time wants each page's links to count before the next is chosen.
	concurrency, responses := h.policy.Concurrency, h.responses.Most(aheadSpan, now)
	if concurrency == 1 || h.overBudget || h.delay() > 0 || h.Pauses > 0 || responses == 0 {
		return 0
	}
	return min(responses-concurrency, maxAheadRatio*concurrency) + concurrency - h.active - len(h.slots)
}

// NextAhead picks a request for a quick host that is busy, or returns nil. It is
// meant for the room that Next has left unused.
func (f *Frontier) NextAhead(now time.Time) (*Slot, error) {
	for len(f.fastHosts) > 0 {
		h := f.fastHosts[0]
		f.fastHosts = f.fastHosts[1:]
		if f.hosts[h.Name] == h && h.claimAheadRoom(now) > 0 {
			if len(h.queue) == 0 && h.hasMore {
				err := f.refill(h)
				f.reschedule(h, now)
				if err != nil {
					return nil, err
				}
			}
			if len(h.queue) > 0 {
				f.fastHosts = append(f.fastHosts, h)
				return f.take(h, now), nil
			}
		}
		h.fast = false
	}
	return nil, nil
}
