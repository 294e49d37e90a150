package server

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/params"
)

func (s *api) addSchedule(c *params.Call) (response, error) {
	schedule := &job.Schedule{
		Spec: specOf(c, "_cron", "_zone", "_schedule", "_same_window", "_paused"),
		Cron: c.Required("_cron"), Zone: cmp.Or(c.Params.Get("_zone"), "UTC"),
		SameWindow: params.Optional(c, "_same_window", strconv.ParseBool),
		Paused:     params.Optional(c, "_paused", strconv.ParseBool),
	}
	schedule.Name = cmp.Or(c.Params.Get("_schedule"), schedule.DefaultName())
	if schedule.Window != "" {
		c.Fail("a schedule gives each of its windows a label; leave the window out")
	}
	if c.Err != nil {
		return nil, c.Err
	}
	replaced, err := s.queue.Schedules.Save(schedule)
	members := response{member("schedule", schedule.Entry())}
	if replaced != nil && !replaced.AddsSameJobs(schedule) && !c.Params.Has("_schedule") {
		warning := fmt.Sprintf("this has replaced another schedule named %s; to keep both, give each its own name", schedule.Name)
		members = append(members, member("warning", warning))
	}
	return members, err
}

func (s *api) listSchedules(*params.Call) (response, error) {
	all, err := s.queue.Schedules.All()
	entries := []job.ScheduleEntry{}
	for _, schedule := range all {
		entries = append(entries, schedule.Entry())
	}
	return response{member("schedules", entries)}, err
}

func (s *api) delSchedule(c *params.Call) (response, error) {
	if name := c.Required("schedule"); c.Err == nil {
		return nil, s.queue.Schedules.Delete(name)
	}
	return nil, c.Err
}
