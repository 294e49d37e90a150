package server

import (
	"cmp"
	"errors"
	"strconv"
	"syscall"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/params"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/internal/sys/child"
)

func (s *api) daemonStatus(*params.Call) (response, error) {
	v, err := s.queue.Overview(queue.OverviewQuery{})
	return response{
		member("pending", v.Total[job.Pending]), member("running", v.Total[job.Running]), member("finished", v.Total.Finished()),
	}, err
}

// scrapydState is a job's state in Scrapyd's terms. A later stage has a higher value.
type scrapydState int

const (
	scrapydUnknown scrapydState = iota
	scrapydPending
	scrapydRunning
	scrapydFinished
)

func (s scrapydState) MarshalJSON() ([]byte, error) {
	return []byte([...]string{`null`, `"pending"`, `"running"`, `"finished"`}[s]), nil
}

// scrapydStateOf reports a job as running only once it has a pid, because a client may pass that pid to kill.
func scrapydStateOf(j *job.Job) scrapydState {
	switch {
	case j.State == job.Dropped:
		return scrapydUnknown
	case j.State.IsTerminal():
		return scrapydFinished
	case j.State == job.Running && j.PID != 0:
		return scrapydRunning
	}
	return scrapydPending
}

// project returns the optional parameter "project", and fails the call if there is no such project.
func (s *api) project(c *params.Call) string {
	name := c.Params.Get("project")
	if c.Params.Has("project") && c.Err == nil {
		_, c.Err = s.queue.Projects.Version(name, "")
	}
	return name
}

func (s *api) status(c *params.Call) (response, error) {
	id, project := c.Required("job"), s.project(c)
	jobs, err := s.queue.JobsWithID(id, project)
	state := scrapydUnknown
	var outcome *string
	for _, j := range jobs {
		if scrapydStateOf(j) >= state {
			state, outcome = scrapydStateOf(j), j.Entry().Outcome
		}
	}
	return response{member("currstate", state), member("outcome", outcome)}, cmp.Or(c.Err, err)
}

func parseSignal(text string) (syscall.Signal, error) {
	if n, err := strconv.ParseUint(text, 10, 6); err == nil && n > 0 {
		return syscall.Signal(n), nil
	}
	if signal := child.SignalNamed(text); signal != 0 {
		return signal, nil
	}
	return 0, errors.New("want INT, TERM, KILL, another signal's name, or its number")
}

func (s *api) cancel(c *params.Call) (response, error) {
	project, id := c.Required("project"), c.Required("job")
	signal := cmp.Or(params.Optional(c, "signal", parseSignal), syscall.SIGINT)
	if c.Err != nil {
		return nil, c.Err
	}
	var before []job.Job
	var err error
	if project != "" {
		before, err = s.queue.Cancel(id, project, signal, nil)
	}
	s.launcher.Wake()
	if len(before) == 0 && err == nil { // checked last, since a running job can outlive its project
		_, err = s.queue.Projects.Version(project, "")
	}
	state := scrapydUnknown
	for _, j := range before {
		if j.State == job.Running {
			state = scrapydRunning
		}
		state = max(state, scrapydPending)
	}
	return response{member("prevstate", state)}, err
}
