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
	r := jobReporter{
		reportPath: os.Getenv(job.ReportEnv),
		itemsPath:  os.Getenv(job.ItemsEnv),
		pacer:      os.Getenv(job.PacerEnv),
		retry:      os.Getenv(job.RetryEnv) != "",
	}
	for _, name := range []string{job.ReportEnv, job.ItemsEnv, job.RetryEnv, job.PacerEnv} {
		_ = os.Unsetenv(name)
	}
	return r
}

// writeReport replaces the report file atomically. It takes the results of json.Marshal.
func (r *jobReporter) writeReport(data []byte, err error) error {
	if err != nil || r.reportPath == "" {
		return err
	}
	return errors.Join(os.WriteFile(r.reportPath+".new", data, 0o600), os.Rename(r.reportPath+".new", r.reportPath))
}

func (r *jobReporter) setCounts(s *crawl.Status) {
	q := s.Requests
	r.report.Counts = job.Counts{Pages: q.Done, Items: s.Items.Stored, Failed: q.Failed, Pending: q.Left()}
}

// reportPeriodically reports the crawl's counts until stop is called.
func (r *jobReporter) reportPeriodically(status func() (*crawl.Status, error)) (stop func()) {
	if r.reportPath == "" {
		return func() {}
	}
	isFirst := true
	report := func() {
		if s, err := status(); err == nil {
			if r.setCounts(s); isFirst {
				r.report.PagesBefore, isFirst = s.Requests.Done, false
			}
			_ = r.writeReport(json.Marshal(r.report)) // the next report may succeed
		}
	}
	report()
	return background.Every(500*time.Millisecond, report)
}

// writeFinalReport tells the server that the process did not crash. Without this report, the job is started again.
func (r *jobReporter) writeFinalReport(err error) {
	if _, reported := errors.AsType[exitCode](err); err != nil && !reported {
		r.report.Reason = err.Error()
	}
	r.report.Final = true
	_ = r.writeReport(json.Marshal(r.report))
}
