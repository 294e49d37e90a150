package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

func init() { benchmarks["render"] = render }

const renderSpider = `
name: render
start: {range: 1..%d, url: "%sshop/app/7?n=${n}"}
pages:
  start: {render: true, wait_for: .sku, items: {type: product, fields: {url: {page_url: true}, name: h1}}}
`

// render crawls pages that a script fills in from JSON, beside Crawlee's PlaywrightCrawler with the same Chromium.
func render(w *workspace) error {
	const pages, tabs = 200, "4"
	url, stop, err := w.site()
	if err != nil {
		return err
	}
	defer stop()
	chromium, chromiumErr := exec.LookPath("chromium")
	node, nodeErr := exec.LookPath("node")
	peer, peerErr := filepath.Abs("peers/crawlee/render.mjs")
	if err := cmp.Or(chromiumErr, nodeErr, peerErr, w.write("render.yaml", fmt.Sprintf(renderSpider, pages, url))); err != nil {
		return err
	}
	all := []crawler{
		{name: "dogged", command: crawlCommand("dogged", "render.yaml", "--tabs", tabs, "--chromium", chromium)},
		{name: "crawlee", command: []string{node, peer, url, strconv.Itoa(pages), tabs, chromium}},
	}
	measurements := map[string][]measurement{}
	for range *rounds {
		for _, c := range all {
			w.removeCrawlFiles()
			took, err := w.runWithChildren(c.command)
			found, readErr := w.readOutput(func(r outputItem) (string, string) { return r.URL, r.Name })
			maps.DeleteFunc(found, func(_, name string) bool { return name != "Kettle 7" })
			if err = cmp.Or(err, readErr); err != nil || len(found) != pages {
				return errors.Join(fmt.Errorf("%s gave %d of %d pages", c.name, len(found), pages), err)
			}
			measurements[c.name] = append(measurements[c.name], took)
		}
	}
	for _, c := range all {
		fmt.Printf("%s: %.1f pages a second, %.0f MB\n", c.name,
			median(measurements[c.name], func(m measurement) float64 { return pages / m.wall.Seconds() }),
			median(measurements[c.name], func(m measurement) float64 { return m.peakMB }))
	}
	return nil
}

// runWithChildren runs a command, and samples the memory of it and all its descendants.
func (w *workspace) runWithChildren(args []string) (took measurement, _ error) {
	command := w.command(args[0], args[1:]...)
	start, done := time.Now(), make(chan error)
	if err := command.Start(); err != nil {
		return took, err
	}
	go func() { done <- command.Wait() }()
	for {
		select {
		case err := <-done:
			took.wall = time.Since(start)
			return took, err
		case <-time.After(time.Second):
			took.peakMB = max(took.peakMB, treeMB(command.Process.Pid))
		}
	}
}

var (
	parentField = regexp.MustCompile(`\nPPid:\s+(\d+)`)
	pssField    = regexp.MustCompile(`\nPss:\s+(\d+)`)
)

// treeMB adds up proportional set sizes, in which memory that processes share counts once.
func treeMB(root int) (total float64) {
	read := func(pid int, file string, field *regexp.Regexp) (n int) {
		text, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/", file))
		if match := field.FindSubmatch(text); match != nil {
			n, _ = strconv.Atoi(string(match[1]))
		}
		return n
	}
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent := read(pid, "status", parentField)
			children[parent] = append(children[parent], pid)
		}
	}
	for tree := []int{root}; len(tree) > 0; tree = append(tree[1:], children[tree[0]]...) {
		total += float64(read(tree[0], "smaps_rollup", pssField)) * 1024 / 1e6
	}
	return total
}
