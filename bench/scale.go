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

// scale fills a queue by a real crawl, kills a run, and measures the next.
func scale(w *workshop) error {
	lists := *pending / linksPerList
	leaves := make(chan time.Time, 1)
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		list, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/list/"))
		if err != nil {
			select {
			case leaves <- time.Now():
			default:
			}
			return
		}
		for i := range linksPerList {
			fmt.Fprintf(out, `<a class=leaf href="/catalogue/section-%d/product-%d.html">`, list, i)
		}
		if list < lists {
			fmt.Fprintf(out, `<a class=list href="/list/%d">`, list+1)
		}
	}))
	defer site.Close()
	if err := os.WriteFile(w.path("lists.yaml"), fmt.Appendf(nil, listsSpider, site.URL+"/list/1"), 0o600); err != nil {
		return err
	}
	crawl := func(pages int, flags ...string) (cost, error) {
		return w.run("dogged", append([]string{"crawl", "lists.yaml", "--ignore-robots", "--max-pages", strconv.Itoa(pages)}, flags...)...)
	}
	fill, err := crawl(lists, "--concurrency", "1")
	if err != nil {
		return err
	}
	file, err := os.Stat(w.path(".dogged/lists.db"))
	if err != nil {
		return err
	}
	fmt.Printf("queued %d requests in %v, peak %.0f MB; %d bytes on disk each\n",
		*pending, fill.wall.Round(time.Second), fill.peakMB, file.Size()/int64(*pending))

	victim := exec.Command(w.path("dogged"), "crawl", "lists.yaml", "--ignore-robots")
	if victim.Dir = w.dir; victim.Start() != nil {
		return fmt.Errorf("cannot start %v", victim)
	}
	for range 3000 {
		<-leaves
	}
	_ = victim.Process.Kill()
	_ = victim.Wait()
	site.CloseClientConnections()
	time.Sleep(100 * time.Millisecond) // for requests that the dead run had sent
	select {
	case <-leaves:
	default:
	}

	start := time.Now()
	resumed, err := crawl(100_000)
	if err != nil {
		return err
	}
	status, err := w.run("dogged", "status")
	fmt.Printf("after a kill: first fetch in %v, peak %.0f MB over 100,000 pages (%v); status in %v\n",
		(<-leaves).Sub(start).Round(time.Millisecond), resumed.peakMB, resumed.wall.Round(time.Second), status.wall.Round(time.Millisecond))
	return err
}
