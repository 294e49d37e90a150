package queue

import (
	"cmp"
	"errors"
	"syscall"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// scheduleCall is a call of Schedule that waits for its commit.
type scheduleCall struct {
	job.Spec
	id    string
	check func(*job.Version) error
	job   *job.Job
	err   error
	done  chan struct{}
}

// Schedule adds a job, and returns when that is on disk. An empty id gets a random one.
// Check, which may be nil, is asked about the version that would run it now.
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

// commitScheduleCalls commits together all the calls that came during the last commit.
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

// Cancel drops the pending jobs that have an id, and has those that run sent a signal.
// It returns them as they were. A seq that is not zero picks one of them.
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
