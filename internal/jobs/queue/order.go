package queue

import (
	"cmp"
	"errors"
	"syscall"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// order is a call of Schedule that waits for its commit.
type order struct {
	job.Order
	id    string
	check func(*job.Version) error
	job   *job.Job
	err   error
	done  chan struct{}
}

// Schedule adds a job, and returns when that is on disk. An empty id gets a random one.
// Check, which may be nil, is asked about the version that would run it now.
func (q *Queue) Schedule(o job.Order, id string, check func(*job.Version) error) (*job.Job, error) {
	call := &order{Order: o, id: id, check: check, done: make(chan struct{})}
	select {
	case q.orders <- call:
	case <-q.closing:
		return nil, errors.New("the server is stopping")
	}
	<-call.done
	return call.job, call.err
}

// takeOrders commits together all the calls that came during the last commit.
func (q *Queue) takeOrders() {
	defer close(q.closed)
	const most = 256
	for {
		var group []*order
		select {
		case first := <-q.orders:
			group = append(group, first)
		case <-q.closing:
			return
		}
		for waiting := true; waiting && len(group) < most; {
			select {
			case next := <-q.orders:
				group = append(group, next)
			default:
				waiting = false
			}
		}
		err := q.alter(func(t *queueTx) error {
			for _, call := range group {
				call.job = nil
				_, call.err = t.versions.resolve(&call.Order, call.check)
				if call.err == nil {
					call.job = t.add(call.Order, call.id, "")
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
	return changeJobs(q, driver.Write, time.Now(), func(t *queueTx) (were []job.Job, _ error) {
		for _, j := range t.jobsNamed(id, project) {
			if j.State.Over() || seq != 0 && j.Seq != seq {
				continue
			}
			were = append(were, *j)
			if j.State == job.Running {
				j.Signals = append(j.Signals, int(signal))
				j.Cancelling = j.Cancelling || ends
			} else {
				t.end(j, job.Cancelled, "cancelled while it was pending")
			}
			t.save(j)
		}
		return were, nil
	})
}
