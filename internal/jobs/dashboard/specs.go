package dashboard

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/text/secret"
)

// specPages have the form for a job or a schedule.
type specPages struct{ *Config }

type specPage struct {
	Form             form
	Spiders, Windows []option
	// Repeats says that the form is for a schedule.
	Repeats bool
}

// The values of the field "window".
const newWindow, sameWindow = "new", "same"

// form shows an empty form, or one that is filled in from a job ("again") or a schedule ("edit").
func (p specPages) form(r request) (view, error) {
	source, err := p.source(r)
	if err != nil {
		return view{}, err
	}
	values := url.Values{
		"spider":   {source.Project + "/" + source.Spider},
		"version":  {source.Version},
		"priority": {fmt.Sprint(source.Priority)},
		"args":     {linesFor(source.Args)},
		"settings": {linesFor(source.Settings)},
		"_crawl":   {source.Crawl},
		"window":   {newWindow},
		"name":     {source.Name},
		"_cron":    {source.Cron},
		"_zone":    {cmp.Or(source.Zone, "UTC")},
		"token":    {job.NewID()},
	}
	if source.Project == "" {
		values.Del("spider")
	}
	if source.MaxTime != 0 {
		values.Set("_max_time", source.MaxTime.String())
	}
	if source.SameWindow {
		values.Set("window", sameWindow)
	}
	maps.Copy(values, r.Params)
	return p.showForm(form{values, r.Problems})
}

// source returns what a form was filled in from, as a schedule.
func (p specPages) source(r request) (*job.Schedule, error) {
	if name := r.Params.Get("edit"); name != "" {
		return p.Queue.Schedules.Named(name)
	}
	if r.Params.Get("again") == "" {
		return &job.Schedule{}, nil
	}
	j, err := p.jobBySeq(r.Params.Get("again"))
	if err != nil {
		return nil, err
	}
	status := p.statusOf(j.CrawlName())
	hasWorkLeft := status != nil && !status.Requests.Finished() && cmp.Or(j.Window, status.Window) == status.Window
	return &job.Schedule{Spec: j.Spec, SameWindow: hasWorkLeft && !r.Params.Has("repeat")}, nil
}

func (p specPages) showForm(f form) (view, error) {
	projects, err := p.Queue.Projects.Latest()
	data := specPage{
		Form: f, Repeats: f.Has("repeat") || f.Get("edit")+f.Get("_cron") != "",
		Windows: []option{{newWindow, "Open a new window"}, {sameWindow, "Go on with the current window"}},
	}
	for _, v := range projects {
		for _, name := range v.SpiderNames() {
			data.Spiders = append(data.Spiders, option{v.Project + "/" + name, v.Project + " / " + name})
		}
	}
	return f.page("new", data), err
}

// shownLine returns an argument or a setting as a form shows it: on one line, and with its secrets masked.
func shownLine(name, value string) string {
	return strings.TrimSpace(human.Printable(name + "=" + secret.Mask(name, value)))
}

func linesFor(values map[string]string) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		lines = append(lines, shownLine(name, values[name]))
	}
	return strings.Join(lines, "\n")
}

// readLines reads a field of NAME=VALUE lines. A line that is still as the form showed it keeps its value from the source.
func readLines(r request, field job.Field, source map[string]string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(r.Params.Get(string(field))) {
		line = strings.TrimSpace(line)
		name, value, ok := strings.Cut(line, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		_, isRepeated := values[name]
		switch old, had := source[name]; {
		case line == "":
		case !ok || isRepeated:
			r.Reject(string(field), fmt.Errorf("write each once, as NAME=VALUE on a line of its own; %q is not", cut(60, line)))
		case had && line == shownLine(name, old):
			values[name] = old
		case had && strings.Contains(value, "***") && secret.Mask(name, old) != old:
			r.Reject(string(field), fmt.Errorf("%s has a secret, which is shown as ***; to change that line, type the secret again", name))
		default:
			values[name] = value
		}
	}
	return values
}

// submit adds a job or, if the form has a cron expression, saves a schedule.
func (p specPages) submit(r request) (view, error) {
	source, err := p.source(r)
	if isInputError(err) && r.text("name") != "" { // a first click may have renamed it
		source, err = p.Queue.Schedules.Named(r.text("name"))
	}
	if err != nil {
		return view{}, err
	}
	spec := r.SpecOptions()
	spec.Project, spec.Spider, _ = strings.Cut(r.Params.Get("spider"), "/")
	spec.Version = r.text("version")
	spec.Args, spec.Settings = readLines(r, job.ArgsField, source.Args), readLines(r, job.SettingsField, source.Settings)
	repeats := r.text("_cron")+r.Params.Get("edit") != "" || r.Params.Has("repeat")
	if repeats && r.text("_cron") == "" {
		r.Reject("_cron", errors.New("say when, such as 30 2 * * * for every night at 02:30"))
	}
	var v view
	switch {
	case r.Err != nil:
	case repeats:
		v, err = p.saveSchedule(r, spec)
	default:
		v, err = p.addJob(r, spec)
	}
	if f := formOf(r); f.addProblem(err, "") == nil && len(f.Problems) > 0 {
		return p.showForm(f)
	}
	return v, err
}

func (p specPages) addJob(r request, spec job.Spec) (view, error) {
	if spec.Crawl != "" && r.text("window") == newWindow {
		spec.Window = job.WindowAt(time.Now())
	}
	id := ""
	if r.text("token") != "" { // a form that is sent again with other values is for another job
		id = jobIDFor(r.Params.Encode())
	}
	j, err := p.Queue.ScheduleOnce(spec, id)
	if err != nil {
		return view{}, err
	}
	return redirectToJob(j), nil
}

// jobIDFor returns the id for the job that an action adds, so that a second click adds no other.
func jobIDFor(action string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(action))) }

func redirectToJob(j *job.Job) view {
	next := fmt.Sprint("/job/", j.Seq)
	switch {
	case j.Window != "":
		return redirect(next, "The job is scheduled. It opens window %s of the crawl %s, and fetches every page again.", j.Window, j.Crawl)
	case j.Crawl != "":
		return redirect(next, "The job is scheduled. It fetches what the crawl %s has yet to fetch.", j.Crawl)
	}
	return redirect(next, "The job is scheduled. It starts when its turn comes and a slot is free.")
}

func (p specPages) saveSchedule(r request, spec job.Spec) (_ view, err error) {
	s := &job.Schedule{
		Spec: spec, Cron: r.text("_cron"), Zone: cmp.Or(r.text("_zone"), "UTC"),
		SameWindow: spec.Crawl != "" && r.text("window") == sameWindow,
	}
	edited := r.Params.Get("edit")
	s.Name = cmp.Or(r.text("name"), edited, s.DefaultName())
	if edited != "" {
		err = p.Queue.Schedules.Edit(edited, s)
	} else {
		err = p.Queue.Schedules.Add(s, r.text("name") == "")
	}
	return redirectToSchedules(s), err
}
