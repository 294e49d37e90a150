package main

import (
	"bufio"
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const seedsSpider = `
name: %s
start: {file: %[1]s.txt}
pages:
  start:
    follow: a
    items: {type: page, fields: {title: h1}}
`

// timedPages is how many pages each timed run fetches.
const timedPages = 30_000

// writeSeeds writes name.txt with n lines, where line(i) gives line i.
func (w *workspace) writeSeeds(name string, n int, line func(i int) string) error {
	file, err := os.Create(w.path(name + ".txt"))
	if err != nil {
		return err
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	for i := range n {
		fmt.Fprintln(out, line(i))
	}
	return out.Flush()
}

// scale loads a small queue and a large one, and compares the speed of crawling them in alternating runs.
func scale(w *workspace) error {
	fetches := make(chan time.Time, 1)
	page := func(i int) string { return fmt.Sprintf("/products/section-%d/page-%d.html", i/5000, i%5000) }
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		select {
		case fetches <- time.Now():
		default:
		}
		// Each page links to five pages that are already queued, and whose keys are scattered over the index.
		from := int(crc32.ChecksumIEEE([]byte(r.URL.Path)))
		fmt.Fprintf(out, "<h1>%s</h1>", r.URL.Path)
		for i := range 5 {
			fmt.Fprintf(out, `<a href="%s"></a>`, page((from+i*7919)%100_000))
		}
	}))
	defer site.Close()
	crawl := func(name string, pages int) []string {
		return []string{"crawl", name + ".yaml", "--ignore-robots", "--max-pages", strconv.Itoa(pages)}
	}
	sizes := map[string]int{"small": 100_000 + timedPages, "large": *pending}
	for name, n := range sizes {
		seed := func(i int) string { return site.URL + page(i) }
		if err := cmp.Or(w.writeSeeds(name, n, seed), w.write(name+".yaml", fmt.Sprintf(seedsSpider, name))); err != nil {
			return err
		}
		// The limit of one page leaves the load alone with the store.
		start := time.Now()
		if err := w.loadSeeds("dogged", name, n, crawl(name, 1)); err != nil {
			return err
		}
		fmt.Printf("%s: first fetch after %v\n", name, (<-fetches).Sub(start).Round(time.Millisecond))
	}
	measurements := map[string][]measurement{}
	for round := 1; round <= *rounds; round++ {
		for name := range sizes {
			c, err := w.run("dogged", crawl(name, round*timedPages)...)
			if err != nil {
				return err
			}
			measurements[name] = append(measurements[name], c)
		}
	}
	perSecond := func(c measurement) float64 { return timedPages / c.wall.Seconds() }
	small, large := median(measurements["small"], perSecond), median(measurements["large"], perSecond)
	fmt.Printf("pages a second: small %.0f, large %.0f (%.0f%%); the large one's peak %.0f MB\n", small, large, 100*large/small,
		slices.MaxFunc(measurements["large"], func(a, b measurement) int { return cmp.Compare(a.peakMB, b.peakMB) }).peakMB)
	return w.timeRestart("dogged", "large", crawl("large", 1e9), func(io.Reader) time.Time { return <-fetches }, func() {
		site.CloseClientConnections()
		time.Sleep(100 * time.Millisecond) // wait for requests that the killed run had already sent
		select {
		case <-fetches:
		default:
		}
	})
}

func (w *workspace) loadSeeds(program, name string, n int, args []string) error {
	c, err := w.run(program, args...)
	if err != nil {
		return err
	}
	file, err := os.Stat(w.path(".dogged/" + name + ".db"))
	if err == nil {
		fmt.Printf("%s: %d seeds loaded in %v (CPU %v), peak %.0f MB; %d bytes on disk each\n",
			name, n, c.wall.Round(time.Second), c.cpu.Round(time.Second), c.peakMB, file.Size()/int64(n))
	}
	return err
}

// timeRestart kills a run, and measures how long the next run takes to make its first fetch. nextFetch waits for a fetch and
// returns its time. beforeRun is called before each of the two runs.
func (w *workspace) timeRestart(
	program, name string, args []string, nextFetch func(stdout io.Reader) time.Time, beforeRun func(),
) error {
	var first time.Duration
	for range 2 {
		beforeRun()
		start := time.Now()
		p, err := launch(w.command(program, args...))
		if err != nil {
			return err
		}
		first = nextFetch(p.stdout).Sub(start)
		time.Sleep(time.Second) // so that the run is busy when it is killed
		p.stop(os.Kill)
	}
	status, err := w.run("dogged", "status", name)
	fmt.Printf("after a kill: first fetch in %v; status in %v\n",
		first.Round(time.Millisecond), status.wall.Round(time.Millisecond))
	return err
}

// hosts is like scale, but with a million hosts. It runs manyhosts, which makes up the responses and opens no socket.
func hosts(w *workspace) error {
	const n = 1_000_000
	if err := w.writeSeeds("hosts", n, func(i int) string { return fmt.Sprintf("http://site-%d.test/", i) }); err != nil {
		return err
	}
	if err := w.loadSeeds("manyhosts", "hosts", n, strings.Fields("crawl --max-pages 1")); err != nil {
		return err
	}
	c, err := w.run("manyhosts", "crawl", "--max-pages", "100000")
	if err != nil {
		return err
	}
	fmt.Printf("100,000 pages in %v, peak %.0f MB\n", c.wall.Round(time.Second), c.peakMB)
	return w.timeRestart("manyhosts", "hosts", []string{"crawl"}, func(stdout io.Reader) time.Time {
		_, _ = stdout.Read(make([]byte, 1))
		return time.Now()
	}, func() {})
}
