package engine

import "sync"

// pool runs tasks on goroutines that it reuses. A new goroutine for each request would have to grow its stack anew.
type pool struct {
	do      func(*Task)
	tasks   chan *Task
	running sync.WaitGroup
}

func newPool(do func(*Task)) *pool { return &pool{do: do, tasks: make(chan *Task)} }

// start hands a task to a goroutine that is idle, or else to a new one.
func (p *pool) start(t *Task) {
	select {
	case p.tasks <- t:
	default:
		p.running.Go(func() {
			for more := true; more; t, more = <-p.tasks {
				p.do(t)
			}
		})
	}
}

// close waits for the tasks that are under way.
func (p *pool) close() {
	close(p.tasks)
	p.running.Wait()
}
