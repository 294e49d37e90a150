package server

import (
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
)

// shownJob is a job with its recent pages a second.
type shownJob struct {
	job.Entry
	Rates []float64
	// Note says why it stands where it does in the queue, if its priority does not.
	Note string
}

type totals struct{ Running, Pending, Succeeded, FailedOrShort int64 }

func totalsOf(t job.Tally) totals {
	return totals{t[job.Running], t[job.Pending], t[job.Succeeded], t[job.Failed] + t[job.Short]}
}

type queuePage struct {
	Total                      totals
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
	v, err := s.queue.Overview(queue.OverviewQuery{Pending: 50, Finished: 20, Shares: s.Shares})
	page := queuePage{
		Total: totalsOf(v.Total), Servers: v.Servers, Rates: s.launcher.Meter.Rates(0, time.Now()),
		Running: s.shown(v.Running), Pending: s.shown(v.Pending), Finished: s.shown(v.Finished),
	}
	for _, server := range v.Servers {
		page.Slots += int64(server.Slots)
	}
	show(s, w, r, "queue", page, err)
}
