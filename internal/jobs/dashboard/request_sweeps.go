package dashboard

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/params"
	"github.com/dogged-crawler/dogged/internal/sweep"
)

// readRequestPlan needs no filter for a drop, since the preview shows what that would do.
func readRequestPlan(r request) (*sweep.Plan, error) {
	action := cmp.Or(r.Params.Get("action"), "retry")
	rule := &sweep.Rule{Selector: readSelector(r), All: true}
	rule.Drop, rule.Retry = action == "drop", action == "retry"
	if action == "priority" {
		rule.Priority = new(params.Optional(r.Call, "priority", strconv.Atoi))
	}
	if err := cmp.Or(r.Err, rule.Check("")); err != nil {
		return nil, &crawl.UsageError{Err: err}
	}
	plan := sweep.NewPlan([]*sweep.Rule{rule})
	plan.Reason = cmp.Or(r.text("reason"), "from the dashboard")
	if id := r.number("id"); id != 0 {
		plan.OnlyRequest(id)
	}
	plan.AsPreviewed(previewTime(r))
	return plan, nil
}

type requestSweepPage struct {
	Form form
	// Rules are the sweep as the command's flags. Effect says what it does to a request in one of the States.
	Rules, States, Effect string
	Retries               bool
	Runner                runner
	previewLinks
	Requests []*crawl.Request
	Progress progress
}

const retried = "made pending again"

// effectOf says what the sweep does to a request.
func effectOf(r request) string {
	switch r.Params.Get("action") {
	case "drop":
		return "dropped"
	case "priority":
		return "given priority " + r.text("priority")
	}
	return retried
}

func (p requestPages) preview(r request, o openCrawl) (view, error) {
	plan, err := readRequestPlan(r)
	if err != nil {
		return view{}, err
	}
	if !r.Params.Has("window") {
		r.Params.Set("window", o.status.Window)
	}
	data := requestSweepPage{
		Form: formOf(r), previewLinks: previewLinksOf(r),
		Rules: sweep.WithoutPreview(plan.Definition), Effect: effectOf(r), Retries: effectOf(r) == retried,
	}
	for _, state := range plan.States {
		data.States = strings.TrimPrefix(data.States+" or "+state.String(), " or ")
	}
	changes := func(candidate *crawl.Request) bool { return plan.Decide(candidate, time.Time{}).HasEffect() }
	filter := crawl.Filter{ID: plan.Only, States: plan.States}
	if data.Requests, data.Progress, err = requestSource(o, filter, changes).preview(r); err != nil {
		return view{}, err
	}
	if data.Requests, err = o.WholeRequests(data.Requests); err == nil {
		data.Runner, err = p.runnerOf(o)
	}
	return page("request_sweep", data), err
}

// apply carries out a preview. After a retry, it adds a job to fetch the requests, if nothing else will and the crawl is a job's.
func (p requestPages) apply(r request, o openCrawl) (view, error) {
	plan, err := readRequestPlan(r)
	if err != nil {
		return view{}, err
	}
	if window := r.Params.Get("window"); window != "" && window != o.status.Window {
		return redirect(o.path(), "Nothing was changed, because the preview was of window %s, and another has been opened since.", window), nil
	}
	// A second click, or a closed tab, must not cut the sweep short.
	result, err := sweep.Requests(context.WithoutCancel(r.Context()), o.Crawl, plan, nil)
	summary := sweepSummary(r, result.ID, result.Changed, "request", effectOf(r))
	if err != nil || effectOf(r) != retried || result.Changed == 0 {
		return redirect(o.path(), "%s", summary), err
	}
	follows, err := p.ensureFetch(o, jobIDFor(o.status.Crawl+plan.Definition))
	return redirect(o.path(), "%s %s", summary, follows), err
}

// ensureFetch adds a job with the id if the crawl's pending requests need one. It returns a sentence on what will fetch them.
func (p requestPages) ensureFetch(o openCrawl, id string) (_ string, err error) {
	if o.status, err = o.Status(time.Now()); err != nil {
		return "", err
	}
	switch runner, err := p.runnerOf(o); {
	case err != nil:
		return "", err
	case runner.IsRunning && (runner.Job == nil || runner.Job.ID != id):
		return "The crawl is at work, and fetches them.", nil
	case !runner.Repeatable:
		return "They are fetched when the crawl's command is run again.", nil
	default:
		spec := runner.Job.Spec
		spec.Crawl, spec.Window = o.status.Crawl, ""
		_, err = p.Queue.ScheduleOnce(spec, id)
		return "A job is scheduled to fetch them.", err
	}
}
