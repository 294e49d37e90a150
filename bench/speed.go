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

// contestant is a crawler with its command. Each writes out.jsonl, and keeps any state in .dogged.
type contestant struct {
	name    string
	command []string
}

// speed crawls the supplier directory.
func speed(w *workshop) error {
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
	peer := []string{url, ".dogged", "out.jsonl", *atOnce}
	spider := filepath.Join(here, "../examples/suppliers.yaml")
	all := []contestant{
		{"dogged", []string{"dogged", "crawl", spider, "-a", "url=" + url, "-o", "out.jsonl", "--per-host", *atOnce}},
		{"colly", append([]string{"colly"}, peer...)},
	}
	if python, _ := exec.LookPath("python3"); exec.Command(python, "-c", "import scrapy").Run() == nil {
		all = append(all, contestant{"scrapy", append([]string{python, here + "/peers/scrapy/spider.py"}, peer...)})
	}
	if node, err := exec.LookPath("node"); err == nil && exists("peers/crawlee/node_modules") {
		all = append(all, contestant{"crawlee", append([]string{node, here + "/peers/crawlee/spider.mjs"}, peer...)})
	}
	return w.race(url, all, paths, func() (map[string]string, error) {
		found, err := w.readOutput(func(r record) (string, string) { return r.ID, r.Name + r.Phone })
		return found, cmp.Or(err, w.checkSuppliers(*suppliers))
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

const pythonManual = "/usr/share/doc/python3.11/html"

// manual follows every link of Python's manual.
func manual(w *workshop) error {
	url, stop, err := w.site("-dir", pythonManual)
	if err != nil {
		return err
	}
	defer stop()
	all := []contestant{
		{"dogged", []string{"dogged", "crawl", url, "-o", "out.jsonl", "--per-host", *atOnce}},
		{"colly", []string{"colly", url, "", "out.jsonl", *atOnce, "all"}},
	}
	titles := func() (map[string]string, error) {
		return w.readOutput(func(r record) (string, string) {
			return strings.TrimPrefix(r.URL, url), strings.Join(strings.Fields(r.Title), " ")
		})
	}
	if _, err := w.run("dogged", all[0].command[1:]...); err != nil { // to learn the pages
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
	return w.race(url, all, paths, titles)
}

// race runs the crawlers in turn, so that a noisy machine slows them alike, and holds each one's output against the first's.
func (w *workshop) race(url string, all []contestant, paths []string, output func() (map[string]string, error)) error {
	if err := w.write("paths", strings.Join(paths, "\n")); err != nil {
		return err
	}
	all = append(all, contestant{"fetch", []string{"fetch", url, "paths", "", *atOnce}})
	all = slices.DeleteFunc(all, func(c contestant) bool { return c.name != "dogged" && !strings.Contains(*peers, c.name) })
	var first map[string]string
	costs := map[string][]cost{}
	for range *rounds {
		for _, c := range all {
			w.clear()
			took, err := w.run(c.command[0], c.command[1:]...)
			if err != nil {
				return err
			}
			costs[c.name] = append(costs[c.name], took)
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
		return median(costs[name], func(c cost) float64 { return pages / c.wall.Seconds() })
	}
	fmt.Printf("%.0f pages, %s at once\ncrawler  pages/s  CPU/page  peak memory  dogged is\n", pages, *atOnce)
	for _, c := range all {
		fmt.Printf("%-7s  %7.0f  %5.0f µs  %8.0f MB  %7.2f times as fast\n", c.name, perSecond(c.name),
			median(costs[c.name], func(c cost) float64 { return float64(c.cpu.Microseconds()) / pages }),
			median(costs[c.name], func(c cost) float64 { return c.peakMB }), perSecond("dogged")/perSecond(c.name))
	}
	return nil
}
