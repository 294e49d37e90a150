package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// crawler is one of the programs being compared. Each writes out.jsonl, and keeps any state in .dogged.
type crawler struct {
	name    string
	command []string
}

// speed crawls the supplier directory.
func speed(w *workspace) error {
	url, stop, err := w.site("-suppliers", strconv.Itoa(*suppliers))
	if err != nil {
		return err
	}
	defer stop()
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	var paths []string
	for i := range int(pagesFor(*suppliers)) {
		paths = append(paths, fmt.Sprint("supplier/", 1+i%*suppliers))
	}
	peer := []string{url, ".dogged", "out.jsonl", *concurrency}
	spider := filepath.Join(here, "../examples/suppliers.yaml")
	all := []crawler{
		{"dogged", []string{"dogged", "crawl", spider, "-a", "url=" + url, "-o", "out.jsonl", "--per-host", *concurrency}},
		{"colly", append([]string{"colly"}, peer...)},
	}
	if python, _ := exec.LookPath("python3"); exec.Command(python, "-c", "import scrapy").Run() == nil {
		all = append(all, crawler{"scrapy", append([]string{python, here + "/peers/scrapy/spider.py"}, peer...)})
	}
	if node, err := exec.LookPath("node"); err == nil && exists("peers/crawlee/node_modules") {
		all = append(all, crawler{"crawlee", append([]string{node, here + "/peers/crawlee/spider.mjs"}, peer...)})
	}
	return w.compareCrawlers(url, all, paths, func() (map[string]string, error) {
		found, err := w.readOutput(func(r outputItem) (string, string) { return r.ID, r.Name + r.Phone })
		return found, cmp.Or(err, w.checkSuppliers(*suppliers))
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

const pythonManual = "/usr/share/doc/python3.11/html"

// manual follows every link of Python's manual.
func manual(w *workspace) error {
	url, stop, err := w.site("-dir", pythonManual)
	if err != nil {
		return err
	}
	defer stop()
	all := []crawler{
		{"dogged", []string{"dogged", "crawl", url, "-o", "out.jsonl", "--per-host", *concurrency}},
		{"colly", []string{"colly", url, "", "out.jsonl", *concurrency, "all"}},
	}
	titles := func() (map[string]string, error) {
		return w.readOutput(func(r outputItem) (string, string) {
			return strings.TrimPrefix(r.URL, url), strings.Join(strings.Fields(r.Title), " ")
		})
	}
	if _, err := w.run("dogged", all[0].command[1:]...); err != nil { // an untimed run, to list the pages
		return err
	}
	pages, err := titles()
	if err != nil {
		return err
	}
	var paths []string
	for path := range pages {
		paths = append(paths, cmp.Or(path, "?"))
	}
	return w.compareCrawlers(url, all, paths, titles)
}

// compareCrawlers alternates between the crawlers, so that a noisy machine slows them all alike. It checks that each
// crawler's output equals the first crawler's, and prints the medians.
func (w *workspace) compareCrawlers(url string, all []crawler, paths []string, output func() (map[string]string, error)) error {
	if err := w.write("paths", strings.Join(paths, "\n")); err != nil {
		return err
	}
	all = append(all, crawler{"fetch", []string{"fetch", url, "paths", "", *concurrency}})
	all = slices.DeleteFunc(all, func(c crawler) bool { return c.name != "dogged" && !strings.Contains(*peers, c.name) })
	var first map[string]string
	measurements := map[string][]measurement{}
	for range *rounds {
		for _, c := range all {
			w.removeCrawlFiles()
			took, err := w.run(c.command[0], c.command[1:]...)
			if err != nil {
				return err
			}
			measurements[c.name] = append(measurements[c.name], took)
			if c.name == "fetch" {
				continue
			}
			found, err := output()
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			if first == nil {
				first = found
			}
			if !maps.Equal(found, first) {
				return fmt.Errorf("%s has %d records that are not dogged's %d", c.name, len(found), len(first))
			}
		}
	}
	pages := float64(len(paths))
	perSecond := func(name string) float64 {
		return median(measurements[name], func(c measurement) float64 { return pages / c.wall.Seconds() })
	}
	fmt.Printf("%.0f pages, %s at once\ncrawler  pages/s  CPU/page  peak memory  dogged is\n", pages, *concurrency)
	for _, c := range all {
		fmt.Printf("%-7s  %7.0f  %5.0f µs  %8.0f MB  %7.2f times as fast\n", c.name, perSecond(c.name),
			median(measurements[c.name], func(c measurement) float64 { return float64(c.cpu.Microseconds()) / pages }),
			median(measurements[c.name], func(c measurement) float64 { return c.peakMB }), perSecond("dogged")/perSecond(c.name))
	}
	return nil
}
