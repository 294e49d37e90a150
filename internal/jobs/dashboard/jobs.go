package dashboard

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dogged-crawler/dogged/internal/engine/pacer"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/internal/sys/child"
)

// jobPages show the queue and its jobs.
type jobPages struct{ *Config }

// jobView is a job as the dashboard shows it. Rates are its recent pages a second.
type jobView struct {
	job.Entry
	Rates []float64
	// Note explains a pending job's position in the queue, when its priority does not.
	Note string
	// Signals counts the times that the job was asked to stop.
	Signals int
}

func (c *Config) jobViews(jobs []*job.Job) (all []jobView) {
	for _, j := range jobs {
		view := jobView{Entry: j.Entry(), Signals: len(j.Signals)}
		switch j.State {
		case job.Running:
			view.Rates = c.Meter.Rates(j.Seq, time.Now())
		case job.Pending:
			view.Note = map[job.Lane]string{job.LaneResumed: "starts again", job.LaneBlocked: "waits for its crawl"}[j.Lane]
		}
		all = append(all, view)
	}
	return all
}

// jobBySeq returns the job whose Seq is given as text, or errNotFound.
func (c *Config) jobBySeq(seq string) (*job.Job, error) {
	n, _ := strconv.ParseInt(seq, 10, 64) // invalid text gives a number that no job has
	j, err := c.Queue.Job(n)
	if j == nil && err == nil {
		err = errNotFound
	}
	return j, err
}

// jobSource lists the jobs in some states, newest first.
func (c *Config) jobSource(states []job.State, matches func(*job.Job) bool) source[*job.Job] {
	return source[*job.Job]{
		step: func(before int64) ([]*job.Job, int64, float64, error) {
			last, err := c.Queue.LastSeq()
			jobs, next, scanErr := c.Queue.JobsBefore(cmp.Or(before, last+1), states)
			return jobs, next, 1 - float64(next)/float64(last+1), cmp.Or(err, scanErr)
		},
		cursorAt: func(j *job.Job) int64 { return j.Seq + 1 },
		matches:  matches,
	}
}

type totals struct{ Running, Pending, Succeeded, FailedOrShort int64 }

type queuePage struct {
	Total                      totals
	Slots                      int64
	Servers                    []job.Server
	Trouble                    error
	Paused                     []pacer.Limited
	PausedPaging               paging
	Rates                      []float64
	Running, Pending, Finished []jobView
}

func (p jobPages) queue(r request) (view, error) {
	v, err := p.Queue.Overview(queue.OverviewQuery{Pending: pageSize, Finished: 10, Shares: p.Shares})
	t := v.Total
	data := queuePage{
		Total:   totals{t[job.Running], t[job.Pending], t[job.Succeeded], t[job.Failed] + t[job.Short]},
		Servers: v.Servers, Rates: p.Meter.Rates(0, time.Now()), Trouble: p.Files.CheckRoom(),
		Running: p.jobViews(v.Running), Pending: p.jobViews(v.Pending), Finished: p.jobViews(v.Finished),
	}
	for _, server := range v.Servers {
		data.Slots += int64(server.Slots)
	}
	if p.Hosts != nil {
		data.Paused, data.PausedPaging = pageOf(r, "hosts", p.Hosts.Limited(), 10)
	}
	return page("queue", data), err
}

func (p jobPages) unpause(r request) (view, error) {
	host := r.text("host")
	if p.Hosts != nil {
		p.Hosts.Unpause(host)
	}
	return redirect("/", "Jobs may ask %s again. A crawl that has met the pause keeps its own, which its page of hosts can lift.", host), nil
}

type historyPage struct {
	Form     form
	States   []option
	Jobs     []jobView
	Progress progress
}

func (p jobPages) history(r request) (view, error) {
	var filter job.Filter
	r.Filter(&filter)
	data := historyPage{Form: formOf(r), States: optionsOf("any", job.StateNames)}
	var err error
	if id, now := r.text("job"), time.Now(); r.Err == nil {
		crawlName, schedule := r.text("crawl"), r.text("schedule")
		matches := func(j *job.Job) bool {
			return strings.HasPrefix(j.ID, id) && filter.Match(j, now) &&
				isAnyOr(crawlName, j.CrawlName()) && isAnyOr(schedule, j.Schedule)
		}
		var jobs []*job.Job
		jobs, data.Progress, err = p.jobSource(filter.States, matches).page(r)
		data.Jobs = p.jobViews(jobs)
	}
	return data.Form.page("history", data), err
}

type jobPage struct {
	jobView
	Tail, Log, Items string
	// HasCrawl is false if the job ended before its crawl began, or if that has been deleted.
	HasCrawl, IsEgg bool
}

func (p jobPages) job(r request) (view, error) {
	j, err := p.jobBySeq(r.PathValue("seq"))
	if err != nil {
		return view{}, err
	}
	data := jobPage{jobView: p.jobViews([]*job.Job{j})[0]}
	if len(j.Starts) > 0 {
		data.Tail = tailOf(p.Files.Log(j))
		data.Log, data.Items = p.fileLinks(r, j)
		data.HasCrawl = p.statusOf(j.CrawlName()) != nil
	}
	data.Crawl, data.IsEgg = j.CrawlName(), j.Pinned != nil && j.Pinned.Kind == job.Egg
	return page("job", data), nil
}

// fileLinks returns the links to a job's log and its items. Each is empty if this server has no such file.
func (p jobPages) fileLinks(r request, j *job.Job) (log, items string) {
	link := func(path string) string {
		if path == "" {
			return ""
		}
		return p.base(r.Request) + (&url.URL{Path: path}).EscapedPath()
	}
	log, items = p.Files.URLs(j)
	return link(log), link(items)
}

// tailOf returns the last lines of a file, or nothing if it cannot be read.
func tailOf(path string) string {
	const maxBytes, maxLines = 16 << 10, 40
	lines := strings.Split(strings.TrimRight(child.LogTail(path, maxBytes), "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-maxLines):], "\n")
}

// cancel sends no signal if the job has had one since the page was shown. A double click would otherwise stop it at once.
func (p jobPages) cancel(r request) (view, error) {
	j, err := p.jobBySeq(r.PathValue("seq"))
	if err != nil {
		return view{}, err
	}
	seq, seen := j.Seq, int(r.number("signals"))
	_, err = p.Queue.Cancel(j.ID, j.Project, syscall.SIGINT, func(j *job.Job) bool {
		return j.Seq == seq && (!r.Params.Has("signals") || len(j.Signals) <= seen)
	})
	next := fmt.Sprint("/job/", seq)
	if r.Params.Has("queue") {
		next = "/"
	}
	switch {
	case j.State == job.Pending || j.State == job.Dropped:
		return redirect(next, "The job was taken out of the queue."), err
	case j.State == job.Cancelled:
		return redirect(next, "The job is cancelled."), err
	case j.State.IsTerminal():
		return redirect(next, "The job had already ended."), err
	case seen > 0:
		return redirect(next, "The job is being stopped at once."), err
	}
	return redirect(next, "The job was asked to stop. It finishes the pages in flight, and keeps what it has fetched."), err
}
