package frontier

import (
	"math/rand/v2"
	"time"
)

// Signal is what a request showed about its host.
type Signal int

const (
	// NoSignal means that the request showed nothing about the host, for example because it failed on our side.
	NoSignal Signal = iota
	// Served is any response from the host itself, including an error page.
	Served
	// RateLimited is a 429, or a 503 with Retry-After.
	RateLimited
	// RobotsUnavailable is a server error in response to robots.txt.
	RobotsUnavailable
	// NoResponse is a missing response or a server error. The page may be to blame rather than the host.
	NoResponse
	// Unreachable is a failure that the page cannot have caused, such as a refused connection.
	Unreachable
	// Down is a server error that has been found to be the whole host's, as during maintenance.
	Down
)

// Report is how a request's fetch ended.
type Report struct {
	Signal     Signal
	Reason     string
	RetryAfter time.Duration // zero if the host sent no usable Retry-After
	// RateLimitedAt is when an earlier attempt at this request was first rate-limited, or zero.
	RateLimitedAt time.Time
	// RobotsOnly means that the slot was used only to fetch robots.txt. The host then keeps its turn. Otherwise a crawl of
	// a million hosts would fetch every robots.txt before its first page.
	RobotsOnly bool
}

// Verdict is what a report means for its request.
type Verdict struct {
	// Paused means that the host is to blame and is paused until Until. The request does not use up an attempt.
	Paused bool
	Until  time.Time
	// SingledOut means that the host rate-limits this request while it serves others.
	SingledOut bool
}

// Finish releases a slot that has begun, and updates the host's pause and pace from the report.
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
		// The limit is specific to this request only if the host has served another since it first limited this one. Any
		// other rate limit is taken to apply to the whole host.
		h.limitsAll = h.limitsAll || r.RateLimitedAt.IsZero() || r.RateLimitedAt.After(h.LastServed)
		v = Verdict{Paused: true, SingledOut: !h.limitsAll}
		if v.SingledOut { // the host is healthy, and the engine fails a request that is singled out too often
			h.FailingSince, h.Pauses = now, min(h.Pauses, 2)
		}
	case RobotsUnavailable, Down:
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

// NeedsProbe reports whether the host should be probed if this request gets no response, to tell a bad page from an outage.
// That is so for a host that has served before, but has since been paused or left two requests in a row without a response.
func (s *Slot) NeedsProbe() bool {
	return !s.host.LastServed.IsZero() && (s.host.noResponses >= 2 || s.host.Pauses > 0)
}

// Delay returns the minimum time between the starts of two requests to the slot's host.
func (s *Slot) Delay() time.Duration { return s.host.delay() }

// BaseDelay is Delay without any slowdown after a rate limit.
func (s *Slot) BaseDelay() time.Duration { return s.host.baseDelay() }

// SetCrawlDelay applies the Crawl-delay of the slot's host.
func (f *Frontier) SetCrawlDelay(s *Slot, delay time.Duration, now time.Time) {
	if s.host.CrawlDelay != delay {
		s.host.CrawlDelay = delay
		f.markChanged(s.host, now)
	}
}

// Unpause forgets the pause, the pace and the Crawl-delay of hosts for which the store has already done so.
func (f *Frontier) Unpause(names []string, now time.Time) {
	for _, name := range names {
		if h := f.hosts[name]; h != nil {
			h.unpause()
			f.reschedule(h, now)
		}
	}
}

func (h *host) unpause() {
	h.Unpause()
	h.limitsAll, h.noResponses, h.meter = false, 0, rateMeter{}
}

// recordServed notes a response. Only a current response, to a request sent since the latest pause, shows that the host has
// recovered.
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
			if left := h.FailingSince.Add(f.Patience).Sub(now); left > 0 { // try once more just as patience ends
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

// Backoff returns the wait after a failure that follows n earlier failures. It starts at a second and doubles up to a
// minute, plus up to 25% of jitter.
func Backoff(n int) time.Duration {
	wait := min(time.Second<<min(n, 6), time.Minute)
	return wait + rand.N(wait/4)
}

// exceedsPatience reports whether h must wait for longer than the run is willing to. Its requests are still sent in due
// course if other hosts keep the run going.
func (f *Frontier) exceedsPatience(h *host, now time.Time) bool {
	since := h.FailingSince
	if since.IsZero() {
		since = now
	}
	return h.PausedUntil.After(now) && h.PausedUntil.After(since.Add(f.Patience)) ||
		h.robots && h.CrawlDelay > max(f.Patience, time.Minute)
}
