package engine

import "sync"

// workers are goroutines that take one task after another. A new one for each
// request would have to grow its stack anew.
type workers struct {
	tasks   chan func()
	running sync.WaitGroup
}

func newWorkers() *workers { return &workers{tasks: make(chan func())} }

// run hands a task to a worker that is idle, or else to a new one.
func (w *workers) run(task func()) {
	select {
	case w.tasks <- task:
	default:
		w.running.Go(func() {
			for more := true; more; task, more = <-w.tasks {
				task()
			}
		})
	}
}

// close waits for the tasks that are under way.
func (w *workers) close() {
	close(w.tasks)
	w.running.Wait()
}
