package dashboard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/sweep"
)

// crawlPages show the crawls as a whole.
type crawlPages struct{ *Config }

// openCrawl is the crawl that a request's path names.
type openCrawl struct {
	*store.Crawl
	status *crawl.Status
}

func (o openCrawl) path() string { return "/crawl/" + url.PathEscape(o.status.Crawl) }

type crawlHandler func(request, openCrawl) (view, error)

func (c *Config) withCrawl(handle crawlHandler) handler {
	return func(r request) (v view, _ error) {
		if crawl.CheckName(r.PathValue("name")) != nil {
			return v, errNotFound
		}
		opened, err := c.Store.Open(r.PathValue("name"))
		if err != nil {
			return v, err
		}
		defer opened.Close()
		status, err := opened.Status(time.Now())
		if err == nil {
			v, err = handle(r, openCrawl{opened, status})
		}
		v.Crawl = status
		return v, err
	}
}

// statusOf returns nil for a crawl that cannot be read, such as one that has been deleted.
func (c *Config) statusOf(name string) *crawl.Status {
	opened, err := c.Store.Open(name)
	if err != nil {
		return nil
	}
	defer opened.Close()
	status, _ := opened.Status(time.Now())
	return status
}

type crawlsPage struct {
	Form   form
	Crawls []store.Listed
	Paging paging
}

// list leaves out jobs' own crawls, which are linked from the jobs' pages.
func (p crawlPages) list(r request) (view, error) {
	names, err := p.Store.Names()
	names = slices.DeleteFunc(names, func(name string) bool {
		return name <= r.Params.Get("after") || !strings.Contains(name, r.text("name")) || queue.IsOwnCrawl(name)
	})
	slices.Sort(names)
	data := crawlsPage{Form: formOf(r)}
	names, data.Paging = pageOf(r, "from", names, 25)
	data.Crawls = p.Store.List(names, false)
	return page("crawls", data), err
}

// runner says what will fetch a crawl's pending requests. It is the data of the template "runner".
type runner struct {
	// Job is the newest job on the crawl, or nil.
	Job *job.Job
	// IsRunning says that a process is fetching the crawl, or that Job is about to.
	IsRunning bool
	// Repeatable says that a job like Job can be added. Otherwise somebody has to run the Invocation.
	Repeatable bool
	crawl.Invocation
}

// HasSecrets reports whether parts of the command are hidden.
func (r runner) HasSecrets() bool { return strings.Contains(r.Command, "***") }

func (c *Config) runnerOf(o openCrawl) (r runner, err error) {
	if r.Invocation, err = o.Invocation(); err != nil {
		return r, err
	}
	if r.Job, err = c.Queue.LastJobOn(o.status.Crawl); err != nil {
		return r, err
	}
	r.IsRunning = o.status.State == crawl.Running
	if j := r.Job; j != nil && (j.State == job.Pending || j.State == job.Running) {
		// A job whose run has begun and is no longer running is about to end.
		hasRun := len(o.status.Runs) > 0 && !o.status.Runs[len(o.status.Runs)-1].Started.Before(j.Started)
		r.IsRunning = j.State == job.Pending || !j.Cancelling && (r.IsRunning || !hasRun)
	}
	if r.Job != nil && r.Command == "" {
		v, err := c.Queue.Projects.Version(r.Job.Project, r.Job.Version)
		if err != nil && !isInputError(err) {
			return r, err
		}
		r.Repeatable = err == nil && v.Check(&r.Job.Spec) == nil
	}
	return r, nil
}

type overviewPage struct {
	Runner runner
	// Shortfall is why the last run stopped, or what it missed.
	Shortfall string
	Charts    []barChart
	Before    string
	Types     []typeView
	Items     []itemRow
}

