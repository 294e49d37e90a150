package engine

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/engine/frontier"
)

// reserve is how many requests a busy run claims beyond its concurrency, so that
// a worker which comes free need not wait for a commit. That matters most in a
// fleet, whose commits take turns. A run that ends few requests has none.
type reserve struct{ ended frontier.RecentCounter }

const (
	reserveSpan = 200 * time.Millisecond
	// The reserve is for this part of a span: two long lingers, and their commits.
	reserveShare = 4
)

func (r *reserve) count(now time.Time) { r.ended.Add(reserveSpan, now) }

// size stays well within the concurrency, since a crash may repeat all that is claimed.
func (r *reserve) size(concurrency int, now time.Time) int {
	return min(r.ended.Max(reserveSpan, now)/reserveShare, concurrency/2)
}
