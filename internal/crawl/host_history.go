package crawl

import "time"

// HostHistory is what a host has served in the current window.
type HostHistory struct {
	// ServedURLs are a few of its pages that a GET has fetched. There may be none even if Done is not zero.
	ServedURLs []string
	// UntriedURLs are a few of its pending GETs from well behind the head of the queue.
	UntriedURLs []string
	// Done and Left count its requests that are done, and those that are pending or in flight.
	Done, Left int64
}

// Unpause forgets all that holds the host's requests back: its pause, its pace and its Crawl-delay.
func (h *Host) Unpause() {
	h.PausedUntil, h.PauseReason, h.FailingSince, h.Pauses = time.Time{}, "", time.Time{}, 0
	h.Pace, h.PaceHold, h.Slowdowns, h.CrawlDelay = 0, 0, 0, 0
}
