package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/lease"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// worker is a run that has neither ended nor been taken over from.
type worker struct {
	run        int64
	exclusive  bool // no other may join it
	crashLimit int
	workerStatus
	stored workerStatus
}

// workerStatus is the part of a worker that changes.
type workerStatus struct {
	state workerState
	// hosts is about how many of its hosts have work. It only steers the balance.
	hosts, inFlight, done int64
}

// workerState says what a worker is doing. Stores keep the numbers.
type workerState int

const (
	working workerState = iota
	idle                // it would end if the others did
	closing             // it has given up its hosts, and is completing its feeds
)

var workerStates = []string{"working", "idle", "closing"}

func (t *tx) readWorkers() {
	t.SQL("SELECT run, alone, crash_limit, state, hosts, in_flight, done FROM workers WHERE " + inCrawl("run") + " ORDER BY run").
		Later(func(r *sqldb.Row) {
			w := &worker{
				run: r.Int64(), exclusive: r.Bool(), crashLimit: r.Int(),
				workerStatus: workerStatus{workerState(r.Int()), r.Int64(), r.Int64(), r.Int64()},
			}
			w.stored = w.workerStatus
			t.workers = append(t.workers, w)
		})
}

// worker returns nil for a run that is over.
func (t *tx) worker(run int64) *worker {
	if i, ok := slices.BinarySearchFunc(t.workers, run, func(w *worker, run int64) int { return cmp.Compare(w.run, run) }); ok {
		return t.workers[i]
	}
	return nil
}

func (t *tx) anyWorking() bool {
	return slices.ContainsFunc(t.workers, func(w *worker) bool { return w.state == working })
}

// wakeAll keeps the fleet from ending until each worker has looked again for something to do.
func (t *tx) wakeAll() {
	for _, w := range t.workers {
		if w.state == idle {
			w.state = working
		}
	}
}

func (t *tx) saveWorkers() {
	for _, w := range t.workers {
		if w.workerStatus != w.stored {
			w.stored = w.workerStatus
			t.SQL("UPDATE workers SET state = ?, hosts = ?, in_flight = ?, done = ? WHERE run = ?").
				Int(int(w.state)).Int64(w.hosts).Int64(w.inFlight).Int64(w.done).Int64(w.run).Exec()
		}
	}
}

// dismiss ends a worker's hold on its hosts and feeds. From this commit on, it can write nothing.
func (t *tx) dismiss(w *worker) {
	t.SQL("DELETE FROM workers WHERE run = ?").Int64(w.run).Exec()
	if t.owner.db.Shared {
		lease.Revoke(t.Conn, w.run)
	}
	t.workers = slices.DeleteFunc(t.workers, func(other *worker) bool { return other == w })
}

// takeOver dismisses workers that are dead, and frees their requests, which keep
// their places. It returns how many of those are pending again.
func (t *tx) takeOver(dead []*worker) (freed int64) {
	for _, w := range dead {
		t.dismiss(w)
	}
	for _, w := range dead {
		freed += t.reclaim(w)
	}
	return freed
}

func (t *tx) reclaim(w *worker) (freed int64) {
	if w.crashLimit > 0 {
		t.SQL(`UPDATE requests INDEXED BY requests_held
			SET crashes = crashes + 1, kills = kills + CASE WHEN marked_by = run THEN 1 ELSE 0 END
			WHERE state = :in_flight AND run = ?1`).Int64(w.run).Exec()
	}
	type claim struct {
		crawl.QueueEntry
		handled bool
		kills   int
	}
	var claims []claim
	t.SQL(`SELECT id, rank, place, handled, kills
		FROM requests INDEXED BY requests_held WHERE state = :in_flight AND run = ?1`).Int64(w.run).
		Each(func(r *sqldb.Row) { claims = append(claims, claim{scanQueueEntry(r), r.Bool(), r.Int()}) })
	requests := t.requests(mapSlice(claims, func(c claim) int64 { return c.ID }))
	for _, c := range claims {
		r := requests[c.ID]
		if r == nil {
			return 0
		}
		t.tally(r, r.State, -1)
		r.State = crawl.Pending
		if w.crashLimit > 0 && c.kills >= w.crashLimit {
			r.State, r.Category, r.Status = crawl.Failed, crawl.Crash, 0
			r.Reason = crawl.Because(fmt.Sprintf("the process died %d times while it handled this page alone", c.kills))
		} else {
			freed++
		}
		t.tally(r, r.State, 1)
		t.update(r, c.QueueEntry, c.handled)
	}
	return freed
}

func readLeaseHolders(c sqldb.Conn) lease.Holders {
	return lease.ReadHolders(c,
		"FROM workers w CROSS JOIN runs r ON r.id = w.run LEFT JOIN leases l ON l.run = w.run WHERE "+inCrawl("w.run"))
}

// lapsedOthers returns the dead among this run's fellows.
func (t *tx) lapsedOthers() []*worker {
	if len(t.workers) == 1 || !t.owner.lease.MayExpireOthers() {
		return nil
	}
	return mapSlice(readLeaseHolders(t.Conn).Expire(t.Conn, t.run, false), t.worker)
}

// deadByNow returns the workers that a process which is not one of them can tell are dead.
func (t *tx) deadByNow() []*worker {
	switch {
	case t.owner.db.Shared:
		return mapSlice(readLeaseHolders(t.Conn).Expire(t.Conn, t.run, true), t.worker)
	case t.owner.db.Locked():
		return nil
	}
	return slices.Clone(t.workers)
}

// alone takes over from the dead, and refuses if a worker is left.
func (t *tx) alone() error {
	t.takeOver(t.deadByNow())
	if len(t.workers) > 0 {
		return t.busy("running")
	}
	return nil
}

// busy is the refusal of something that needs the crawl to itself.
func (t *tx) busy(doing string) error {
	var names []string
	t.SQL("SELECT machine, pid FROM runs WHERE id = ANY(?1)").Int64s(mapSlice(t.workers, func(w *worker) int64 { return w.run })).
		Each(func(r *sqldb.Row) { names = append(names, crawl.Worker{Machine: r.Text(), PID: r.Int()}.String()) })
	const most = 3
	if len(names) > most {
		names = append(names[:most], fmt.Sprint(len(names)-most, " more"))
	}
	hint := "stop it or wait for it"
	if t.owner.db.Shared {
		hint += " (a worker that has died counts until its lease ends)"
	}
	return crawl.Busyf("crawl %q is %s, in %s; %s", t.owner.name, doing, strings.Join(names, ", "), hint)
}
