package launcher

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/sys/child"
)

// running is a job with a process.
type running struct {
	job        *job.Job
	process    *child.Process
	reportPath string
	began      time.Time

	report      job.Report
	read        time.Time
	delivered   int // of the job's signals
	interrupted time.Time
	overdue     bool
	end         *os.ProcessState // set before it is sent to the loop
}

// start returns the news of a job's process, or of why it has none.
func (l *Launcher) start(j *job.Job) job.Update {
	r := &running{
		job: j, reportPath: filepath.Join(l.Scratch, fmt.Sprint("report-", j.Seq)),
		began: time.Now(), report: job.Report{Counts: j.Counts},
	}
	if err := l.spawn(r); err != nil {
		l.Log.Error("a job could not start", "project", j.Project, "spider", j.Spider, "job", j.ID, "error", err)
		u := job.Update{Seq: j.Seq, State: job.Failed, Reason: "it could not start: " + err.Error(), Counts: j.Counts}
		if !errors.As(err, new(job.Refusal)) { // this server's own trouble, such as a full disk, must not burn through the queue
			u.State, u.Crashed, l.restUntil = job.Pending, true, time.Now().Add(rest)
		}
		return u
	}
	l.Log.Info("a job started", "project", j.Project, "spider", j.Spider,
		"job", j.ID, "number", j.Starts[len(j.Starts)-1], "pid", r.process.PID())
	l.children[j.Seq] = r
	go func() {
		r.end = r.process.Wait()
		l.ended <- r
	}()
	return r.progress()
}

func (l *Launcher) spawn(r *running) error {
	location, err := l.Store.Location()
	if err != nil {
		return err
	}
	command, err := l.Shelf.Command(r.job, location)
	if err != nil {
		return err
	}
	log, items, err := l.Files.prepare(r.job)
	if err != nil {
		return err
	}
	defer log.Close()
	command.Output = log
	command.Env = append(command.Env, job.ReportEnv+"="+r.reportPath, job.ItemsEnv+"="+items)
	if r.job.Retried {
		command.Env = append(command.Env, job.RetryEnv+"=1")
	}
	r.process, err = child.Start(command)
	return err
}

func (r *running) progress() job.Update {
	return job.Update{Seq: r.job.Seq, PID: r.process.PID(), Counts: r.report.Counts, State: job.Running}
}

func (r *running) readReport() {
	var report job.Report
	if data, err := os.ReadFile(r.reportPath); err == nil && json.Unmarshal(data, &report) == nil {
		r.report = report
	}
}

// watch holds the job to its time limit, and reports whether its counts have changed.
func (r *running) watch(now time.Time) bool {
	switch limit := r.job.MaxTime; {
	case !r.interrupted.IsZero() && now.Sub(r.interrupted) > r.grace():
		r.process.Signal(syscall.SIGKILL)
	case r.interrupted.IsZero() && limit > 0 && now.Sub(r.began) > limit:
		r.overdue = true
		r.interrupt(now)
	}
	const every = 500 * time.Millisecond
	if now.Sub(r.read) < every {
		return false
	}
	before := r.report.Counts
	r.read = now
	r.readReport()
	return r.report.Counts != before
}

// grace is no longer than a short time limit, which would otherwise mean little.
func (r *running) grace() time.Duration {
	if r.overdue {
		return min(grace, max(r.job.MaxTime, 2*time.Second))
	}
	return grace
}

func (r *running) interrupt(now time.Time) {
	if r.interrupted.IsZero() {
		r.interrupted = now
		r.process.Signal(syscall.SIGINT)
	}
}

func (r *running) deliver(signals []int) {
	for ; r.delivered < len(signals); r.delivered++ {
		r.process.Signal(syscall.Signal(signals[r.delivered]))
	}
}

// result judges a process that has ended. One that did not say that it had reached its end has crashed, whatever its exit code.
func (r *running) result(stopping bool) job.Update {
	r.readReport()
	_ = os.Remove(r.reportPath) // the folder is emptied at the next start
	u := job.Update{Seq: r.job.Seq, Counts: r.report.Counts, State: job.Failed, Reason: r.report.Reason}
	switch code, final := r.end.ExitCode(), r.report.Final; {
	case final && code == 0:
		u.State = job.Succeeded
	case final && code == 3:
		u.State = job.Short
	case r.overdue:
		u.Reason = fmt.Sprintf("it passed its time limit of %v", r.job.MaxTime)
	case final && (code == 1 || code == 2):
		u.Reason = cmp.Or(u.Reason, r.end.String())
	case stopping:
		u.State, u.Reason = job.Pending, "its server was stopped"
	default:
		u.State, u.Crashed, u.Reason = job.Pending, true, fmt.Sprintf("its process ended with %q", r.end)
	}
	return u
}
