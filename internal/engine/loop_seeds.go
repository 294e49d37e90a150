package engine

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// headStart lets a run send its first requests before it commits more seeds.
const headStart = 100 * time.Millisecond

// seedIntake shares the store's time between a load of seeds and the crawl. A commit with seeds takes as long as hundreds
// without, so if every commit had some, the crawl would hardly move.
type seedIntake struct {
	batches <-chan *crawl.SeedBatch // nil once it is closed
	// notBefore is when a run that has requests in hand takes the next batch.
	notBefore time.Time
}

// committed leaves the crawl a third of the time that a commit with seeds has just taken.
func (s *seedIntake) committed(began, now time.Time) { s.notBefore = now.Add(now.Sub(began) / 3) }

// seedsWanted returns the channel of seeds if the next transaction can take a batch, and otherwise nil. If it is only too
// early, wait says by how much.
func (l *loop) seedsWanted() (_ <-chan *crawl.SeedBatch, wait time.Duration) {
	if l.seeds.batches == nil || l.stopping || l.next.batch.Seeds != nil {
		return nil, 0
	}
	if wait = time.Until(l.seeds.notBefore); wait > 0 && l.attempts.held > 0 {
		return nil, wait
	}
	return l.seeds.batches, 0
}

// pollSeeds takes a batch if one is wanted and ready. A busy loop needs that, since it may never get to wait for one.
func (l *loop) pollSeeds() {
	batches, _ := l.seedsWanted()
	select {
	case batch := <-batches:
		l.takeSeeds(batch)
	default:
	}
}

// takeSeeds puts a batch in the next transaction. Nil means that the channel is closed.
func (l *loop) takeSeeds(batch *crawl.SeedBatch) {
	if batch == nil {
		l.seeds.batches = nil
		return
	}
	l.next.batch.Seeds = batch
	l.next.within(0)
}

// mayLeadToSeed reports whether r has been redirected to a URL that a seed still to come may have. R would then be an alias
// of that seed, and its page must be handled with the seed's label and data.
func mayLeadToSeed(r *crawl.Request) bool {
	return r.Hop != nil && !r.CustomKey && !r.Hop.Duplicate && r.Hop.Key != r.Key
}
