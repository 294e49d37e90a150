package cli

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/sys/background"
)

// jobReporter is how a job's process reports to the server that started it. In a process that is not a job, it does nothing.
type jobReporter struct {
	reportPath, itemsPath, pacer string
	retry                        bool
	report                       job.Report
}

// newJobReporter reads the job's variables and removes them from the environment, so that a spider's own children do not
// report too.
func newJobReporter() jobReporter {
	link := jobReporter{
		reportPath: os.Getenv(job.ReportEnv), itemsPath: os.Getenv(job.ItemsEnv), retry: os.Getenv(job.RetryEnv) != "",
		pacer: os.Getenv(job.PacerEnv),
	}
	for _, name := range []string{job.ReportEnv, job.ItemsEnv, job.RetryEnv, job.PacerEnv} {
		_ = os.Unsetenv(name)
	}
	return link
}

// writeReport replaces the report file atomically. It takes the results of json.Marshal.
func (l *jobReporter) writeReport(data []byte, err error) error {
	if err != nil || l.reportPath == "" {
		return err
	}
	return errors.Join(os.WriteFile(l.reportPath+".new", data, 0o600), os.Rename(l.reportPath+".new", l.reportPath))
}

func (l *jobReporter) setCounts(s *crawl.Status) {
	q := s.Requests
	l.report.Counts = job.Counts{Pages: q.Done, Items: s.Items.Stored, Failed: q.Failed, Pending: q.Left()}
}

// reportPeriodically reports the crawl's counts until stop is called.
func (l *jobReporter) reportPeriodically(status func() (*crawl.Status, error)) (stop func()) {
	if l.reportPath == "" {
		return func() {}
	}
	isFirst := true
	report := func() {
		if s, err := status(); err == nil {
			if l.setCounts(s); isFirst {
				l.report.PagesBefore, isFirst = s.Requests.Done, false
			}
			_ = l.writeReport(json.Marshal(l.report)) // the next report may succeed
		}
	}
	report()
	return background.Every(500*time.Millisecond, report)
}

// writeFinalReport writes the final report, which tells the server that the process did not crash. Without it, the job is
// started again.
func (l *jobReporter) writeFinalReport(err error) {
	if _, said := errors.AsType[exitCode](err); err != nil && !said {
		l.report.Reason = err.Error()
	}
	l.report.Final = true
	_ = l.writeReport(json.Marshal(l.report))
}
