package queue

import (
	"cmp"
	"errors"
	"syscall"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/sys/child"
)

// scheduleCall is a call of Schedule that is waiting for its commit.
type scheduleCall struct {
	job.Spec
	id   string
	once bool
	job  *job.Job
	err  error
	done chan struct{}
}

// Schedule adds a job, and returns once the job is on disk. An empty id gets a random one.
func (q *Queue) Schedule(spec job.Spec, id string) (*job.Job, error) {
	return q.schedule(&scheduleCall{Spec: spec, id: id})
}

// ScheduleOnce is [Queue.Schedule], except that it returns the project's job with that id if there already is one.
func (q *Queue) ScheduleOnce(spec job.Spec, id string) (*job.Job, error) {
	return q.schedule(&scheduleCall{Spec: spec, id: id, once: id != ""})
}

func (q *Queue) schedule(call *scheduleCall) (*job.Job, error) {
	if err := call.Check(); err != nil {
		return nil, err
	}
	call.done = make(chan struct{})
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
				call.job, call.err = nil, nil // the transaction may be run again
				if call.once {
					if call.job = cmp.Or(t.jobsWithID(call.id, call.Project)...); call.job != nil {
						continue
					}
				}
				if _, call.err = t.versions.resolve(&call.Spec, q.options.Check); call.err == nil {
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

// Cancel ends a project's pending jobs that have an id, and stores the signal for the servers of the running ones to send.
// If only is not nil, it chooses among those jobs. Cancel returns the jobs as they were before.
func (q *Queue) Cancel(id, project string, signal syscall.Signal, only func(*job.Job) bool) ([]job.Job, error) {
	return changeJobs(q, driver.Write, time.Now(), func(t *queueTx) (before []job.Job, _ error) {
		for _, j := range t.jobsWithID(id, project) {
			if j.State.IsTerminal() || only != nil && !only(j) {
				continue
			}
			before = append(before, *j)
			if j.State == job.Running {
				j.Signals = append(j.Signals, int(signal))
				j.Cancelling = j.Cancelling || child.IsTerminating(signal)
			} else {
				t.end(j, job.Cancelled, "cancelled while it was pending")
			}
			t.save(j)
		}
		return before, nil
	})
}
