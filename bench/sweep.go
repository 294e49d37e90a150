package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// sweep drops half of two million requests while a crawl is running. The crawl makes one request at a time, so the gap
// between two requests includes a commit, and shows how long the sweep delays it.
func sweep(w *workspace) error {
	var mu sync.Mutex
	var times []time.Time
	running := make(chan struct{})
	site := listsSite(func() {
		mu.Lock()
		defer mu.Unlock()
		times = append(times, time.Now())
		if len(times) == 100 {
			close(running)
		}
	})
	defer site.Close()
	if err := w.write("lists.yaml", fmt.Sprintf(listsSpider, site.URL+"/list/1")); err != nil {
		return err
	}
	crawl := []string{"crawl", "lists.yaml", "--ignore-robots", "--concurrency", "1"}
	if _, err := w.run("dogged", append(crawl, "--max-pages", strconv.Itoa(lists))...); err != nil { // to fill the queue
		return err
	}
	p, err := launch(w.command("dogged", crawl...))
	if err != nil {
		return err
	}
	<-running
	c, err := w.run("dogged", "sweep", "requests", "--url", "*/calendar/*", "--drop")
	p.stop(os.Kill)
	if err != nil {
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	var gaps []time.Duration
	for i := 100; i < len(times); i++ {
		gaps = append(gaps, times[i].Sub(times[i-1]).Round(100*time.Microsecond))
	}
	slices.Sort(gaps)
	fmt.Printf("swept in %v, peak %.0f MB; the crawl made %d requests, %v apart at the median, %v at the 99th percentile, %v at most\n",
		c.wall.Round(100*time.Millisecond), c.peakMB, len(gaps), gaps[len(gaps)/2], gaps[len(gaps)*99/100], gaps[len(gaps)-1])
	return nil
}

const lists, linksPerList = 400, 5000

// listsSpider gives list pages a higher priority, so that leaf pages pile up in the queue.
const listsSpider = `
name: lists
start: %s
pages:
  start: {follow: [{css: a.list, priority: 1}, {css: a.leaf, as: leaf}]}
  leaf:
`

// listsSite serves a chain of list pages that link to leaf pages. It calls leaf for each request that is not for a list.
func listsSite(leaf func()) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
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
}
