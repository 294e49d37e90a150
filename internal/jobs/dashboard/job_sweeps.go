package dashboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/params"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// jobSweepPages change many jobs at once.
type jobSweepPages struct{ *Config }

func readJobPlan(r request) *job.Plan {
	action := r.Params.Get("action")
	p := &job.Plan{Drop: action == "drop", Retry: action == "retry", All: r.Params.Has("all"), Reason: r.Params.Get("reason")}
	r.Filter(&p.Filter)
	switch action {
	case "priority":
		p.Priority = new(params.Optional(r.Call, "priority", job.ParsePriority))
		if r.text("priority") == "" {
			r.Reject("priority", errors.New("give the new priority"))
		}
	case "drop", "retry":
		if r.text("priority") != "" {
			r.Reject("priority", errors.New("leave this empty, or choose to reprioritise"))
		}
	case "undo":
		if p.Undo = r.number("undo"); p.Undo == 0 {
			r.Reject("action", errors.New("choose Undo beside one of the earlier sweeps"))
		}
	}
	switch err := p.Normalize(); {
	case errors.Is(err, job.ErrDropsAll):
		r.Reject("all", errors.New("this would drop every such job; fill in a filter, or tick this box"))
	case err != nil && len(p.States) > 0 && r.Params.Get("state") != "":
		r.Reject("state", err)
	case err != nil:
		r.Reject("action", errors.New("choose what to do"))
	}
	return p
}

type jobSweepPage struct {
	Form            form
	Actions, States []option
	Plan            *job.Plan // nil unless there is a preview
	previewLinks
	Jobs     []jobView
	Progress progress
	Sweeps   []jobSweepView
	Older    string
}

type jobSweepView struct {
	*job.Sweep
	// Rest is the query for the preview of what an unfinished sweep has left.
	Rest    string
	CanUndo bool
}

// preview shows the form and, once that is filled in, what the sweep would change.
func (p jobSweepPages) preview(r request) (_ view, err error) {
	data := jobSweepPage{
		Form:   formOf(r),
		States: optionsOf("as suits the action", []string{"pending", "failed", "short", "cancelled", "dropped"}),
		Actions: []option{
			{"drop", "Drop pending jobs"},
			{"retry", "Retry failed and short jobs"},
			{"priority", "Reprioritise pending jobs"},
		},
	}
	if n := r.number("undo"); n != 0 {
		data.Actions = []option{{"undo", fmt.Sprint("Undo sweep ", n)}}
	}
	if r.Params.Has("action") {
		if plan := readJobPlan(r); r.Err == nil {
			plan.Previewed = previewTime(r)
			data.Plan, data.previewLinks = plan, previewLinksOf(r)
			source := p.jobSource(plan.States, func(j *job.Job) bool { return plan.WouldChange(j, plan.Previewed) })
			var jobs []*job.Job
			jobs, data.Progress, err = source.preview(r)
			data.Jobs = p.jobViews(jobs)
		}
	}
	if err != nil {
		return view{}, err
	}
	data.Sweeps, err = p.earlierSweeps(r.number("before"))
	if n := len(data.Sweeps); n > 0 && data.Sweeps[n-1].ID > 1 {
		data.Older = fmt.Sprint("?before=", data.Sweeps[n-1].ID)
	}
	return data.Form.page("sweep", data), err
}

// earlierSweeps returns a page of the sweeps whose numbers are below before or, if that is 0, of the latest.
func (p jobSweepPages) earlierSweeps(before int64) (all []jobSweepView, _ error) {
	const size = 10
	const lookAhead = 1000 // how many newer sweeps are searched for an undo
	sweeps, err := p.Queue.Sweeps(cmp.Or(before, math.MaxInt64), size)
	if len(sweeps) == 0 || err != nil {
		return nil, err
	}
	withNewer, err := p.Queue.Sweeps(sweeps[0].ID+1+lookAhead, size+lookAhead)
	for _, s := range sweeps {
		all = append(all, jobSweepView{s, previewQuery(s.Definition), s.CanUndo(withNewer)})
	}
	return all, err
}

func (p jobSweepPages) apply(r request) (view, error) {
	plan := readJobPlan(r)
	if r.Err != nil {
		return p.preview(r)
	}
	plan.Previewed = previewTime(r)
	// A second click, or a closed tab, must not cut the sweep short.
	done, err := p.Queue.Sweep(context.WithoutCancel(r.Context()), plan, nil)
	return redirect("/sweep", "%s", sweepSummary(r, done.ID, done.Changed, "job", plan.Action())), err
}

// sweepSummary says what a sweep has done, and why that is less than its preview counted, if it is.
func sweepSummary(r request, id, changed int64, noun, effect string) string {
	summary := fmt.Sprintf("%s %s (sweep %d).", human.Plural(changed, noun), effect, id)
	if n := r.number("counted") - changed; n > 0 {
		summary += fmt.Sprintf(" Of those in the preview, %s had moved on since, and so stayed as they were.", human.Number(n))
	}
	return summary
}
