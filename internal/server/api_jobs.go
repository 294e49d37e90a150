package server

import (
	"cmp"
	"errors"
	"strconv"
	"syscall"

	"github.com/dogged-crawler/dogged/internal/child"
	"github.com/dogged-crawler/dogged/internal/job"
	"github.com/dogged-crawler/dogged/internal/store"
)

func (s *server) daemonStatus(*call) (reply, error) {
	v, err := s.queue.Overview(store.Outlook{})
	return reply{member("pending", v.Total[job.Pending]), member("running", v.Total[job.Running]), member("finished", v.Total.Finished())}, err
}

// scrapydState is the state that Scrapyd would give, or empty for a job that it would have forgotten.
// A job is not called running until it has a pid, which a client may pass to kill.
func scrapydState(j *job.Job) string {
	switch {
	case j.State == job.Dropped:
		return ""
	case j.State.Over():
		return "finished"
	case j.State == job.Running && j.PID != 0:
		return "running"
	}
	return "pending"
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// project reads the optional parameter, and fails if there is no such project.
func (s *server) project(c *call) string {
	name := c.params.Get("project")
	if c.params.Has("project") && c.err == nil {
		_, c.err = s.queue.Version(name, "")
	}
	return name
}

func (s *server) status(c *call) (reply, error) {
	id, project := c.need("job"), s.project(c)
	jobs, err := s.queue.Named(id, project)
	rank := map[string]int{"pending": 1, "running": 2, "finished": 3}
	state, outcome := "", ""
	for _, j := range jobs {
		if rank[scrapydState(j)] >= rank[state] {
			state, outcome = scrapydState(j), *cmp.Or(j.Entry().Outcome, new(""))
		}
	}
	return reply{member("currstate", orNull(state)), member("outcome", orNull(outcome))}, cmp.Or(c.err, err)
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

func (s *server) cancel(c *call) (reply, error) {
	project, id, signal := c.need("project"), c.need("job"), cmp.Or(optional(c, "signal", parseSignal), syscall.SIGINT)
	if c.err != nil {
		return nil, c.err
	}
	var were []job.Job
	var err error
	if project != "" {
		were, err = s.queue.Cancel(id, project, 0, signal, child.Ends(signal))
	}
	s.launcher.Wake()
	if len(were) == 0 && err == nil { // a job that runs can be cancelled even when its project is gone
		_, err = s.queue.Version(project, "")
	}
	state := ""
	for _, j := range were {
		state = max(state, j.State.String()) // running goes before pending
	}
	return reply{member("prevstate", orNull(state))}, err
}
