package queue

import (
	"cmp"
	"errors"
	"syscall"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// scheduleCall is a call of Schedule that is waiting for its commit.
type scheduleCall struct {
	job.Spec
	id    string
	check func(*job.Version) error
	job   *job.Job
	err   error
	done  chan struct{}
}

// Schedule adds a job, and returns once the job is on disk. An empty id gets a random one. If check is
// not nil, it is called with the version that would run the job now, and its error rejects the job.
func (q *Queue) Schedule(spec job.Spec, id string, check func(*job.Version) error) (*job.Job, error) {
	call := &scheduleCall{Spec: spec, id: id, check: check, done: make(chan struct{})}
	select {
	case q.scheduleCalls <- call:
	case <-q.closing:
		return nil, errors.New("the server is stopping")
	}
	<-call.done
	return call.job, call.err
}

// commitScheduleCalls is a group commit: the calls that arrive during one commit share the next transaction.
func (q *Queue) commitScheduleCalls() {
	defer close(q.closed)
	const maxGroup = 256
	for {
		var group []*scheduleCall
		select {
		case first := <-q.scheduleCalls:
			group = append(group, first)
		case <-q.closing:
			return
		}
		for waiting := true; waiting && len(group) < maxGroup; {
			select {
			case next := <-q.scheduleCalls:
				group = append(group, next)
			default:
				waiting = false
			}
		}
		err := q.change(func(t *queueTx) error {
			for _, call := range group {
				call.job = nil
				_, call.err = t.versions.resolve(&call.Spec, call.check)
				if call.err == nil {
					call.job = t.add(call.Spec, call.id, "")
				}
			}
			return nil
		})
		for _, call := range group {
			call.err = cmp.Or(err, call.err)
			close(call.done)
		}
	}
}

// Cancel acts on the jobs that have an id or, if seq is not zero, only on the one among them with that Seq.
// It ends the pending jobs, and stores the signal for the servers of the running ones to send. The argument
// ends says whether that signal is meant to end a job. Cancel returns the jobs as they were before.
func (q *Queue) Cancel(id, project string, seq int64, signal syscall.Signal, ends bool) ([]job.Job, error) {
	return changeJobs(q, driver.Write, time.Now(), func(t *queueTx) (before []job.Job, _ error) {
		for _, j := range t.jobsWithID(id, project) {
			if j.State.IsTerminal() || seq != 0 && j.Seq != seq {
				continue
			}
			before = append(before, *j)
			if j.State == job.Running {
				j.Signals = append(j.Signals, int(signal))
				j.Cancelling = j.Cancelling || ends
			} else {
				t.end(j, job.Cancelled, "cancelled while it was pending")
			}
			t.save(j)
		}
		return before, nil
	})
}
