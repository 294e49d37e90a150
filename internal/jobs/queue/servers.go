package queue

import (
	"os"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/lease"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// Join makes this process one of the queue's servers. The jobs of dead servers become pending again, and start first.
func (q *Queue) Join(node string, slots int) error {
	q.lease.Release()
	if err := lease.WaitOneRenewal(q.db, readServers); err != nil {
		return err
	}
	id, err := changeJobs(q, driver.Write, time.Now(), func(t *queueTx) (int64, error) {
		dead := t.SQL("SELECT run FROM servers").Numbers() // an unshared queue has one server, so any earlier one is dead
		if q.db.Shared {
			dead = readServers(t.Conn).Expire(t.Conn, 0, true)
		}
		removeServers(t, dead, t.running())
		var projects []string // an older release may have put their versions in another order
		t.SQL("SELECT DISTINCT project FROM versions").Each(func(r *sqldb.Row) { projects = append(projects, r.Text()) })
		for _, project := range projects {
			markLatest(t.conn, project)
		}
		t.lastServer++
		t.SQL("INSERT INTO servers VALUES (?, ?, ?, ?, ?, 1)").
			Int64(t.lastServer).Text(node).Int(slots).Text(lease.PIDNamespace()).Int(os.Getpid()).Exec()
		if q.db.Shared {
			q.lease.Grant(t.Conn, t.lastServer)
		}
		return t.lastServer, nil
	})
	q.publishedServerID.Store(id)
	q.serverID = id
	if err == nil && q.db.Shared {
		q.lease.StartRenewing(id)
	}
	return err
}

// Leave removes this server from the queue. The server must have no job running.
func (q *Queue) Leave() error {
	return q.change(func(t *queueTx) error {
		removeServers(t, []int64{q.serverID}, t.running())
		return nil
	})
}

// ServerID returns the id that this server's jobs have in their Server field.
func (q *Queue) ServerID() int64 { return q.publishedServerID.Load() }

func readServers(c sqldb.Conn) lease.Holders {
	return lease.ReadHolders(c, "FROM servers w LEFT JOIN leases l ON l.run = w.run")
}

// removeServers deletes servers from the queue, and treats each job that was running on them as crashed.
func removeServers(t *queueTx, servers []int64, running []*job.Job) {
	for _, id := range servers {
		t.SQL("DELETE FROM servers WHERE run = ?").Int64(id).Exec()
	}
	for _, j := range running {
		if slices.Contains(servers, j.Server) && j.State == job.Running {
			t.recordExit(j, job.Update{State: job.Pending, Crashed: true, Ran: true, Reason: "its server died", Counts: j.Counts})
		}
	}
}
