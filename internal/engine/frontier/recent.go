package frontier

import "time"

// RecentCounter counts the events in the current span of time and in the previous span. All calls on one counter must pass
// the same span.
type RecentCounter struct {
	began             time.Time
	current, previous int
}

// Add records an event.
func (r *RecentCounter) Add(span time.Duration, now time.Time) {
	if age := now.Sub(r.began); age > 2*span {
		*r = RecentCounter{began: now}
	} else if age > span {
		*r = RecentCounter{began: now, previous: r.current}
	}
	r.current++
}

// Max returns the larger of the two counts, or zero if the current span began more than two spans ago.
func (r *RecentCounter) Max(span time.Duration, now time.Time) int {
	if now.Sub(r.began) > 2*span {
		return 0
	}
	return max(r.current, r.previous)
}
