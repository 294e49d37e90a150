package server

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/sweep"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// plan reads the sweep form.
func (c *call) plan() (*job.Plan, error) {
	action := c.params.Get("action")
	p := &job.Plan{Drop: action == "drop", Retry: action == "retry", All: c.params.Has("all"), Reason: c.params.Get("reason")}
	c.filter(&p.Filter)
	if action == "priority" {
		p.Priority = new(optional(c, "priority", job.ParsePriority))
	}
	return p, cmp.Or(c.err, p.Normalize())
}

type sweepPage struct {
	Form     url.Values
	Problem  string
	Preview  *sweep.Progress
	Action   string
	Examples []jobView
	Sweeps   []*job.Sweep
}

// sweepPage shows the form and, once that is filled in, what the sweep would change.
func (s *server) sweepPage(w http.ResponseWriter, r *http.Request) {
	c := &call{Request: r}
	err := c.read(w, nil, 0)
	page := sweepPage{Form: c.params}
	if plan, planErr := c.plan(); err == nil && c.params.Has("action") {
		plan.Dry = true
		if planErr != nil {
			page.Problem = planErr.Error()
		} else {
			var preview sweep.Result[*job.Job]
			preview, err = s.queue.Sweep(r.Context(), plan, nil)
			page.Preview, page.Action, page.Examples = &preview.Progress, plan.Action(), s.jobViews(preview.Examples)
		}
	}
	if err == nil {
		page.Sweeps, err = s.queue.Sweeps(10)
	}
	show(s, w, r, "sweep", page, err)
}

func (s *server) sweep(c *call) (next, message string, _ error) {
	plan, err := c.plan()
	if err != nil {
		return "", "", err
	}
	done, err := s.queue.Sweep(c.Context(), plan, nil)
	if err != nil {
		return "", "", err
	}
	return "/sweep", fmt.Sprintf("%s %s (sweep %d).", human.Plural(done.Changed, "job"), plan.Action(), done.ID), nil
}
