package crawl

import "time"

// Host is what a crawl remembers of a name and port from run to run.
type Host struct {
	Name string
	// Priority is that of its best waiting request. The store works it out.
	Priority int
	// Turn orders hosts of equal priority: the lowest has waited longest.
	Turn int64

	LastStart  time.Time
	LastServed time.Time // zero if it has never answered
	CrawlDelay time.Duration

	PausedUntil  time.Time
	PauseReason  string
	FailingSince time.Time // the first pause since it last served a request
	Pauses       int       // pauses since then

	Pace      time.Duration // the gap learned from rate limits
	PaceHold  int           // requests to serve before the pace begins to recover
	Slowdowns int           // times the pace was slowed since it last recovered in full
}

// QueueEntry is a waiting request's place in its host's queue.
type QueueEntry struct {
	ID       int64
	Priority int
	Position int64
}

// Before reports whether t is served ahead of u.
func (e QueueEntry) Before(other QueueEntry) bool {
	if e.Priority != other.Priority {
		return e.Priority > other.Priority
	}
	return e.Position < other.Position
}

// Arrival says that requests joined a host's queue, and which is the first of them.
type Arrival struct {
	Host  Host
	First QueueEntry
}
