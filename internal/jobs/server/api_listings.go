package server

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/params"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/text/units"
)

// listedJob is a job in a listing, with Scrapyd's keys as well as dogged's.
type listedJob struct {
	job.Entry
	StartTime string `json:"start_time,omitempty"`
	EndTime   string `json:"end_time,omitempty"`
	*fileURLs
}

type fileURLs struct {
	LogURL   *string `json:"log_url"`
	ItemsURL *string `json:"items_url"`
}

func scrapydTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("2006-01-02 15:04:05.000000")
}

func (s *api) listedJob(j *job.Job) listedJob {
	l := listedJob{Entry: j.Entry()}
	if scrapydStateOf(j) < scrapydRunning {
		return l
	}
	l.StartTime, l.EndTime, l.fileURLs = scrapydTime(j.Started), scrapydTime(j.Ended), s.urlsOf(j)
	return l
}

func (s *api) urlsOf(j *job.Job) *fileURLs {
	orNull := func(url string) *string {
		if url == "" {
			return nil
		}
		return &url
	}
	log, items := s.Files.URLs(j)
	return &fileURLs{orNull(log), orNull(items)}
}

func (s *api) listedJobs(jobs []*job.Job) []listedJob {
	all := []listedJob{}
	for _, j := range jobs {
		all = append(all, s.listedJob(j))
	}
	return all
}

const listPageSize = 5000

// listJobs lists every pending job, reading them a page at a time. The first page comes from the same
// snapshot as the running and finished jobs, so a job that starts meanwhile is not missed.
func (s *api) listJobs(c *params.Call) (response, error) {
	project := s.project(c)
	v, err := s.queue.Overview(queue.OverviewQuery{Project: project, Pending: listPageSize, Finished: s.MaxListed})
	if err = cmp.Or(c.Err, err); err != nil {
		return nil, err
	}
	running, starting := v.SplitStarting()
	pending := func(w io.Writer) (err error) {
		fmt.Fprint(w, `,"pending":[`)
		separator := ""
		for jobs := slices.Concat(starting, v.Pending); len(jobs) > 0 && err == nil; {
			for _, j := range jobs {
				data, _ := rawjson.Marshal(s.listedJob(j)) // this cannot fail, since the job was stored as JSON
				_, err = fmt.Fprintf(w, "%s%s", separator, data)
				separator = ","
			}
			if len(jobs) < listPageSize || err != nil {
				break
			}
			jobs, err = s.queue.PendingAfter(project, jobs[len(jobs)-1], listPageSize)
		}
		fmt.Fprint(w, "]")
		return err
	}
	return response{pending, member("running", s.listedJobs(running)), member("finished", s.listedJobs(v.Finished))}, nil
}

// jobs lists the jobs that have an id or match a filter, newest first. With neither, it lists the
// running jobs, the next to start, and the last to finish.
func (s *api) jobs(c *params.Call) (response, error) {
	var filter job.Filter
	c.Filter(&filter)
	limit := min(max(cmp.Or(params.Optional(c, "limit", units.ParseInt), 100), 1), 100_000)
	if c.Err != nil {
		return nil, c.Err
	}
	var jobs []*job.Job
	var err error
	switch {
	case c.Params.Has("job"):
		jobs, err = s.queue.JobsWithID(c.Params.Get("job"), "")
		slices.Reverse(jobs)
		jobs = slices.DeleteFunc(jobs, func(j *job.Job) bool { return !filter.Match(j, time.Now()) })
	case filter.IsSet():
		err = s.queue.EachJob(&filter, func(j *job.Job) bool {
			jobs = append(jobs, j)
			return len(jobs) < limit && c.Context().Err() == nil
		})
	default:
		var v *job.Overview
		v, err = s.queue.Overview(queue.OverviewQuery{Pending: limit, Finished: limit, Shares: s.Shares})
		jobs = slices.Concat(v.Running, v.Pending, v.Finished)
	}
	all := s.listedJobs(jobs)
	for i, j := range jobs {
		if all[i].fileURLs == nil && len(j.Starts) > 0 {
			all[i].fileURLs = s.urlsOf(j)
		}
	}
	return response{member("jobs", all)}, err
}
