package crawl

import "time"

// Host is the scheduling state of one host name and port. The store keeps it, so delays and pauses outlast a restart.
type Host struct {
	Name string
	// Priority is the highest priority among the host's waiting requests. The store computes it.
	Priority int
	// Turn is the round-robin order among hosts of equal priority. The host with the lowest turn has waited longest.
	Turn int64

	LastStart  time.Time     // when the latest request to the host began
	LastServed time.Time     // when the host last served a response; zero if it never has
	CrawlDelay time.Duration // the Crawl-delay in its robots.txt

	PausedUntil  time.Time // no request starts before this time, after a rate limit or an outage
	PauseReason  string
	FailingSince time.Time // when the host was first paused since it last served a request
	Pauses       int       // how often it has been paused since then, which sets the length of the next pause

	Pace      time.Duration // the delay between requests that rate limits have shown to be necessary
	PaceHold  int           // requests that the host must serve before Pace begins to shrink again
	Slowdowns int           // how often Pace has been raised since it last recovered completely
}

// Unpause forgets all that holds the host's requests back: its pause, its pace and its Crawl-delay.
func (h *Host) Unpause() {
	h.PausedUntil, h.PauseReason, h.FailingSince, h.Pauses = time.Time{}, "", time.Time{}, 0
	h.Pace, h.PaceHold, h.Slowdowns, h.CrawlDelay = 0, 0, 0, 0
}

// QueueEntry identifies a pending request, and has what is needed to order it in its host's queue.
type QueueEntry struct {
	ID       int64 // the request's ID
	Priority int   // higher goes first
	Position int64 // among equal priorities, lower goes first
}

// Before reports whether e is ahead of other in the queue.
func (e QueueEntry) Before(other QueueEntry) bool {
	if e.Priority != other.Priority {
		return e.Priority > other.Priority
	}
	return e.Position < other.Position
}

// Arrival reports that requests have joined a host's queue.
type Arrival struct {
	Host  Host
	First QueueEntry // the new request that is furthest ahead
}
