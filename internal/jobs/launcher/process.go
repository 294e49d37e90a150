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
	"github.com/dogged-crawler/dogged/internal/jobs/project"
	"github.com/dogged-crawler/dogged/internal/sys/child"
)

// jobProcess is a running job's child process.
type jobProcess struct {
	job        *job.Job
	process    *child.Process
	reportPath string
	started    time.Time

	report      job.Report
	lastRead    time.Time
	signalsSent int // how many of the job's Signals have been sent
	interrupted time.Time
	overdue     bool
	exitState   *os.ProcessState // set before the jobProcess is sent on Launcher.exited
}

// start starts a job's process. It returns an update with the pid, or with the reason why the process could not start.
func (l *Launcher) start(j *job.Job) job.Update {
	p := &jobProcess{
		job: j, reportPath: filepath.Join(l.Scratch, fmt.Sprint("report-", j.Seq)),
		started: time.Now(), report: job.Report{Counts: j.Counts, PagesBefore: j.Counts.Pages},
	}
	if err := l.spawn(p); err != nil {
		l.Log.Error("a job could not start", "project", j.Project, "spider", j.Spider, "job", j.ID, "error", err)
		u := job.Update{Seq: j.Seq, State: job.Failed, Reason: "it could not start: " + err.Error(), Counts: j.Counts}
		// This server's own trouble, such as a full disk, must not fail one job after another.
		if !errors.As(err, new(job.InputError)) {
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
	paths := project.Paths{Store: location, Log: l.Files.Log(p.job), Logs: l.Files.Logs, FeedSizes: l.Files.feedSizes(p.job)}
	command, err := l.Projects.Command(p.job, paths)
	if err != nil {
		return err
	}
	log, items, err := l.Files.prepare(p.job)
	if err != nil {
		return err
	}
	defer log.Close()
	command.Output = log
	command.Env = append(command.Env, job.ReportEnv+"="+p.reportPath, job.ItemsEnv+"="+items, job.PacerEnv+"="+l.Pacer)
	if p.job.Retried {
		command.Env = append(command.Env, job.RetryEnv+"=1")
	}
	p.process, err = child.Start(command)
	return err
}

func (p *jobProcess) progress() job.Update {
	return job.Update{
		Seq: p.job.Seq, PID: p.process.PID(), State: job.Running,
		Counts: p.report.Counts, PagesBefore: p.report.PagesBefore, Resumes: p.report.Resumes,
	}
}

func (p *jobProcess) readReport() {
	var report job.Report
	if data, err := os.ReadFile(p.reportPath); err == nil && json.Unmarshal(data, &report) == nil {
		p.report = report
	}
}

// monitor interrupts a job that has passed its time limit, and kills one that is slow to stop after an
// interrupt. It also reads the job's report, and returns whether it has changed.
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
	before := p.report
	p.lastRead = now
	p.readReport()
	return p.report != before
}

// gracePeriod is how long the job may take to stop. After a short time limit it is shorter than
// stopGrace, or a job with a limit of 5 seconds could run for 35.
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

// result returns the update for a process that has exited. Without a final report, no exit code is
// trusted: the job has crashed, unless its time limit or the server's stop interrupted it.
func (p *jobProcess) result(stopping bool) job.Update {
	p.readReport()
	_ = os.Remove(p.reportPath) // if this fails, the server's next start empties the folder
	u := p.progress()
	u.State, u.Reason, u.Ran = job.Failed, p.report.Reason, true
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
