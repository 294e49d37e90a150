package store

import (
	"sync/atomic"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/sys/background"
)

// Only a shared store has leases, so the SQL here is PostgreSQL's, and goes by its clock.
// A lease is a row of its own, so that a renewal never waits for the crawl's writers.

// lease is a worker's or a server's claim to be alive.
type lease struct {
	length time.Duration
	stop   func()
	// renewed is when this process last reached the database, and steady since when it has done so without a gap.
	renewed, steady atomic.Pointer[time.Time]
}

// A lease runs out a little early, so that the others have taken over by its end.
func (l *lease) term() time.Duration     { return l.length * 4 / 5 }
func (l *lease) interval() time.Duration { return l.length / 5 }

// leaseExpired is true of a worker w whose lease l is gone or has run out. Nobody could renew while the server was down.
const leaseExpired = `(l.run IS NULL OR greatest(l.renewed, pg_postmaster_start_time()) + l.term * interval '1 microsecond' < clock_timestamp())`

func (c conn) grantLease(run int64, l *lease) {
	c.SQL("INSERT INTO leases VALUES (?, clock_timestamp(), ?)").Int64(run).Duration(l.term()).Exec()
}

// startRenewing renews the run's lease until dropLease, however long its loop is held up.
func (c *handle) startRenewing() {
	l, run := &c.lease, c.run
	l.renewed.Store(new(time.Now()))
	l.steady.Store(new(time.Time))
	stopRenewing := background.Every(l.interval(), func() {
		err := c.transact(driver.LeaseWrite, func(w conn) {
			w.SQL("UPDATE leases SET renewed = clock_timestamp() WHERE run = ?").Int64(run).Exec()
		})
		if now := time.Now(); err == nil {
			if l.broken(now) {
				l.steady.Store(&now)
			}
			l.renewed.Store(&now)
		}
	})
	l.stop = func() {
		stopRenewing()
		// If this fails, the lease runs out by itself.
		_ = c.transact(driver.LeaseWrite, func(w conn) { w.SQL("DELETE FROM leases WHERE run = ?").Int64(run).Exec() })
	}
}

func (c *handle) stopRenewing() {
	if c.lease.stop != nil {
		c.lease.stop()
		c.lease.stop = nil
	}
}

func (l *lease) broken(now time.Time) bool { return now.Sub(*l.renewed.Load()) > 5*l.interval()/2 }

// mayExpireOthers reports whether this process may take others for dead. Whatever has cut it
// off from the database may have cut them off too, so they then get a whole term to come back.
func (l *lease) mayExpireOthers() bool {
	now := time.Now()
	return !l.broken(now) && now.Sub(*l.steady.Load()) >= l.term()
}

// expireLeases ends the leases that have run out, but for one's own, and returns whose they were.
// With local, it adds those whose processes were on this machine and are gone.
func (c conn) expireLeases(all map[int64]liveness, own int64, local bool) (dead []int64) {
	for run, p := range all {
		switch {
		case run == own:
		case local && p.gone():
			c.SQL("DELETE FROM leases WHERE run = ?").Int64(run).Exec()
			dead = append(dead, run)
		case p.expired: // unless a renewal has come in meanwhile
			c.SQL("DELETE FROM leases l WHERE run = ? AND " + leaseExpired).Int64(run).Exec()
			if c.SQL("SELECT run FROM leases WHERE run = ?").Int64(run).Number() == 0 {
				dead = append(dead, run)
			}
		}
	}
	return dead
}

// liveness is the evidence of whether a process lives.
type liveness struct {
	process
	expired bool
	term    time.Duration
}

// waitOneRenewal goes before a process that has no lease of its own judges others. It cannot know whether
// the database has only just come back within their reach, so it gives them time for one renewal.
func (c *handle) waitOneRenewal(presences func(conn) map[int64]liveness) error {
	if !c.shared {
		return nil
	}
	wait, err := read(c, func(r conn, wait *time.Duration) {
		for _, p := range presences(r) {
			if p.expired && !p.gone() {
				*wait = max(*wait, p.term/3)
			}
		}
	})
	time.Sleep(wait)
	return err
}

func (c conn) readLiveness(query string) map[int64]liveness {
	all := map[int64]liveness{}
	c.SQL(query).Each(func(r *row) {
		run := r.Int64()
		all[run] = liveness{process{r.Text(), r.Int()}, r.Bool(), r.Duration()}
	})
	return all
}
