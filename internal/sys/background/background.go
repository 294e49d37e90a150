// Package background runs a goroutine that its starter can stop and wait for.
package background

import "time"

// Go starts work, which is to return soon after done is closed. Stop closes that, and waits for it.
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

// Every calls step at an interval, the first time after one has passed, until stop.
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
