package frontier

import "time"

// A host that answers faster than the disk syncs would spend its time waiting
// for claims. So it may have a few claimed ahead: as many as it has just
// answered, which for most hosts is none.
const (
	aheadSpan  = 20 * time.Millisecond
	aheadRatio = 12 // the most, for each request that it may have at once
	staleAfter = 10 * aheadSpan
)

func (f *Frontier) noteSpeed(h *host, now time.Time) {
	h.answers.Count(aheadSpan, now)
	if !h.quick && h.aheadRoom(now) > 0 {
		h.quick = true
		f.quick = append(f.quick, h)
	}
}

func (h *host) aheadRoom(now time.Time) int {
	// Whoever asks for one request at a time wants each page's links to count before the next is chosen.
	at, answers := h.policy.Concurrency, h.answers.Most(aheadSpan, now)
	if at == 1 || h.spent || h.delay() > 0 || h.Pauses > 0 || answers == 0 {
		return 0
	}
	return min(answers-at, aheadRatio*at) + at - h.active - len(h.slots)
}

// NextAhead picks a request for a quick host that is busy, or returns nil. It is
// meant for the room that Next has left unused.
func (f *Frontier) NextAhead(now time.Time) (*Slot, error) {
	for len(f.quick) > 0 {
		h := f.quick[0]
		f.quick = f.quick[1:]
		if f.hosts[h.Name] == h && h.aheadRoom(now) > 0 {
			if len(h.queue) == 0 && h.more {
				err := f.refill(h)
				f.place(h, now)
				if err != nil {
					return nil, err
				}
			}
			if len(h.queue) > 0 {
				f.quick = append(f.quick, h)
				return f.take(h, now), nil
			}
		}
		h.quick = false
	}
	return nil, nil
}
