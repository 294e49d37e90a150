package dashboard

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// jobsSection is a section of Scrapyd's /jobs page, which has the layout that ScrapydWeb's regular expressions expect.
type jobsSection struct {
	Title string
	Rows  []jobsRow
}

type jobsRow struct {
	Project, Spider, ID, PID, Start, Runtime, Finish, Log, Items, Outcome string
	Seq                                                                   int64
	Signals                                                               int
}

type scrapydJobsPage struct {
	Sections []jobsSection
	// MorePending is how many pending jobs are not listed.
	MorePending int64
}

func (p jobPages) forScrapyd(r request) (view, error) {
	v, err := p.Queue.Overview(queue.OverviewQuery{Pending: 1000, Finished: p.MaxListed, Shares: p.Shares})
	oneLine := strings.NewReplacer("\n", " ", "\r", " ").Replace
	rows := func(jobs []*job.Job) (all []jobsRow) {
		for _, j := range jobs {
			row := jobsRow{Project: j.Project, Spider: oneLine(j.Spider), ID: oneLine(j.ID), Seq: j.Seq, Signals: len(j.Signals)}
			if j.PID != 0 || j.State.IsTerminal() {
				took := int(cmp.Or(j.Ended, time.Now()).Sub(j.Started).Seconds())
				row.PID, row.Start = fmt.Sprint(j.PID), human.Clock(j.Started)
				row.Runtime = fmt.Sprintf("%d:%02d:%02d", took/3600, took/60%60, took%60)
				row.Log, row.Items = p.fileLinks(r, j)
			}
			if j.State.IsTerminal() {
				row.PID, row.Finish, row.Outcome = "", human.Clock(j.Ended), j.State.String()
			}
			all = append(all, row)
		}
		return all
	}
	running, starting := v.SplitStarting()
	return page("jobs", scrapydJobsPage{
		Sections: []jobsSection{
			{"Pending", rows(append(starting, v.Pending...))},
			{"Running", rows(running)},
			{"Finished", rows(v.Finished)},
		},
		MorePending: v.Total[job.Pending] - int64(len(v.Pending)),
	}), err
}
