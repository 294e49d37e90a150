package server

import (
	"cmp"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
)

func (s *server) saveSchedule(c *call) (*job.Schedule, error) {
	schedule := job.Schedule{
		Spec: c.spec("_cron", "_zone", "_schedule"), Cron: c.required("_cron"), Zone: cmp.Or(c.params.Get("_zone"), "UTC"),
	}
	schedule.Name = cmp.Or(c.params.Get("_schedule"), schedule.Crawl, schedule.Project+"."+schedule.Spider)
	if len(schedule.Name) > 200 {
		c.fail("a schedule's name can have 200 bytes")
	}
	if schedule.Window != "" {
		c.fail("a schedule gives each of its windows a label; leave the window out")
	}
	if c.err != nil {
		return nil, c.err
	}
	return s.queue.SaveSchedule(schedule, versionCheckFor(&schedule.Spec))
}

func (s *server) addSchedule(c *call) (response, error) {
	schedule, err := s.saveSchedule(c)
	if err != nil {
		return nil, err
	}
	return response{member("schedule", schedule.Entry())}, nil
}

func (s *server) scheduleEntries() ([]job.ScheduleEntry, error) {
	all, err := s.queue.Schedules()
	entries := []job.ScheduleEntry{}
	for _, schedule := range all {
		entries = append(entries, schedule.Entry())
	}
	return entries, err
}

func (s *server) listSchedules(*call) (response, error) {
	entries, err := s.scheduleEntries()
	return response{member("schedules", entries)}, err
}

func (s *server) delSchedule(c *call) (response, error) {
	if name := c.required("schedule"); c.err == nil {
		return nil, s.queue.DeleteSchedule(name)
	}
	return nil, c.err
}
