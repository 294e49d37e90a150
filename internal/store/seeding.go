package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// A load of seeds reserves loadSpan positions in the queue, of which each list has listSpan, one for each row.
const listSpan, loadSpan = 1 << 32, 1 << 44

// The names under which a window's [seeding] is kept among its counts.
const (
	countSeedingShift    = "seeding:shift"
	countSeedingFirst    = "seeding:first"
	countSeedingNext     = "seeding:next"
	countSeedingPriority = "seeding:priority"
)

// seeding is the state of a window's load of seeds.
//
// The crawl goes on during a load, but the queue must end up as if the load had come first. So the load begins by reserving
// positions for all its seeds, and the links that are found meanwhile queue behind those.
type seeding struct {
	// shift is how many positions the window's loads have reserved. It is added to an id to make a position.
	shift int64
	// first is the position of the first row of the first list, or 0 if no load is under way.
	first int64
	// next has the first position that is not loaded yet, and the highest priority that is still to come.
	next crawl.QueueEntry
}

func (s *seeding) underWay() bool { return s.first != 0 }

func (s *seeding) position(list int, row int64) int64 { return s.first + int64(list)*listSpan + row }

// limit returns next, or nil if no load is under way.
func (s *seeding) limit() *crawl.QueueEntry {
	if !s.underWay() {
		return nil
	}
	return new(s.next)
}

// nextPosition returns the position at the back of the queue.
func (c *txContext) nextPosition() int64 { return c.nextID() + c.seeding.shift }

// selectSeeding must be followed by the id of a window.
const selectSeeding = "SELECT name, n FROM counts WHERE name BETWEEN 'seeding:a' AND 'seeding:z' AND win = "

func (s *seeding) scan(r *sqldb.Row) {
	switch name, n := r.Text(), r.Int64(); name {
	case countSeedingShift:
		s.shift = n
	case countSeedingFirst:
		s.first = n
	case countSeedingNext:
		s.next.Position = n
	case countSeedingPriority:
		s.next.Priority = int(n)
	}
}

func (t *tx) saveSeeding() {
	s := t.seeding
	t.counts.set(countSeedingShift, s.shift)
	t.counts.set(countSeedingFirst, s.first)
	t.counts.set(countSeedingNext, s.next.Position)
	t.counts.set(countSeedingPriority, int64(s.next.Priority))
}

// expectSeeds records which seeds the load that is under way has yet to add. Nil ends the load.
func (t *tx) expectSeeds(rest *crawl.SeedsToCome) {
	if s := &t.seeding; rest != nil {
		s.next = crawl.QueueEntry{Priority: rest.Priority, Position: s.position(rest.List, rest.Row)}
	} else {
		*s = seeding{shift: s.shift}
		t.sweeps++ // every worker has to look again at the requests that have waited for the load
		t.workers.wakeAll()
	}
	t.saveSeeding()
}

// ExpectSeeds begins or resumes a load of seeds. Until a batch ends the load, the window is not finished, and
// [crawl.CommitResult.SeedLimit] is set. Nil means that this run has no seeds to load.
func (c *runner) ExpectSeeds(rest *crawl.SeedsToCome) error {
	return c.write(func(t *tx) {
		switch s, hasPeers := &t.seeding, len(t.workers.all) > 1; {
		case s.underWay() && (rest != nil || !hasPeers):
			t.expectSeeds(rest)
		case rest == nil:
		case hasPeers && s.shift > 0:
			// The fleet has loaded its seeds. This worker's copy of the file probably differs only in its time of last change,
			// so the fleet does not wait while it is read.
		default:
			s.first = t.nextPosition()
			s.shift += loadSpan
			t.expectSeeds(rest)
		}
	})
}
