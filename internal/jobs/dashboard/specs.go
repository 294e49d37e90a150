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

// specPages have the form for a job or a schedule, and the list of schedules.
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
		"spider": {source.Project + "/" + source.Spider}, "version": {source.Version}, "priority": {fmt.Sprint(source.Priority)},
		"args": {linesFor(source.Args)}, "settings": {linesFor(source.Settings)}, "_crawl": {source.Crawl}, "window": {newWindow},
		"name": {source.Name}, "_cron": {source.Cron}, "_zone": {cmp.Or(source.Zone, "UTC")}, "token": {newToken()},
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
	if f := formOf(r); f.blame(err, "") == nil && len(f.Problems) > 0 {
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
		id = idOf(r.Params.Encode())
	}
	j, err := p.Queue.ScheduleOnce(spec, id)
	if err != nil {
		return view{}, err
	}
	return scheduled(j), nil
}

// idOf returns the id for the job that an action adds, so that a second click adds no other.
func idOf(action string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(action))) }

func scheduled(j *job.Job) view {
	next := fmt.Sprint("/job/", j.Seq)
	switch {
	case j.Window != "":
		return goTo(next, "The job is scheduled. It opens window %s of the crawl %s, and fetches every page again.", j.Window, j.Crawl)
	case j.Crawl != "":
		return goTo(next, "The job is scheduled. It fetches what the crawl %s has yet to fetch.", j.Crawl)
	}
	return goTo(next, "The job is scheduled. It starts when its turn comes and a slot is free.")
}

func (p specPages) saveSchedule(r request, spec job.Spec) (_ view, err error) {
	s := &job.Schedule{
		Spec: spec, Cron: r.text("_cron"), Zone: cmp.Or(r.text("_zone"), "UTC"),
		SameWindow: spec.Crawl != "" && r.text("window") == sameWindow,
	}
	edited := r.Params.Get("edit")
	if s.Name = cmp.Or(r.text("name"), edited, s.DefaultName()); edited != "" {
		err = p.Queue.Schedules.Edit(edited, s)
	} else {
		err = p.Queue.Schedules.Add(s, r.text("name") == "")
	}
	return nextDue(s), err
}

func nextDue(s *job.Schedule) view {
	if s.Paused {
		return goTo("/schedules", "The schedule %s is paused. It adds no job until you resume it, and its jobs so far go on.", s.Name)
	}
	return goTo("/schedules", "The schedule %s is next due at %s.", s.Name, zonedClock(s.In(s.Next)))
}

type scheduleView struct {
	job.ScheduleEntry
	Times []time.Time
	// LastState is that of the last job that the schedule has added.
	LastState string
}

type schedulesPage struct {
	Schedules []scheduleView
	Paging    paging
}

func (p specPages) schedules(r request) (view, error) {
	all, err := p.Queue.Schedules.All()
	var data schedulesPage
	all, data.Paging = pageOf(r, "from", all, pageSize)
	for _, s := range all {
		v := scheduleView{ScheduleEntry: s.Entry()}
		v.LastFired = s.In(s.LastFired)
		for next := s.Next; len(v.Times) < 3 && !next.IsZero(); next, _ = s.NextAfter(next) { // an error gives no time
			v.Times = append(v.Times, s.In(next))
		}
		last, lastErr := p.Queue.Job(s.LastJob)
		if err = cmp.Or(err, lastErr); last != nil {
			v.LastState = last.State.String()
		}
		data.Schedules = append(data.Schedules, v)
	}
	return page("schedules", data), err
}

func (p specPages) pause(r request) (view, error) {
	s, err := p.Queue.Schedules.Pause(r.Params.Get("schedule"), !r.Params.Has("resume"))
	if err != nil {
		return view{}, err
	}
	return nextDue(s), nil
}

func (p specPages) runNow(r request) (view, error) {
	j, err := p.Queue.Schedules.Run(r.Params.Get("schedule"), cut(100, r.text("token")))
	if isInputError(err) {
		return goTo("/schedules", "No job was added: %v.", err), nil
	} else if err != nil {
		return view{}, err
	}
	return scheduled(j), nil
}

func (p specPages) remove(r request) (view, error) {
	err := p.Queue.Schedules.Delete(r.Params.Get("schedule"))
	if isInputError(err) { // a first click has removed it
		err = nil
	}
	return goTo("/schedules", "The schedule was removed. The jobs that it has added stay."), err
}
