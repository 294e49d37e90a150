package frontier

import "time"

// Gate paces and pauses the requests to one host by a frontier's rules, for callers that keep their own queues.
// The zero value is a host that has not been asked yet.
type Gate struct {
	frontier Frontier
	host     host
}

// Wait says when the host may next be asked.
func (g *Gate) Wait(now time.Time) Wait { return g.host.wait(now) }

// Begin returns a slot, or nil if the host cannot take a request with these limits now. The next request then has to wait for
// this one's delay.
func (g *Gate) Begin(limits HostLimits, now time.Time) *Slot {
	h := &g.host
	h.limits.Concurrency = limits.Concurrency
	if h.isBlocked(now) {
		return nil
	}
	s := &Slot{host: h}
	h.limits, h.startsUnevenly = limits, true
	g.frontier.begin(s, now)
	return s
}

// Finish is like [Frontier.Finish].
func (g *Gate) Finish(s *Slot, r Report, now time.Time) { g.frontier.Finish(s, r, now) }

// IsBusy reports whether a slot has yet to be finished.
func (g *Gate) IsBusy() bool { return g.host.active > 0 }

// Pace is the gap between requests that rate limits have shown to be necessary, or 0.
func (g *Gate) Pace() time.Duration { return g.host.Pace }

// Unpause forgets the host's pause and its pace, and the delay that the last request asked for.
func (g *Gate) Unpause() {
	g.host.unpause()
	g.host.limits.Delay = 0
}
