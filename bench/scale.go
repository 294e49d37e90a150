package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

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

// scale fills a queue, kills a run, and measures the next.
func scale(w *workshop) error {
	leaves := make(chan time.Time, 1)
	site, fill, err := w.fillQueue(*pending, func() {
		select {
		case leaves <- time.Now():
		default:
		}
	})
	if err != nil {
		return err
	}
	defer site.Close()
	file, err := os.Stat(w.path(".dogged/lists.db"))
	if err != nil {
		return err
	}
	fmt.Printf("queued %d requests in %v, peak %.0f MB; %d bytes on disk each\n",
		*pending, fill.wall.Round(time.Second), fill.peakMB, file.Size()/int64(*pending))

	kill, err := w.startCrawl()
	if err != nil {
		return err
	}
	for range 3000 {
		<-leaves
	}
	kill()
	site.CloseClientConnections()
	time.Sleep(100 * time.Millisecond) // for requests that the dead run had sent
	select {
	case <-leaves:
	default:
	}

	start := time.Now()
	resumed, err := w.run("dogged", append(crawlLists, "--max-pages", "100000")...)
	if err != nil {
		return err
	}
	status, err := w.run("dogged", "status")
	fmt.Printf("after a kill: first fetch in %v, peak %.0f MB over 100,000 pages (%v); status in %v\n",
		(<-leaves).Sub(start).Round(time.Millisecond), resumed.peakMB, resumed.wall.Round(time.Second), status.wall.Round(time.Millisecond))
	return err
}
