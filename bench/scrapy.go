package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// scrapySpider runs one Scrapy spider with dogged and without. Then it compares the Python process's memory with few and with
// many requests pending.
func scrapySpider(w *workspace) error {
	const size = 5000
	python, err := exec.LookPath("python3")
	if err != nil {
		return err
	}
	file, err := filepath.Abs("peers/scrapy/suppliers.py")
	if err != nil {
		return err
	}
	url, stop, err := w.site("-suppliers", strconv.Itoa(size))
	if err != nil {
		return err
	}
	defer stop()
	args := []string{
		"runspider", file, "-a", "url=" + url, "-O", "out.jsonl", "-L", "WARNING", "-s", "TELNETCONSOLE_ENABLED=0",
		"-s", "CONCURRENT_REQUESTS=" + *concurrency, "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=" + *concurrency,
	}
	all := []crawler{
		{name: "dogged scrapy", command: slices.Concat([]string{"dogged", "scrapy", "--python", python}, args)},
		{name: "scrapy", command: slices.Concat([]string{python, "-m", "scrapy"}, args)},
	}
	err = w.compareCrawlers(url, all, supplierPaths(size), func() (map[string]string, error) {
		found, err := w.readOutput(func(r outputItem) (string, string) { return r.ID, r.Name + r.Phone })
		return found, cmp.Or(err, w.checkSuppliers(size))
	})
	if err != nil {
		return err
	}
	for _, links := range []int{20, 200} {
		for _, c := range all {
			w.removeCrawlFiles()
			more := []string{"-a", fmt.Sprint("links=", links), "-s", fmt.Sprint("CLOSESPIDER_ITEMCOUNT=", size)}
			printed, err := w.command(c.command[0], slices.Concat(c.command[1:], more)...).Output()
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			kibibytes, _ := strconv.Atoi(strings.TrimSpace(string(printed)))
			fmt.Printf("%s, %d requests pending: Python peaks at %d MB\n", c.name, links*size, kibibytes*1024/1e6)
		}
	}
	return nil
}
