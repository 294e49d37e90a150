package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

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
	peer := []string{url, ".dogged", "out.jsonl", *concurrency}
	all := []crawler{
		{name: "dogged", command: crawlCommand("dogged", filepath.Join(here, "../examples/suppliers.yaml"), "-a", "url="+url)},
		{name: "dogged, Go", command: crawlCommand("suppliers", "-a", "url="+url)},
		{name: "colly", command: append([]string{"colly"}, peer...)},
	}
	if python, _ := exec.LookPath("python3"); exec.Command(python, "-c", "import scrapy").Run() == nil {
		all = append(all, crawler{name: "scrapy", command: append([]string{python, here + "/peers/scrapy/spider.py"}, peer...)})
	}
	if node, err := exec.LookPath("node"); err == nil && exists("peers/crawlee/node_modules") {
		all = append(all, crawler{name: "crawlee", command: append([]string{node, here + "/peers/crawlee/spider.mjs"}, peer...)})
	}
	return w.compareCrawlers(url, all, supplierPaths(*suppliers), func() (map[string]string, error) {
		found, err := w.readOutput(func(r outputItem) (string, string) { return r.ID, r.Name + r.Phone })
		return found, cmp.Or(err, w.checkSuppliers(*suppliers))
	})
}

// supplierPaths returns as many paths as a directory of that size has pages.
func supplierPaths(size int) (paths []string) {
	for i := range int(pagesFor(size)) {
		paths = append(paths, fmt.Sprint("supplier/", 1+i%size))
	}
	return paths
}

func crawlCommand(program string, args ...string) []string {
	return append([]string{program, "crawl", "-o", "out.jsonl", "--per-host", *concurrency}, args...)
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
		{name: "dogged", command: crawlCommand("dogged", url)},
		{name: "colly", command: []string{"colly", url, "", "out.jsonl", *concurrency, "all"}},
	}
	if wget2, err := exec.LookPath("wget2"); err == nil {
		// It exits 8 because the manual links to a page that Debian leaves out.
		all = append(all, crawler{name: "wget2", noOutput: true, exitCode: 8, command: []string{
			wget2, "-q", "-r", "-l", "inf", "--follow-tags=a/href", "--max-threads=" + *concurrency, "--delete-after", url,
		}})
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
