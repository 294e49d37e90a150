package lease

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// isExpired is the SQL condition that the lease l is gone or has run out. Its term counts from the database
// server's last start at the earliest, since nobody could renew while the server was down.
const isExpired = `(l.run IS NULL OR greatest(l.renewed, pg_postmaster_start_time()) + l.term * interval '1 microsecond' < clock_timestamp())`

// Holders are the workers of a crawl, or the servers of a queue, by id.
type Holders map[int64]holder

type holder struct {
	process
	expired bool
	term    time.Duration
}

// ReadHolders reads the holders that a query's FROM clause gives. There, the table w must have a column run,
// the table l must be w's lease, and the columns realm and pid must say which process each holder is.
func ReadHolders(c sqldb.Conn, from string) Holders {
	all := Holders{}
	c.SQL("SELECT w.run, realm, pid, " + isExpired + ", l.term " + from).Each(func(r *sqldb.Row) {
		id := r.Int64()
		all[id] = holder{process{r.Text(), r.Int()}, r.Bool(), r.Duration()}
	})
	return all
}

// IsAlive reports whether a holder's lease is current, and its process is not known to have ended.
func (all Holders) IsAlive(id int64) bool { return !all[id].expired && !all[id].hasEnded() }

// Expire removes the leases that have run out, other than self's, and returns the ids of their holders.
// With checkProcesses, it does the same for the holders that were processes on this machine and have ended.
func (all Holders) Expire(c sqldb.Conn, self int64, checkProcesses bool) (dead []int64) {
	for id, h := range all {
		switch {
		case id == self:
		case checkProcesses && h.hasEnded():
			Revoke(c, id)
			dead = append(dead, id)
		case h.expired: // the condition is tested again, because a renewal may have come in since it was read
			c.SQL("DELETE FROM leases l WHERE run = ? AND " + isExpired).Int64(id).Exec()
			if c.SQL("SELECT run FROM leases WHERE run = ?").Int64(id).Number() == 0 {
				dead = append(dead, id)
			}
		}
	}
	return dead
}

// WaitOneRenewal gives the holders of expired leases the time to renew them. A process that has no lease calls it before
// it expires others, because it cannot know whether they have only just regained their connection to the database.
func WaitOneRenewal(db *sqldb.DB, holders func(sqldb.Conn) Holders) error {
	if !db.Shared {
		return nil
	}
	wait, err := sqldb.Read(db, func(c sqldb.Conn, wait *time.Duration) {
		for _, h := range holders(c) {
			if h.expired && !h.hasEnded() {
				*wait = max(*wait, h.term/3)
			}
		}
	})
	time.Sleep(wait)
	return err
}
