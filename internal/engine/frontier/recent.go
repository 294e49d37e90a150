package frontier

import "time"

// Recent counts events in the current span of time and in the one before. Each use of one gives the same span.
type Recent struct {
	began             time.Time
	current, previous int
}

// Count notes an event.
func (r *Recent) Count(span time.Duration, now time.Time) {
	if age := now.Sub(r.began); age > 2*span {
		*r = Recent{began: now}
	} else if age > span {
		*r = Recent{began: now, previous: r.current}
	}
	r.current++
}

// Most is the larger of the two counts, or zero if they are old.
func (r *Recent) Most(span time.Duration, now time.Time) int {
	if now.Sub(r.began) > 2*span {
		return 0
	}
	return max(r.current, r.previous)
}
