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

// worker is a run that has not ended, and that no other has taken over from.
type worker struct {
	run        int64
	exclusive  bool // no other run may join it
	crashLimit int
	// workerStatus is as the transaction has changed it, and stored is as it is in the database.
	workerStatus
	stored workerStatus
}

type workerStatus struct {
	state workerState
	// hosts is about how many of the worker's hosts have work. It only steers the balancer.
	hosts, inFlight, done int64
}

// workerState says what a worker is doing. Stores keep the numbers.
type workerState int

const (
	working workerState = iota
	idle                // it would end if its peers did
	closing             // it has given up its hosts, and is completing its feeds
)

var workerStateNames = []string{"working", "idle", "closing"}

// workerTable is a transaction's view of the crawl's workers. Every transaction that changes a crawl reads them all.
type workerTable struct {
	*txContext
	all []*worker // by run
}

func (t *workerTable) prefetch() {
	t.SQL("SELECT run, alone, crash_limit, state, hosts, in_flight, done FROM workers WHERE " + inCrawl("run") + " ORDER BY run").
		Later(func(r *sqldb.Row) {
			w := &worker{
				run: r.Int64(), exclusive: r.Bool(), crashLimit: r.Int(),
				workerStatus: workerStatus{workerState(r.Int()), r.Int64(), r.Int64(), r.Int64()},
			}
			w.stored = w.workerStatus
			t.all = append(t.all, w)
		})
}

// get returns nil for a run that is no longer a worker.
func (t *workerTable) get(run int64) *worker {
	if i, ok := slices.BinarySearchFunc(t.all, run, func(w *worker, run int64) int { return cmp.Compare(w.run, run) }); ok {
		return t.all[i]
	}
	return nil
}

// add makes the transaction's own run a worker.
func (t *workerTable) add(exclusive bool, crashLimit int) {
	t.SQL("INSERT INTO workers (run, alone, crash_limit) VALUES (?, ?, ?)").Int64(t.run).Bool(exclusive).Int(crashLimit).Exec()
	t.all = append(t.all, &worker{run: t.run, exclusive: exclusive, crashLimit: crashLimit})
	if t.shared() {
		t.owner.lease.Grant(t.Conn, t.run)
	}
}

// remove ends a worker's hold on its hosts and feeds. From this commit on, its run can write nothing.
func (t *workerTable) remove(w *worker) {
	t.SQL("DELETE FROM workers WHERE run = ?").Int64(w.run).Exec()
	if t.shared() {
		lease.Revoke(t.Conn, w.run)
	}
	t.all = slices.DeleteFunc(t.all, func(other *worker) bool { return other == w })
}

func (t *workerTable) anyWorking() bool {
	return slices.ContainsFunc(t.all, func(w *worker) bool { return w.state == working })
}

// wakeAll keeps the fleet from ending until each worker has looked again for something to do.
func (t *workerTable) wakeAll() {
	for _, w := range t.all {
		if w.state == idle {
			w.state = working
		}
	}
}

// leastLoaded returns the worker with the fewest hosts, counting those that are on their way to it, or nil if all are closing.
// Among equals it prefers this run, which need not wait for its next commit to hear of a new host.
func (t *workerTable) leastLoaded(incoming map[int64]int64) (least *worker) {
	load := func(w *worker) int64 { return w.hosts + incoming[w.run] }
	for _, w := range t.all {
		if w.state != closing && (least == nil || load(w) < load(least) || load(w) == load(least) && w.run == t.run) {
			least = w
		}
	}
	return least
}

func (t *workerTable) flush() {
	for _, w := range t.all {
		if w.workerStatus != w.stored {
			w.stored = w.workerStatus
			t.SQL("UPDATE workers SET state = ?, hosts = ?, in_flight = ?, done = ? WHERE run = ?").
				Int(int(w.state)).Int64(w.hosts).Int64(w.inFlight).Int64(w.done).Int64(w.run).Exec()
		}
	}
}

func readLeaseHolders(c sqldb.Conn) lease.Holders {
	return lease.ReadHolders(c,
		"FROM workers w CROSS JOIN runs r ON r.id = w.run LEFT JOIN leases l ON l.run = w.run WHERE "+inCrawl("w.run"))
}

// expiredPeers returns the peers whose leases have run out. It is for a process that is a worker itself.
func (t *workerTable) expiredPeers() []*worker {
	if len(t.all) == 1 || !t.owner.lease.MayExpireOthers() {
		return nil
	}
	return mapSlice(readLeaseHolders(t.Conn).Expire(t.Conn, t.run, false), t.get)
}

// dead returns the workers that are known to be dead. It is for a process that is no worker itself.
func (t *workerTable) dead() []*worker {
	switch {
	case t.shared():
		return mapSlice(readLeaseHolders(t.Conn).Expire(t.Conn, t.run, true), t.get)
	case t.owner.db.Locked():
		return nil
	}
	return slices.Clone(t.all)
}

// busyError is the error for something that needs the crawl to itself. Doing says what the workers are doing with it.
func (t *workerTable) busyError(doing string) error {
	var names []string
	t.SQL("SELECT machine, pid FROM runs WHERE id = ANY(?1)").Int64s(mapSlice(t.all, func(w *worker) int64 { return w.run })).
		Each(func(r *sqldb.Row) { names = append(names, crawl.Worker{Machine: r.Text(), PID: r.Int()}.String()) })
	const maxNamed = 3
	if len(names) > maxNamed {
		names = append(names[:maxNamed], fmt.Sprint(len(names)-maxNamed, " more"))
	}
	hint := "stop it or wait for it"
	if t.shared() {
		hint += " (a worker that has died counts until its lease ends)"
	}
	return crawl.Busyf("crawl %q is %s, in %s; %s", t.owner.name, doing, strings.Join(names, ", "), hint)
}
