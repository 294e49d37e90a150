package main

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// sweep drops half of two million requests under a crawl. That crawl takes one
// request at a time, so each gap between two of its requests has its commits in it.
func sweep(w *workshop) error {
	var mu sync.Mutex
	var times []time.Time
	running := make(chan struct{})
	site, _, err := w.fillQueue(2_000_000, func() {
		mu.Lock()
		defer mu.Unlock()
		if times = append(times, time.Now()); len(times) == 100 {
			close(running)
		}
	})
	if err != nil {
		return err
	}
	defer site.Close()
	kill, err := w.startCrawl("--concurrency", "1")
	if err != nil {
		return err
	}
	<-running
	c, err := w.run("dogged", "sweep", "requests", "--url", "*/calendar/*", "--drop")
	kill()
	mu.Lock()
	defer mu.Unlock()
	var gaps []time.Duration
	for i := 100; i < len(times); i++ {
		gaps = append(gaps, times[i].Sub(times[i-1]).Round(100*time.Microsecond))
	}
	if slices.Sort(gaps); err == nil {
		fmt.Printf("swept in %v, peak %.0f MB; the crawl made %d requests, %v apart at the median, %v at the 99th percentile, %v at most\n",
			c.wall.Round(100*time.Millisecond), c.peakMB, len(gaps), gaps[len(gaps)/2], gaps[len(gaps)*99/100], gaps[len(gaps)-1])
	}
	return err
}
