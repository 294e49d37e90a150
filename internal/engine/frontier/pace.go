package frontier

import (
	"math"
	"time"
)

// After a rate limit, a host is asked a little more slowly than it was seen to
// accept. That pace is held for a while, and then recovers.
const (
	headroom     = 1.25            // the gap, relative to the one at the limit
	repeatFactor = 1.5             // how much a gap that was still too short grows
	halfLife     = 4 * time.Second // of the gap, once it recovers
	maxPace      = 30 * time.Second
	// With fewer answers than this to go by, a first refusal may be chance, and
	// costs no more than cautiousPace.
	minSample    = 4
	cautiousPace = 250 * time.Millisecond
	// A pause this long suggests a quota for a window, not a rate for a second.
	quotaPause = 5 * time.Second
)

// rateMeter measures what a host accepted in the stretch of requests before it refused.
type rateMeter struct {
	began, secondBegan, lastStart time.Time // the starts of the stretch, its latest second and its latest request
	total, thisSecond, lastSecond int       // answers in the stretch, in that second and in the one before

	// These are set by a refusal, until the next request.
	rateLimitedAt time.Time
	oldPace       time.Duration
}

func (m *rateMeter) start(now time.Time, gap time.Duration) {
	switch {
	case !m.rateLimitedAt.IsZero() || now.Sub(m.lastStart) > 10*time.Second+2*gap:
		*m = rateMeter{began: now, secondBegan: now}
	case now.Sub(m.secondBegan) >= time.Second:
		m.secondBegan, m.lastSecond, m.thisSecond = now, m.thisSecond, 0
	}
	m.lastStart = now
}

func (m *rateMeter) count() {
	m.total++
	m.thisSecond++
}

func (h *host) slowDown(now time.Time) {
	if h.meter.total == 0 && h.Pace > 0 { // a probe was refused: the pace was not tried
		return
	}
	h.Slowdowns++
	h.meter.rateLimitedAt, h.meter.oldPace = now, h.Pace
	h.estimatePace()
}

// estimatePace runs again for each answer that was on its way at the refusal.
func (h *host) estimatePace() {
	m := &h.meter
	if m.rateLimitedAt.IsZero() {
		return
	}
	perSecond := max(m.thisSecond, m.lastSecond, 1)
	gap := headroom / float64(perSecond)
	pause := h.PausedUntil.Sub(m.rateLimitedAt)
	if pause > quotaPause && m.total >= minSample {
		gap = max(gap, headroom*h.PausedUntil.Sub(m.began).Seconds()/float64(m.total))
	}
	if h.Slowdowns == 1 && m.total < minSample {
		gap = cautiousPace.Seconds()
	}
	gap = max(gap, repeatFactor*m.oldPace.Seconds(), headroom*h.baseDelay().Seconds())
	gap = min(gap, maxPace.Seconds())
	h.Pace = time.Duration(gap * float64(time.Second))
	// The more evidence there is of a limit, the longer it is believed, up to a
	// minute or ten such pauses; and twice as long each time it is met again.
	hold := min(2*float64(m.total)*float64(m.total), max(time.Minute, 10*pause).Seconds()/gap)
	h.PaceHold = int(hold) << min(h.Slowdowns-1, 5)
}

func (h *host) recoverPace() {
	switch {
	case h.Pace == 0:
	case h.PaceHold > 0:
		h.PaceHold--
	default:
		h.Pace = time.Duration(float64(h.Pace) * math.Exp2(-h.Pace.Seconds()/halfLife.Seconds()))
		if h.Pace <= max(h.baseDelay(), time.Millisecond) {
			h.Pace, h.Slowdowns = 0, 0
		}
	}
}
