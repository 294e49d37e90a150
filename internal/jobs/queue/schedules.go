package queue

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// Schedules are the cron schedules that add jobs to a queue. [Queue.Poll] fires those that are due.
type Schedules struct{ queue *Queue }

// Save adds a schedule, or replaces the one with the same name. It returns the schedule that it replaced, or nil.
func (ss Schedules) Save(s *job.Schedule) (replaced *job.Schedule, _ error) {
	return changeJobs(ss.queue, driver.Write, time.Now(), func(t *queueTx) (*job.Schedule, error) {
		old := readSchedule(t.conn, s.Name)
		return old, ss.put(t, s, old)
	})
}

// Add adds a schedule, and never replaces one. If the name is taken by a schedule that adds the same jobs, s becomes that
// schedule. If it is taken by any other, Add fails or, with numbered, adds a number to the name, as in nightly-2.
func (ss Schedules) Add(s *job.Schedule, numbered bool) error {
	name := s.Name
	return ss.queue.change(func(t *queueTx) error {
		for n := 1; ; n++ {
			if s.Name = name; n > 1 {
				s.Name = fmt.Sprint(name, "-", n)
			}
			switch other := readSchedule(t.conn, s.Name); {
			case other == nil:
				return ss.put(t, s, nil)
			case other.AddsSameJobs(s):
				*s = *other
				return nil
			case !numbered:
				return nameTaken(name)
			}
		}
	})
}

func nameTaken(name string) error {
	return job.FieldErrorf(job.NameField, "there is already a schedule named %s; choose another name, or edit that one", name)
}

// Edit replaces the named schedule with s, which may have another name. A paused schedule stays paused.
func (ss Schedules) Edit(name string, s *job.Schedule) error {
	return ss.queue.change(func(t *queueTx) error {
		old, other := readSchedule(t.conn, name), readSchedule(t.conn, s.Name)
		switch {
		case old == nil && other != nil && other.AddsSameJobs(s): // this has been done already
			*s = *other
			return nil
		case old == nil:
			return scheduleNotFound(name)
		case other != nil && name != s.Name:
			return nameTaken(s.Name)
		}
		s.Paused = old.Paused
		err := ss.put(t, s, old)
		if err == nil && name != s.Name {
			t.SQL(deleteSchedule).Text(name).Exec()
		}
		return err
	})
}

// put checks and stores a schedule that takes the place of old, which may be nil.
func (ss Schedules) put(t *queueTx, s, old *job.Schedule) error {
	err := cmp.Or(s.Check(t.now), s.Spec.Check())
	if err == nil {
		_, err = t.versions.resolve(&s.Spec, ss.queue.options.Check)
	}
	if err != nil {
		return err
	}
	if old != nil {
		s.LastJob, s.LastFired = old.LastJob, old.LastFired
	}
	advanceSchedule(t, s)
	return nil
}

// Pause pauses or resumes a schedule, and returns it. The times that pass while it is paused make no job.
func (ss Schedules) Pause(name string, paused bool) (*job.Schedule, error) {
	return changeJobs(ss.queue, driver.Write, time.Now(), func(t *queueTx) (*job.Schedule, error) {
		s := readSchedule(t.conn, name)
		if s == nil {
			return nil, scheduleNotFound(name)
		}
		if s.Paused != paused {
			s.Paused = paused
			advanceSchedule(t, s)
		}
		return s, nil
	})
}

// Run adds a schedule's job now, with an id, unless its project has a job with that id. The schedule's times stay.
func (ss Schedules) Run(name, id string) (*job.Job, error) {
	return changeJobs(ss.queue, driver.Write, time.Now(), func(t *queueTx) (*job.Job, error) {
		s := readSchedule(t.conn, name)
		if s == nil {
			return nil, scheduleNotFound(name)
		}
		if j := cmp.Or(t.jobsWithID(id, s.Project)...); j != nil {
			return j, nil
		}
		if last := t.job(s.LastJob); mustSkip(s, last) {
			return nil, job.InputErrorf("the last job of %s is still %s on its crawl; wait for that job, or cancel it",
				name, last.State)
		}
		j := t.add(s.SpecAt(s.In(t.now)), id, s.Name)
		s.LastJob, s.LastFired = j.Seq, t.now
		saveSchedule(t.conn, s)
		return j, nil
	})
}

func scheduleNotFound(name string) error { return job.InputErrorf("schedule '%s' not found", name) }

func readSchedule(c conn, name string) *job.Schedule {
	return firstDocument[job.Schedule](c.SQL("SELECT doc FROM schedules WHERE name = ?").Text(name))
}

// advanceSchedule saves a schedule with the next time at which it is due.
func advanceSchedule(t *queueTx, s *job.Schedule) {
	var err error
	if s.Next, err = s.NextAfter(t.now); s.Paused {
		s.Next = time.Time{}
	} else if err != nil { // this server lacks the time zone; another may have it
		s.Next = t.now.Add(time.Hour)
	}
	saveSchedule(t.conn, s)
}

func saveSchedule(c conn, s *job.Schedule) {
	never := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	c.SQL("INSERT INTO schedules VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE SET due = ?2, doc = ?3").
		Text(s.Name).Time(cmp.Or(s.Next, never)).Text(encode(c, s)).Exec()
}

// Named returns the schedule with a name.
func (ss Schedules) Named(name string) (*job.Schedule, error) {
	s, err := read(ss.queue, func(r conn, s **job.Schedule) { *s = readSchedule(r, name) })
	if s == nil && err == nil {
		err = scheduleNotFound(name)
	}
	return s, err
}

// All returns all schedules, sorted by name.
func (ss Schedules) All() ([]*job.Schedule, error) {
	return read(ss.queue, func(r conn, all *[]*job.Schedule) { collect(r.SQL("SELECT doc FROM schedules ORDER BY name"), all) })
}

const deleteSchedule = "DELETE FROM schedules WHERE name = ?"

// Delete removes a schedule. The jobs that it has added stay.
func (ss Schedules) Delete(name string) error {
	return ss.queue.change(func(t *queueTx) error {
		if !t.SQL(deleteSchedule).Text(name).Changed() {
			return scheduleNotFound(name)
		}
		return nil
	})
}

func deleteSchedulesOf(c conn, project string) {
	for _, s := range documents[job.Schedule](c.SQL("SELECT doc FROM schedules")) {
		if s.Project == project {
			c.SQL(deleteSchedule).Text(s.Name).Exec()
		}
	}
}

// fireSchedules adds a job for each schedule that is due, unless the schedule's last job has yet to
// finish with the same crawl. A schedule's next time is committed together with its job, so it fires once
// however many servers poll. All the times that passed while no server was running make a single job.
func fireSchedules(t *queueTx, due []*job.Schedule) {
	for _, s := range due {
		if mustSkip(s, t.job(s.LastJob)) {
			s.Skipped++
		} else {
			s.LastJob, s.LastFired = t.add(s.SpecAt(s.Next), "", s.Name).Seq, t.now
		}
		advanceSchedule(t, s)
	}
}

func mustSkip(s *job.Schedule, last *job.Job) bool {
	return s.Crawl != "" && last != nil && !last.State.IsTerminal()
}
