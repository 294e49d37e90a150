package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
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
		times = append(times, time.Now())
		if len(times) == 100 {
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
	slices.Sort(gaps)
	if err == nil {
		fmt.Printf("swept in %v, peak %.0f MB; the crawl made %d requests, %v apart at the median, %v at the 99th percentile, %v at most\n",
			c.wall.Round(100*time.Millisecond), c.peakMB, len(gaps), gaps[len(gaps)/2], gaps[len(gaps)*99/100], gaps[len(gaps)-1])
	}
	return err
}

const linksPerList = 5000

// The lists go first, so the leaves pile up.
const listsSpider = `
name: lists
start: %s
pages:
  start: {follow: [{css: a.list, priority: 1}, {css: a.leaf, as: leaf}]}
  leaf:
`

// fillQueue queues n leaves by a real crawl, and calls leaf whenever one is fetched later.
func (w *workshop) fillQueue(n int, leaf func()) (*httptest.Server, cost, error) {
	lists := n / linksPerList
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		list, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/list/"))
		if err != nil {
			leaf()
			return
		}
		for i := range linksPerList {
			fmt.Fprintf(out, `<a class=leaf href="/%s/section-%d/page-%d.html">`, []string{"products", "calendar"}[i%2], list, i)
		}
		if list < lists {
			fmt.Fprintf(out, `<a class=list href="/list/%d">`, list+1)
		}
	}))
	if err := os.WriteFile(w.path("lists.yaml"), fmt.Appendf(nil, listsSpider, site.URL+"/list/1"), 0o600); err != nil {
		return site, cost{}, err
	}
	c, err := w.run("dogged", append(crawlLists, "--max-pages", strconv.Itoa(lists), "--concurrency", "1")...)
	return site, c, err
}

var crawlLists = []string{"crawl", "lists.yaml", "--ignore-robots"}

// startCrawl starts on the leaves, and returns what kills the crawl.
func (w *workshop) startCrawl(flags ...string) (kill func(), err error) {
	command := exec.Command(w.path("dogged"), append(crawlLists, flags...)...)
	command.Dir = w.dir
	return func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	}, command.Start()
}
