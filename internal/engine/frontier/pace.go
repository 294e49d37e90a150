package frontier

import (
	"math"
	"time"
)

// After a rate limit, requests are sent a little more slowly than the host was seen to accept them. The pace, which is the
// gap between requests, is held for a while and then shrinks back.
const (
	headroom      = 1.25            // the new gap, as a multiple of the gap at which the limit was hit
	firstHeadroom = 1.04            // that multiple after a first limit, when the measured rate may well be the limit itself
	repeatFactor  = 1.5             // how much a gap that was still too short grows
	halfLife      = 4 * time.Second // the half-life of the gap during recovery
	maxPace       = 30 * time.Second
	// A first rate limit after fewer than minSample responses may be chance, so the pace is only set to cautiousPace.
	minSample    = 4
	cautiousPace = 250 * time.Millisecond
	// A pause longer than quotaPause suggests a quota over a long period, rather than a limit per second.
	quotaPause = 5 * time.Second
)

// rateMeter measures the rate at which a host served requests before a rate limit. A new measurement starts after each rate
// limit, and after an idle period.
type rateMeter struct {
	// When the measurement, its latest second and its latest request began.
	began, secondBegan, lastStart time.Time
	// Responses in the whole measurement, in its latest second and in the second before.
	total, thisSecond, lastSecond int

	// A rate limit sets these, and the next request clears them.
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
	if h.meter.total == 0 && h.Pace > 0 { // nothing was served since the last limit, so the pace is untested
		return
	}
	h.Slowdowns++
	h.meter.rateLimitedAt, h.meter.oldPace = now, h.Pace
	h.estimatePace()
}

// estimatePace sets the pace from the meter after a rate limit. It runs again for each response that was still in flight at
// the time, since those raise the measured rate.
func (h *host) estimatePace() {
	m := &h.meter
	if m.rateLimitedAt.IsZero() {
		return
	}
	perSecond := max(m.thisSecond, m.lastSecond, 1)
	gap, growth := headroom/float64(perSecond), repeatFactor
	switch {
	case h.startsUnevenly: // a close pace would meet the limit again
	case h.Slowdowns == 1:
		gap = firstHeadroom / float64(perSecond)
	case h.Slowdowns == 2: // the first pace was a close one
		growth = headroom
	}
	pause := h.PausedUntil.Sub(m.rateLimitedAt)
	if pause > quotaPause && m.total >= minSample {
		gap = max(gap, headroom*h.PausedUntil.Sub(m.began).Seconds()/float64(m.total))
	}
	if h.Slowdowns == 1 && m.total < minSample {
		gap = cautiousPace.Seconds()
	}
	gap = max(gap, growth*m.oldPace.Seconds(), headroom*h.baseDelay().Seconds())
	gap = min(gap, maxPace.Seconds())
	h.Pace = time.Duration(gap * float64(time.Second))
	// The more responses the estimate rests on, the longer the pace is held, up to a minute or ten times the pause,
	// whichever is longer. The hold doubles each time the limit is hit again.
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