func (p crawlPages) overview(_ request, o openCrawl) (view, error) {
	runner, err := p.runnerOf(o)
	coverage, coverageErr := o.CoverageWithoutHosts()
	activity, activityErr := o.Activity()
	items, itemsErr := latestItems(o)
	if err = cmp.Or(err, coverageErr, activityErr, itemsErr); err != nil {
		return view{}, err
	}
	var expect spider.Expectations
	_ = json.Unmarshal(runner.Expect, &expect) // there are none if the run has stored none
	data := overviewPage{
		Runner: runner, Charts: append(activityCharts(activity), windowsChart(coverage.Windows)), Items: items,
		Before: coverage.Before, Types: typeViews(coverage, expect, o.status.Requests.Finished()),
	}
	if runs := o.status.Runs; len(runs) > 0 && runs[len(runs)-1].Window == o.status.Window {
		data.Shortfall = runs[len(runs)-1].Reason
	}
	return page("crawl", data), nil
}

type hostsPage struct {
	Hosts  []hostView
	Paging paging
	// IsTruncated says that only the largest hosts are listed.
	IsTruncated bool
}

type hostView struct {
	crawl.Tally
	Pause *crawl.Pause
}

// hosts lists the paused hosts first.
func (crawlPages) hosts(r request, o openCrawl) (view, error) {
	coverage, err := o.Coverage()
	tallies := coverage.Hosts
	data := hostsPage{IsTruncated: len(tallies) == store.MaxListed}
	for _, pause := range o.status.Paused {
		host := hostView{crawl.Tally{Name: pause.Host}, &pause}
		if i := slices.IndexFunc(tallies, func(t crawl.Tally) bool { return t.Name == pause.Host }); i >= 0 {
			host.Tally = tallies[i]
			tallies = slices.Delete(tallies, i, i+1)
		}
		data.Hosts = append(data.Hosts, host)
	}
	for _, tally := range tallies {
		data.Hosts = append(data.Hosts, hostView{Tally: tally})
	}
	data.Hosts, data.Paging = pageOf(r, "from", data.Hosts, pageSize)
	return page("hosts", data), err
}

// unpause lifts both the crawl's own pause and the one that the server's jobs share.
func (p crawlPages) unpause(r request, o openCrawl) (view, error) {
	host := r.text("host")
	if p.Hosts != nil {
		p.Hosts.Unpause(host)
	}
	err := o.Unpause(func(name string) bool { return name == host }, func(crawl.Host) {})
	return redirect(o.path(), "%s may be asked again.", host), err
}

type runsPage struct {
	Runs                                 []crawl.Run
	Windows                              []crawl.Window
	Sweeps                               []requestSweepView
	RunPaging, WindowPaging, SweepPaging paging
}

type requestSweepView struct {
	crawl.Sweep
	// Rest is the query for the preview of what an unfinished sweep has left.
	Rest    string
	CanUndo bool
}

// canUndo reports whether a sweep has drops that none of the other sweeps has taken back. An undo that had a filter or was cut
// short does not count, since it may have left some requests out.
func canUndo(s crawl.Sweep, others []crawl.Sweep) bool {
	undo := fmt.Sprintf(`--sweep "%d" --retry`, s.ID)
	undoes := func(later crawl.Sweep) bool {
		return later.ID > s.ID && later.Cursor >= s.Cursor && sweep.WithoutPreview(later.Definition) == undo
	}
	return s.Changed > 0 && strings.Contains(s.Definition, "--drop") && !slices.ContainsFunc(others, undoes)
}

func (crawlPages) runs(r request, o openCrawl) (view, error) {
	const size = 15
	coverage, err := o.CoverageWithoutHosts()
	var data runsPage
	for _, s := range slices.Backward(coverage.Sweeps) {
		v := requestSweepView{Sweep: s}
		if s.Window == o.status.Window {
			v.Rest, v.CanUndo = previewQuery(s.Definition), canUndo(s, coverage.Sweeps)
		}
		v.Definition = sweep.WithoutPreview(s.Definition)
		data.Sweeps = append(data.Sweeps, v)
	}
	slices.Reverse(o.status.Runs)
	slices.Reverse(coverage.Windows)
	data.Runs, data.RunPaging = pageOf(r, "runs", o.status.Runs, size)
	data.Windows, data.WindowPaging = pageOf(r, "windows", coverage.Windows, size)
	data.Sweeps, data.SweepPaging = pageOf(r, "sweeps", data.Sweeps, size)
	return page("runs", data), err
}
