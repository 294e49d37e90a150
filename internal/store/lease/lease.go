// Package lease tells the live workers of a crawl, and the live servers of a job queue, from the dead ones.
//
// Each holder renews a row of its own, so a renewal never waits for the crawl's writers. Only a shared store has
// leases, so the SQL here is PostgreSQL's, and expiry goes by the database server's clock.
package lease

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/sys/background"
)

// Default is the length of a lease for which none was set.
const Default = 15 * time.Second

// Check refuses a length that leaves no time for renewals.
func Check(length time.Duration) error {
	if length < time.Second {
		return errors.New("a lease is at least 1s")
	}
	return nil
}

// Lease is this process's claim to be alive.
type Lease struct {
	db      *sqldb.DB
	length  time.Duration
	release func() // nil unless it is being renewed
	// Renewed is when this process last reached the database.
	// SteadySince is when it last came back from an outage, or the zero time.
	Renewed, SteadySince atomic.Pointer[time.Time]
}

// New returns a lease that has yet to be granted. A length of zero means the default.
func New(db *sqldb.DB, length time.Duration) *Lease {
	return &Lease{db: db, length: cmp.Or(length, Default)}
}

// term is a little shorter than the length, so that the others have taken over by the time that the user asked for.
func (l *Lease) term() time.Duration     { return l.length * 4 / 5 }
func (l *Lease) interval() time.Duration { return l.length / 5 }

// Grant stores the lease under the id of its holder, which is a run or a server.
func (l *Lease) Grant(c sqldb.Conn, holder int64) {
	c.SQL("INSERT INTO leases VALUES (?, clock_timestamp(), ?)").Int64(holder).Duration(l.term()).Exec()
}

// Revoke removes any holder's lease.
func Revoke(c sqldb.Conn, holder int64) {
	c.SQL("DELETE FROM leases WHERE run = ?").Int64(holder).Exec()
}

// StartRenewing renews the lease until Release. It has a goroutine of its own, so a busy process does not pass for a dead one.
func (l *Lease) StartRenewing(holder int64) {
	l.Renewed.Store(new(time.Now()))
	l.SteadySince.Store(new(time.Time))
	stopRenewing := background.Every(l.interval(), func() {
		err := l.db.Do(driver.LeaseWrite, func(c sqldb.Conn) {
			c.SQL("UPDATE leases SET renewed = clock_timestamp() WHERE run = ?").Int64(holder).Exec()
		})
		if now := time.Now(); err == nil {
			if l.missedRenewals(now) {
				l.SteadySince.Store(&now)
			}
			l.Renewed.Store(&now)
		}
	})
	l.release = func() {
		stopRenewing()
		_ = l.db.Do(driver.LeaseWrite, func(c sqldb.Conn) { Revoke(c, holder) }) // if this fails, the lease expires by itself
	}
}

// Release gives the lease up, if it is being renewed.
func (l *Lease) Release() {
	if l.release != nil {
		l.release()
		l.release = nil
	}
}

func (l *Lease) missedRenewals(now time.Time) bool {
	return now.Sub(*l.Renewed.Load()) > 5*l.interval()/2
}

// MayExpireOthers reports whether this process may take others for dead. An outage that cut it off from the
// database may have cut them off too, so after one they get a whole term in which to come back.
func (l *Lease) MayExpireOthers() bool {
	now := time.Now()
	return !l.missedRenewals(now) && now.Sub(*l.SteadySince.Load()) >= l.term()
}
