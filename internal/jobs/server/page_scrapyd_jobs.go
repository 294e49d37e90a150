package server

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
)

// jobsSection is a section of Scrapyd's /jobs page, which has the layout that ScrapydWeb's regular expressions expect.
type jobsSection struct {
	Title string
	Rows  []jobsRow
}

type jobsRow struct{ Project, Spider, ID, PID, Start, Runtime, Finish, Log, Items, Outcome string }

func (s *server) scrapydJobs(w http.ResponseWriter, r *http.Request) {
	v, err := s.queue.Overview(queue.OverviewQuery{Pending: 1000, Finished: s.MaxListed, Shares: s.Shares})
	oneLine := strings.NewReplacer("\n", " ", "\r", " ").Replace
	rows := func(jobs []*job.Job) (all []jobsRow) {
		for _, j := range jobs {
			row := jobsRow{Project: j.Project, Spider: oneLine(j.Spider), ID: oneLine(j.ID)}
			if l := s.listedJob(j); l.fileURLs != nil {
				took := int(cmp.Or(j.Ended, time.Now()).Sub(j.Started).Seconds())
				row.Start = l.StartTime[:len(time.DateTime)]
				row.Runtime = fmt.Sprintf("%d:%02d:%02d", took/3600, took/60%60, took%60)
				row.Log, row.Items = escapedURL(s.base(r), l.LogURL), escapedURL(s.base(r), l.ItemsURL)
				row.PID = fmt.Sprint(j.PID)
				if j.State.IsTerminal() {
					row.PID, row.Finish, row.Outcome = "", l.EndTime[:len(time.DateTime)], l.State
				}
			}
			all = append(all, row)
		}
		return all
	}
	running, starting := splitStarting(v.Running)
	show(s, w, r, "jobs", []jobsSection{
		{"Pending", rows(append(starting, v.Pending...))}, {"Running", rows(running)}, {"Finished", rows(v.Finished)},
	}, err)
}
