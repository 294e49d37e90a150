package frontier

import (
	"math/rand/v2"
	"time"
)

// Signal is what a request showed about its host.
type Signal int

const (
	// NoSignal was learned: the request failed on our side.
	NoSignal Signal = iota
	// Served is an answer of the host itself, an error page too.
	Served
	// RateLimited is a 429, or a 503 with Retry-After.
	RateLimited
	// RobotsUnavailable is a host whose robots.txt answers with a server error.
	RobotsUnavailable
	// NoResponse is no answer, or only a gateway's error, which may be the page's fault.
	NoResponse
	// Unreachable is a failure that cannot be the page's fault.
	Unreachable
)

// Report is how a request's fetch ended.
type Report struct {
	Signal     Signal
	Reason     string
	RetryAfter time.Duration // zero if the host gave none that can be used
	// RateLimitedAt is when this request was first refused, if it was before.
	RateLimitedAt time.Time
	// RobotsOnly says that it was only for robots.txt. The host keeps its turn, or no page of
	// a million hosts would be fetched until they had all been asked for theirs.
	RobotsOnly bool
}

// Verdict is what a report means for its request.
type Verdict struct {
	// Paused says that the host is to blame and now waits. The request spends no attempt.
	Paused bool
	Until  time.Time
	// SingledOut says that the host refuses this request while it serves others.
	SingledOut bool
}

// Finish frees a slot and learns from its report.
func (f *Frontier) Finish(s *Slot, r Report, now time.Time) (v Verdict) {
	h := s.host
	h.active--
	if r.RobotsOnly {
		h.Turn = s.turnBefore
	}
	// A request sent before the latest pause says nothing about the time after it.
	current := s.epoch == h.epoch
	switch r.Signal {
	case Served:
		h.recordServed(current, now)
		f.recordSpeed(h, now)
	case NoResponse:
		h.noResponses++
	case RateLimited:
		// A request that has not been refused before the host last served shows that all are.
		h.limitsAll = h.limitsAll || r.RateLimitedAt.IsZero() || r.RateLimitedAt.After(h.LastServed)
		v = Verdict{Paused: true, SingledOut: !h.limitsAll}
		if v.SingledOut { // the host is well, and the request will run out of refusals
			h.FailingSince, h.Pauses = now, min(h.Pauses, 2)
		}
	case RobotsUnavailable:
		v.Paused = true
	case Unreachable:
		v.Paused = !h.LastServed.IsZero()
	}
	if v.Paused {
		f.pause(h, r, current, now)
		v.Until = h.PausedUntil
		if r.Signal == RateLimited && current {
			h.slowDown(now)
		}
		f.Budget.chargePause(h, now)
	}
	if r.Signal == NoResponse || r.Signal == Unreachable {
		f.Budget.charge(h, now.Sub(s.begun)/time.Duration(h.maxActive()))
	}
	f.markChanged(h, now)
	return v
}

// NeedsProbe reports whether one more silence would put the whole host in doubt.
func (s *Slot) NeedsProbe() bool {
	return !s.host.LastServed.IsZero() && (s.host.noResponses >= 2 || s.host.Pauses > 0)
}

// Delay is the gap that the slot's host is owed between two requests.
func (s *Slot) Delay() time.Duration { return s.host.delay() }

// SetCrawlDelay applies the Crawl-delay of the slot's host.
func (f *Frontier) SetCrawlDelay(s *Slot, delay time.Duration, now time.Time) {
	if s.host.CrawlDelay != delay {
		s.host.CrawlDelay = delay
		f.markChanged(s.host, now)
	}
}

func (h *host) recordServed(current bool, now time.Time) {
	h.LastServed, h.noResponses = now, 0
	h.meter.count()
	if !current {
		h.estimatePace()
		return
	}
	h.Pauses, h.limitsAll, h.FailingSince = 0, false, time.Time{}
	if !h.PausedUntil.After(now) {
		h.PausedUntil, h.PauseReason = time.Time{}, ""
	}
	h.recoverPace()
}

func (f *Frontier) pause(h *host, r Report, current bool, now time.Time) {
	if h.FailingSince.IsZero() {
		h.FailingSince = now
	}
	wait := r.RetryAfter
	if current {
		if wait == 0 {
			wait = Backoff(h.Pauses)
			if left := h.FailingSince.Add(f.Patience).Sub(now); left > 0 { // one last probe as patience ends
				wait = min(wait, left)
			}
		}
		h.Pauses++
		h.epoch++
	}
	if until := now.Add(wait); wait > 0 && until.After(h.PausedUntil) {
		h.PausedUntil, h.PauseReason = until, r.Reason
	}
}

// Backoff is the wait after a failure that follows n others: a second,
// doubling up to a minute, plus up to a quarter.
func Backoff(n int) time.Duration {
	wait := min(time.Second<<min(n, 6), time.Minute)
	return wait + rand.N(wait/4)
}

// exceedsPatience reports whether h must wait for longer than the run will. It is still
// asked in due course if other hosts keep the run going.
func (f *Frontier) exceedsPatience(h *host, now time.Time) bool {
	since := h.FailingSince
	if since.IsZero() {
		since = now
	}
	return h.PausedUntil.After(now) && h.PausedUntil.After(since.Add(f.Patience)) ||
		h.robots && h.CrawlDelay > max(f.Patience, time.Minute)
}
