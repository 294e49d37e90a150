package engine

import "time"

// reserve is how many requests a busy run claims beyond its concurrency, so that
// a worker which comes free need not wait for a commit. That matters most in a
// fleet, whose commits take turns. A run that ends few requests has none.
type reserve struct {
	span        time.Time
	now, before int // requests ended in this span and in the one before
}

const (
	reserveSpan = 200 * time.Millisecond
	// The reserve is for this part of a span: two long lingers, and their commits.
	reserveShare = 4
)

func (r *reserve) count(now time.Time) {
	r.advance(now)
	r.now++
}

func (r *reserve) advance(now time.Time) {
	if age := now.Sub(r.span); age > 2*reserveSpan {
		*r = reserve{span: now}
	} else if age > reserveSpan {
		*r = reserve{span: now, before: r.now}
	}
}

// size stays well within the concurrency, since a crash may repeat all that is claimed.
func (r *reserve) size(concurrency int, now time.Time) int {
	r.advance(now)
	return min(max(r.now, r.before)/reserveShare, concurrency/2)
}
