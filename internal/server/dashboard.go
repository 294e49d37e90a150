package server

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dogged-crawler/dogged/internal/human"
	"github.com/dogged-crawler/dogged/internal/job"
	"github.com/dogged-crawler/dogged/internal/store"
)

func (s *server) dashboard(mux *http.ServeMux) {
	mux.HandleFunc("/", s.notFound)
	mux.Handle("GET /static/{file}", http.FileServerFS(assets))
	mux.HandleFunc("GET /{$}", s.queuePage)
	mux.HandleFunc("GET /job/{seq}", s.jobPage)
	mux.HandleFunc("GET /projects", s.projectsPage)
	mux.HandleFunc("GET /sweep", s.sweepPage)
	mux.HandleFunc("GET /crawls", s.crawlsPage)
	mux.HandleFunc("GET /crawl/{name}", s.crawlPage)
	mux.HandleFunc("GET /crawl/{name}/{file}", s.download)
	for route, act := range map[string]action{
		"/job/{seq}/cancel": s.cancelJob, "/projects/schedule": s.scheduleByForm, "/projects/unschedule": s.unschedule,
		"/sweep": s.sweep, "/crawl/{name}/retry": s.retry,
	} {
		mux.Handle("POST "+route, s.form(act))
	}
}

// action does what a form asks. It returns the page to go on to, and what that is to say.
type action func(*call) (next, message string, _ error)

func (s *server) form(act action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r}
		var next, message string
		err := c.read(w, nil, 0)
		if err == nil {
			next, message, err = act(c)
		}
		if s.launcher.Wake(); err != nil {
			s.showError(w, r, err)
			return
		}
		http.SetCookie(w, &http.Cookie{Name: messageCookie, Value: url.QueryEscape(message), Path: "/", MaxAge: 30, HttpOnly: true, SameSite: http.SameSiteStrictMode})
		http.Redirect(w, r, s.base(r)+next, http.StatusSeeOther)
	}
}

// messageCookie carries a message over a redirect, where a link could put any words in the dashboard's mouth.
const messageCookie = "dogged-said"

func takeMessage(w http.ResponseWriter, r *http.Request) string {
	cookie, err := r.Cookie(messageCookie)
	if err != nil || r.Header.Get("X-Refresh") != "" {
		return ""
	}
	http.SetCookie(w, &http.Cookie{Name: messageCookie, Path: "/", MaxAge: -1})
	return unescape(cookie.Value)
}

// shownJob is a job with its recent pages a second.
type shownJob struct {
	job.Entry
	Rates []float64
	// Note says why it stands where it does in the queue, if its priority does not.
	Note string
}

type queuePage struct {
	Total                      job.Tally
	Slots                      int64
	Servers                    []job.Server
	Rates                      []float64
	Running, Pending, Finished []shownJob
}

func (s *server) shown(jobs []*job.Job) (all []shownJob) {
	for _, j := range jobs {
		shown := shownJob{Entry: j.Entry()}
		switch j.State {
		case job.Running:
			shown.Rates = s.launcher.Meter.Rates(j.Seq, time.Now())
		case job.Pending:
			shown.Note = map[job.Lane]string{job.Resumed: "starts again", job.Behind: "waits for its crawl"}[j.Lane]
		}
		all = append(all, shown)
	}
	return all
}

func (s *server) queuePage(w http.ResponseWriter, r *http.Request) {
	v, err := s.queue.Overview(store.Outlook{Pending: 50, Finished: 20, Shares: s.Shares})
	page := queuePage{
		Total: v.Total, Servers: v.Servers, Rates: s.launcher.Meter.Rates(0, time.Now()),
		Running: s.shown(v.Running), Pending: s.shown(v.Pending), Finished: s.shown(v.Finished),
	}
	for _, server := range v.Servers {
		page.Slots += int64(server.Slots)
	}
	show(s, w, r, "queue", page, err)
}

// jobAt returns the job with a number.
func (s *server) jobAt(seq string) (*job.Job, error) {
	n, _ := strconv.ParseInt(seq, 10, 64) // there is no job 0
	j, err := s.queue.Job(n)
	if j == nil && err == nil {
		err = errNotFound
	}
	return j, err
}

type jobPage struct {
	shownJob
	Tail, Log, Items string
}

func (s *server) jobPage(w http.ResponseWriter, r *http.Request) {
	j, err := s.jobAt(r.PathValue("seq"))
	if err != nil {
		s.showError(w, r, err)
		return
	}
	urls := s.urlsOf(j)
	page := jobPage{shownJob: s.shown([]*job.Job{j})[0]}
	if len(j.Starts) > 0 {
		page.Tail, page.Log, page.Items = tailOf(s.Files.Log(j)), escapedURL(s.base(r), urls.LogURL), escapedURL(s.base(r), urls.ItemsURL)
	}
	show(s, w, r, "job", page, nil)
}

// tailOf returns the last lines of a file, or nothing if it cannot be read.
func tailOf(path string) string {
	const mostBytes, mostLines = 16 << 10, 40
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	data, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-mostBytes), mostBytes))
	lines := strings.Split(strings.TrimRight(strings.ToValidUTF8(string(data), "\uFFFD"), "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-mostLines):], "\n")
}

func (s *server) cancelJob(c *call) (next, message string, _ error) {
	j, err := s.jobAt(c.PathValue("seq"))
	if err != nil {
		return "", "", err
	}
	were, err := s.queue.Cancel(j.ID, j.Project, j.Seq, syscall.SIGINT, true)
	switch next = fmt.Sprint("/job/", j.Seq); {
	case len(were) == 0:
		message = "The job had already ended."
	case were[0].State == job.Running:
		message = "The job was asked to stop. Cancel it again to stop it at once."
	default:
		message = "The job was taken out of the queue."
	}
	if c.params.Has("queue") {
		next = "/"
	}
	return next, message, err
}

type projectsPage struct {
	Projects  []*job.Version
	Schedules []job.ScheduleEntry
}

func (s *server) projectsPage(w http.ResponseWriter, r *http.Request) {
	projects, err := s.queue.Projects()
	schedules, schedulesErr := s.scheduleEntries()
	show(s, w, r, "projects", projectsPage{projects, schedules}, cmp.Or(err, schedulesErr))
}

// scheduleByForm turns the form into the parameters of the API.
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
