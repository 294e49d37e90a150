package queue

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// ClaimAlert returns the job of the oldest alert that is due, as it was when it ended, or nil. No server is given that alert
// again before until. So an alert whose server dies is sent late, or twice, but is never lost.
func (q *Queue) ClaimAlert(now, until time.Time) (*job.Job, error) {
	oldest := func(c conn) *job.Job {
		return firstDocument[job.Job](c.SQL("SELECT doc FROM alerts WHERE due <= ? ORDER BY ending LIMIT 1").Time(now))
	}
	if j, err := read(q, func(r conn, j **job.Job) { *j = oldest(r) }); j == nil || err != nil { // the usual case needs no lock
		return nil, err
	}
	return changeJobs(q, driver.Write, now, func(t *queueTx) (*job.Job, error) {
		j := oldest(t.conn)
		if j != nil {
			t.SQL("UPDATE alerts SET due = ? WHERE ending = ?").Time(until).Int64(j.EndNumber).Exec()
		}
		return j, nil
	})
}

// DeleteAlert removes the alert for a job that [Queue.ClaimAlert] has returned.
func (q *Queue) DeleteAlert(j *job.Job) error {
	return q.transact(driver.Write, func(w conn) { w.SQL("DELETE FROM alerts WHERE ending = ?").Int64(j.EndNumber).Exec() })
}
