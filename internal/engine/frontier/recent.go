package frontier

import "time"

// Recent counts the events in the current span of time and in the previous span. All calls on one Recent must pass the same
// span.
type Recent struct {
	began             time.Time
	current, previous int
}

// Count records an event.
func (r *Recent) Count(span time.Duration, now time.Time) {
	if age := now.Sub(r.began); age > 2*span {
		*r = Recent{began: now}
	} else if age > span {
		*r = Recent{began: now, previous: r.current}
	}
	r.current++
}

// Most returns the larger of the two counts, or zero if the current span began more than two spans ago.
func (r *Recent) Most(span time.Duration, now time.Time) int {
	if now.Sub(r.began) > 2*span {
		return 0
	}
	return max(r.current, r.previous)
}
