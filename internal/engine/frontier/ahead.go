package frontier

import "time"

// A claim must be synced to disk before its request is sent, so a host that responds faster than the disk syncs would
// mostly sit idle. Such a host may have requests claimed ahead of need: about as many as it served in the last aheadSpan.
// For most hosts that is none.
const (
	aheadSpan     = 20 * time.Millisecond
	maxAheadRatio = 12 // the most claims ahead, as a multiple of the host's concurrency
	// A slot that has waited for staleAfter at a busy host is requeued.
	staleAfter = 10 * aheadSpan
)

func (f *Frontier) recordSpeed(h *host, now time.Time) {
	h.responses.Add(aheadSpan, now)
	if !h.fast && h.claimAheadRoom(now) > 0 {
		h.fast = true
		f.fastHosts = append(f.fastHosts, h)
	}
}

// claimAheadRoom returns how many more requests may be claimed for h. The result may be negative.
func (h *host) claimAheadRoom(now time.Time) int {
	// A concurrency of 1 rules out claiming ahead: the user expects each page's links to be queued before the next page is
	// chosen.
	concurrency, responses := h.limits.Concurrency, h.responses.Max(aheadSpan, now)
	if concurrency == 1 || h.overBudget || h.delay() > 0 || h.Pauses > 0 || responses == 0 {
		return 0
	}
	return min(responses-concurrency, maxAheadRatio*concurrency) + concurrency - h.active - len(h.slots)
}

// NextAhead picks a request to claim ahead for a fast host that is at its concurrency limit, or returns nil. Call it to use
// the capacity that is left when Next returns nil.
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
			if len(h.queue) > 0 && h.held == nil && f.held.allows(h.queue[0]) && !f.waitsForHeld(h.queue[0]) {
				f.fastHosts = append(f.fastHosts, h)
				return f.take(h, now), nil
			}
		}
		h.fast = false
	}
	return nil, nil
}
