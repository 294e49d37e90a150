package store

import (
	"fmt"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/lease"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// takeOver removes workers that are dead, and frees the requests that they had claimed.
// Those keep their positions in the queue. It returns how many of them are pending again.
func takeOver(t *tx, dead []*worker) (freed int64) {
	for _, w := range dead { // all of them first, so that no freed request's host is assigned to another of the dead
		t.workers.remove(w)
	}
	for _, w := range dead {
		freed += freeClaims(t, w)
	}
	return freed
}

// freeClaims counts a crash against each request that a dead worker held. If the worker was handling a request
// alone, that also counts as a kill, and a request with too many kills fails instead of being freed.
func freeClaims(t *tx, w *worker) (freed int64) {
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
	requests := readRequests(t.Conn, mapSlice(claims, func(c claim) int64 { return c.ID }))
	for _, c := range claims {
		r := requests[c.ID]
		if r == nil { // the transaction has failed
			return 0
		}
		t.counts.addRequest(r, r.State, -1)
		r.State = crawl.Pending
		if w.crashLimit > 0 && c.kills >= w.crashLimit {
			r.State, r.Category, r.Status = crawl.Failed, crawl.Crash, 0
			r.Reason = crawl.NewReason(fmt.Sprintf("the process died %d times while it handled this page alone", c.kills))
		} else {
			freed++
		}
		t.counts.addRequest(r, r.State, 1)
		t.requests.update(r, c.QueueEntry, c.handled)
	}
	return freed
}

// changeAlone runs body on a crawl that has no worker. It takes over from dead workers first, and fails if a live one is left.
func (c *handle) changeAlone(now time.Time, body func(*tx) error) error {
	if err := lease.WaitOneRenewal(c.db, readLeaseHolders); err != nil {
		return err
	}
	return c.tryChange(driver.BackgroundWrite, now, nil, func(t *tx) error {
		takeOver(t, t.workers.dead())
		if len(t.workers.all) > 0 {
			return t.workers.busyError("running")
		}
		t.flush()
		return body(t)
	})
}
