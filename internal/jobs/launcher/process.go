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

// jobProcess is a job with a process.
type jobProcess struct {
	job        *job.Job
	process    *child.Process
	reportPath string
	started    time.Time

	report      job.Report
	lastRead    time.Time
	signalsSent int // of the job's signals
	interrupted time.Time
	overdue     bool
	exitState   *os.ProcessState // set before it is sent to the loop
}

// start returns the news of a job's process, or of why it has none.
func (l *Launcher) start(j *job.Job) job.Update {
	p := &jobProcess{
		job: j, reportPath: filepath.Join(l.Scratch, fmt.Sprint("report-", j.Seq)),
		started: time.Now(), report: job.Report{Counts: j.Counts},
	}
	if err := l.spawn(p); err != nil {
		l.Log.Error("a job could not start", "project", j.Project, "spider", j.Spider, "job", j.ID, "error", err)
		u := job.Update{Seq: j.Seq, State: job.Failed, Reason: "it could not start: " + err.Error(), Counts: j.Counts}
		if !errors.As(err, new(job.InputError)) { // this server's own trouble, such as a full disk, must not burn through the queue
			u.State, u.Crashed, l.backoffUntil = job.Pending, true, time.Now().Add(startBackoff)
		}
		return u
	}
	l.Log.Info("a job started", "project", j.Project, "spider", j.Spider,
		"job", j.ID, "number", j.Starts[len(j.Starts)-1], "pid", p.process.PID())
	l.children[j.Seq] = p
	go func() {
		p.exitState = p.process.Wait()
		l.exited <- p
	}()
	return p.progress()
}

func (l *Launcher) spawn(p *jobProcess) error {
	location, err := l.Store.Location()
	if err != nil {
		return err
	}
	command, err := l.Projects.Command(p.job, location)
	if err != nil {
		return err
	}
	log, items, err := l.Files.prepare(p.job)
	if err != nil {
		return err
	}
	defer log.Close()
	command.Output = log
	command.Env = append(command.Env, job.ReportEnv+"="+p.reportPath, job.ItemsEnv+"="+items)
	if p.job.Retried {
		command.Env = append(command.Env, job.RetryEnv+"=1")
	}
	p.process, err = child.Start(command)
	return err
}

func (p *jobProcess) progress() job.Update {
	return job.Update{Seq: p.job.Seq, PID: p.process.PID(), Counts: p.report.Counts, State: job.Running}
}

func (p *jobProcess) readReport() {
	var report job.Report
	if data, err := os.ReadFile(p.reportPath); err == nil && json.Unmarshal(data, &report) == nil {
		p.report = report
	}
}

// monitor holds the job to its time limit, and reports whether its counts have changed.
func (p *jobProcess) monitor(now time.Time) bool {
	switch limit := p.job.MaxTime; {
	case !p.interrupted.IsZero() && now.Sub(p.interrupted) > p.gracePeriod():
		p.process.Signal(syscall.SIGKILL)
	case p.interrupted.IsZero() && limit > 0 && now.Sub(p.started) > limit:
		p.overdue = true
		p.interrupt(now)
	}
	const readInterval = 500 * time.Millisecond
	if now.Sub(p.lastRead) < readInterval {
		return false
	}
	before := p.report.Counts
	p.lastRead = now
	p.readReport()
	return p.report.Counts != before
}

// gracePeriod is no longer than a short time limit, which would otherwise mean little.
func (p *jobProcess) gracePeriod() time.Duration {
	if p.overdue {
		return min(stopGrace, max(p.job.MaxTime, 2*time.Second))
	}
	return stopGrace
}

func (p *jobProcess) interrupt(now time.Time) {
	if p.interrupted.IsZero() {
		p.interrupted = now
		p.process.Signal(syscall.SIGINT)
	}
}

func (p *jobProcess) sendSignals(signals []int) {
	for ; p.signalsSent < len(signals); p.signalsSent++ {
		p.process.Signal(syscall.Signal(signals[p.signalsSent]))
	}
}

// result judges a process that has ended. One that did not say that it had reached its end has crashed, whatever its exit code.
func (p *jobProcess) result(stopping bool) job.Update {
	p.readReport()
	_ = os.Remove(p.reportPath) // the folder is emptied at the next start
	u := job.Update{Seq: p.job.Seq, Counts: p.report.Counts, State: job.Failed, Reason: p.report.Reason}
	switch code, final := p.exitState.ExitCode(), p.report.Final; {
	case final && code == 0:
		u.State = job.Succeeded
	case final && code == 3:
		u.State = job.Short
	case p.overdue:
		u.Reason = fmt.Sprintf("it passed its time limit of %v", p.job.MaxTime)
	case final && (code == 1 || code == 2):
		u.Reason = cmp.Or(u.Reason, p.exitState.String())
	case stopping:
		u.State, u.Reason = job.Pending, "its server was stopped"
	default:
		u.State, u.Crashed, u.Reason = job.Pending, true, fmt.Sprintf("its process ended with %q", p.exitState)
	}
	return u
}
