package background

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestStopWaitsForTheWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		stop := Go(func(done <-chan struct{}) {
			<-done
			time.Sleep(time.Second)
		})
		time.Sleep(time.Minute)
		stop()
		if took := time.Since(began); took != time.Minute+time.Second {
			t.Errorf("stop returned after %v", took)
		}
	})
}

func TestEvery(t *testing.T) {
	for name, c := range map[string]struct {
		stepTakes, stopAt, wantStopped int // in seconds, with an interval of 10
		wantSteps                      []int
	}{
		"stopped before the first step": {0, 9, 9, nil},
		"stopped between steps":         {3, 35, 35, []int{10, 20, 30}},
		"stopped during a step":         {3, 21, 23, []int{10, 20}},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			now := func() int { return int(time.Since(began).Seconds()) }
			var steps []int
			stop := Every(10*time.Second, func() {
				steps = append(steps, now())
				time.Sleep(time.Duration(c.stepTakes) * time.Second)
			})
			time.Sleep(time.Duration(c.stopAt) * time.Second)
			stop()
			stopped := now()
			time.Sleep(time.Minute)
			if !slices.Equal(steps, c.wantSteps) || stopped != c.wantStopped {
				t.Errorf("%s: steps at %v, stopped at %d", name, steps, stopped)
			}
		})
	}
}
