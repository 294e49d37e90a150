// Package background runs goroutines that the caller can stop and wait for.
package background

import "time"

// Go runs work in a goroutine. stop closes done and waits for work to return, which work should do promptly.
func Go(work func(done <-chan struct{})) (stop func()) {
	done, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		work(done)
	}()
	return func() {
		close(done)
		<-ended
	}
}

// Every calls step once per interval until stop is called. The first call comes after one interval.
func Every(interval time.Duration, step func()) (stop func()) {
	return Go(func(done <-chan struct{}) {
		for ticks := time.Tick(interval); ; step() {
			select {
			case <-done:
				return
			case <-ticks:
			}
		}
	})
}
