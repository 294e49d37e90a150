package server

import (
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
)

// jobView is a job as the dashboard shows it. Rates are its recent pages a second.
type jobView struct {
	job.Entry
	Rates []float64
	// Note explains a pending job's position in the queue, when its priority does not.
	Note string
}

type totals struct{ Running, Pending, Succeeded, FailedOrShort int64 }

func totalsOf(t job.StateCounts) totals {
	return totals{t[job.Running], t[job.Pending], t[job.Succeeded], t[job.Failed] + t[job.Short]}
}

type queuePage struct {
	Total                      totals
	Slots                      int64
	Servers                    []job.Server
	Rates                      []float64
	Running, Pending, Finished []jobView
}

func (s *server) jobViews(jobs []*job.Job) (all []jobView) {
	for _, j := range jobs {
		view := jobView{Entry: j.Entry()}
		switch j.State {
		case job.Running:
			view.Rates = s.launcher.Meter.Rates(j.Seq, time.Now())
		case job.Pending:
			view.Note = map[job.Lane]string{job.LaneResumed: "starts again", job.LaneBlocked: "waits for its crawl"}[j.Lane]
		}
		all = append(all, view)
	}
	return all
}

func (s *server) queuePage(w http.ResponseWriter, r *http.Request) {
	v, err := s.queue.Overview(queue.OverviewQuery{Pending: 50, Finished: 20, Shares: s.Shares})
	page := queuePage{
		Total: totalsOf(v.Total), Servers: v.Servers, Rates: s.launcher.Meter.Rates(0, time.Now()),
		Running: s.jobViews(v.Running), Pending: s.jobViews(v.Pending), Finished: s.jobViews(v.Finished),
	}
	for _, server := range v.Servers {
		page.Slots += int64(server.Slots)
	}
	show(s, w, r, "queue", page, err)
}
