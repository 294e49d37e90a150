package queue

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// SaveSchedule adds a schedule, or replaces the one with the same name. It uses check as [Queue.Schedule] does.
func (q *Queue) SaveSchedule(s job.Schedule, check func(*job.Version) error) (*job.Schedule, error) {
	return changeJobs(q, driver.Write, time.Now(), func(t *queueTx) (_ *job.Schedule, err error) {
		if s.Next, err = s.NextAfter(t.now); err == nil {
			_, err = t.versions.resolve(&s.Spec, check)
		}
		if err != nil {
			return nil, err
		}
		if old := firstDocument[job.Schedule](t.SQL("SELECT doc FROM schedules WHERE name = ?").Text(s.Name)); old != nil {
			s.LastJob, s.LastFired = old.LastJob, old.LastFired
		}
		saveSchedule(t.conn, &s)
		return &s, nil
	})
}

func saveSchedule(c conn, s *job.Schedule) {
	c.SQL("INSERT INTO schedules VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE SET due = ?2, doc = ?3").
		Text(s.Name).Time(s.Next).Text(encode(c, s)).Exec()
}

// Schedules returns all schedules, sorted by name.
func (q *Queue) Schedules() ([]*job.Schedule, error) {
	return read(q, func(r conn, all *[]*job.Schedule) { collect(r.SQL("SELECT doc FROM schedules ORDER BY name"), all) })
}

// DeleteSchedule removes a schedule. The jobs that it has added stay.
func (q *Queue) DeleteSchedule(name string) error {
	return q.change(func(t *queueTx) error {
		if !t.SQL("DELETE FROM schedules WHERE name = ?").Text(name).Changed() {
			return job.InputErrorf("schedule '%s' not found", name)
		}
		return nil
	})
}

func deleteSchedulesOf(c conn, project string) {
	for _, s := range documents[job.Schedule](c.SQL("SELECT doc FROM schedules")) {
		if s.Project == project {
			c.SQL("DELETE FROM schedules WHERE name = ?").Text(s.Name).Exec()
		}
	}
}

// fireSchedules adds a job for each schedule that is due, unless the schedule's last job has yet to
// finish with the same crawl. A schedule's next time is committed together with its job, so it fires once
// however many servers poll. All the times that passed while no server was running make a single job.
func fireSchedules(t *queueTx, due []*job.Schedule) {
	for _, s := range due {
		spec := s.Spec
		if last := t.job(s.LastJob); spec.Crawl != "" && last != nil && !last.State.IsTerminal() {
			s.Skipped++
		} else {
			if spec.Crawl != "" {
				spec.Window = s.Next.Format("2006-01-02T150405Z0700")
			}
			s.LastJob, s.LastFired = t.add(spec, "", s.Name).Seq, t.now
		}
		var err error
		if s.Next, err = s.NextAfter(t.now); err != nil { // this server lacks the time zone; another may have it
			s.Next = t.now.Add(time.Hour)
		}
		saveSchedule(t.conn, s)
	}
}
