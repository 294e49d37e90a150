package server

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

type projectsPage struct {
	Projects  []*job.Version
	Schedules []job.ScheduleEntry
}

func (s *server) projectsPage(w http.ResponseWriter, r *http.Request) {
	projects, err := s.queue.Projects()
	schedules, schedulesErr := s.scheduleEntries()
	show(s, w, r, "projects", projectsPage{projects, schedules}, cmp.Or(err, schedulesErr))
}

// scheduleByForm turns the form into the API's parameters, and adds a job or, if the form has a cron expression, a schedule.
func (s *server) scheduleByForm(c *call) (next, message string, _ error) {
	form := c.params
	project, spider, _ := strings.Cut(form.Get("spider"), "/")
	c.params = url.Values{"project": {project}, "spider": {spider}, "setting": linesOf(form.Get("settings"))}
	for _, name := range []string{"priority", "_max_time", "_crawl"} {
		c.params.Set(name, form.Get(name))
	}
	for _, line := range linesOf(form.Get("args")) {
		name, value, ok := strings.Cut(line, "=")
		if name = strings.TrimSpace(name); !ok || c.params.Has(name) {
			c.fail("write each argument once, as NAME=VALUE, and not under the name of another field")
		}
		c.params.Set(name, strings.TrimSpace(value))
	}
	if cron := strings.TrimSpace(form.Get("_cron")); cron != "" {
		c.params["_cron"], c.params["_zone"] = []string{cron}, []string{strings.TrimSpace(form.Get("_zone"))}
		schedule, err := s.saveSchedule(c)
		if err != nil {
			return "", "", err
		}
		return "/projects", fmt.Sprintf("The schedule %s is first due at %s.", schedule.Name, human.Clock(schedule.Next)), nil
	}
	j, err := s.addJob(c)
	if err != nil {
		return "", "", err
	}
	return fmt.Sprint("/job/", j.Seq), "The job is scheduled.", nil
}

func linesOf(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func (s *server) unschedule(c *call) (next, message string, _ error) {
	return "/projects", "The schedule was removed.", s.queue.DeleteSchedule(c.params.Get("schedule"))
}
