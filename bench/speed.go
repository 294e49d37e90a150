package main

import (
	"cmp"
	"encoding/json"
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
	all := []contestant{
		{
			"dogged", []string{
				"dogged", "crawl", filepath.Join(here, "../examples/suppliers.yaml"),
				"-a", "url=" + url, "-o", "out.jsonl", "--per-host", *atOnce,
			},
		},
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
	if err := os.WriteFile(w.path("paths"), []byte(strings.Join(paths, "\n")), 0o600); err != nil {
		return err
	}
	all = slices.DeleteFunc(append(all, contestant{"fetch", []string{"fetch", url, "paths", "", *atOnce}}),
		func(c contestant) bool {
			return c.name != "dogged" && !strings.Contains(*peers, c.name)
		})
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
			if first == nil {
				first = found
			}
			if err != nil || !maps.Equal(found, first) {
				return fmt.Errorf("%s has %d records that are not dogged's %d: %w", c.name, len(found), len(first), err)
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

func (w *workshop) clear() { _, _ = os.RemoveAll(w.path(".dogged")), os.Remove(w.path("out.jsonl")) }

// pagesFor counts the listings too: each supplier is in two, twenty to a page.
func pagesFor(suppliers int) float64 { return 1.1 * float64(suppliers) }

type record struct{ ID, Name, Phone, URL, Title string }

func (w *workshop) readOutput(entry func(record) (key, value string)) (map[string]string, error) {
	out, err := os.Open(w.path("out.jsonl"))
	if err != nil {
		return nil, err
	}
	defer out.Close()
	found := map[string]string{}
	for decoder := json.NewDecoder(out); decoder.More(); {
		var r record
		if err := decoder.Decode(&r); err != nil {
			return nil, err
		}
		key, value := entry(r)
		found[key] = value
	}
	return found, nil
}

func (w *workshop) checkSuppliers(want int) error {
	found, err := w.readOutput(func(r record) (string, string) { return r.ID, r.Name })
	maps.DeleteFunc(found, func(id, name string) bool { return id == "" || name != "Müller & Söhne "+id[1:] })
	if err == nil && len(found) != want {
		err = fmt.Errorf("the crawler found %d of %d suppliers", len(found), want)
	}
	return err
}
