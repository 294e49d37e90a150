package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const finishedJobs = 10_000

// dashboard times every page, on a server with many finished jobs and a large crawl. The crawl has two windows, and in the second
// a tenth of the items have changed and a twentieth of the pages are gone.
func dashboard(w *workspace) error {
	site, database, stop, err := w.siteAndDatabase("-suppliers", strconv.Itoa(*items), "-paragraphs", "0", "-closed", "20")
	if err != nil {
		return err
	}
	defer stop()
	spider, err := filepath.Abs("../examples/suppliers.yaml")
	if err != nil {
		return err
	}
	store := w.path("store")
	if *onPostgres {
		store = database
	}
	for _, window := range []string{"1", "2"} {
		_, err := w.run("dogged", "crawl", spider, "--store", store, "--name", "big", "--window", window, "-a", "url="+site)
		if err = cmp.Or(err, expectBody("")(http.Post(site+"_edition", "", nil))); err != nil {
			return err
		}
	}
	onePage := "name: one\nstart: " + site + "supplier/1\noptions: {ignore_robots: true}\npages: {start: }\n"
	if err := w.write("one.yaml", onePage); err != nil {
		return err
	}
	return w.withServer(store, 4, func(server string, log io.Reader) error {
		go io.Copy(io.Discard, log) //nolint:errcheck // it only keeps the pipe from filling
		if err := w.runJobs(server, "one.yaml", "one", finishedJobs, nil); err != nil {
			return err
		}
		listed, err := w.run("dogged", "list", "--store", store)
		fmt.Printf("dogged list: %.2f s\n", listed.wall.Seconds())
		return cmp.Or(err, timePages(server, site))
	})
}

// runJobs deploys a spider, schedules it n times, and waits until every job has finished.
func (w *workspace) runJobs(server, file, spider string, n int, args url.Values) error {
	_, err := w.run("dogged", "deploy", file, "--project", "shop", "--server", server)
	for i := 0; i < n && err == nil; i++ {
		err = expectBody(`"jobid"`)(http.PostForm(server+"schedule.json?project=shop&spider="+spider, args))
	}
	for status := (struct{ Finished int }{}); err == nil && status.Finished < n; time.Sleep(50 * time.Millisecond) {
		var response *http.Response
		if response, err = http.Get(server + "daemonstatus.json"); err == nil {
			err = cmp.Or(json.NewDecoder(response.Body).Decode(&status), response.Body.Close())
		}
	}
	return err
}

func timePages(server, site string) error {
	for _, path := range []string{
		"", "history", "history?project=none", "job/5000", "jobs", "new", "schedules", "projects", "crawls",
		"sweep?action=retry&state=failed,short,dropped", "logs/shop/one/",
		"~", "~/failures", "~/hosts", "~/runs", "~/requests", "~/requests?state=failed", "~/requests?url=*/none",
		"~/request?url=" + site + "supplier/77", "~/request?url=" + site + "none", "~/sweep?action=retry", "~/sweep?action=drop",
		"~/items", "~/items?window=1", "~/items?q=77", "~/items?q=none", "~/items?change=any", "~/items?change=removed",
		"~/item?type=supplier&key=S77",
	} {
		path = strings.Replace(path, "~", "crawl/big", 1)
		var worst time.Duration
		for range 5 {
			start := time.Now()
			if err := expectBody("</html>")(okOnly(http.Get(server + path))); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			worst = max(worst, time.Since(start))
		}
		fmt.Printf("%4d ms at most  /%s\n", worst.Milliseconds(), path)
	}
	return nil
}

func okOnly(response *http.Response, err error) (*http.Response, error) {
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, cmp.Or(response.Body.Close(), errors.New(response.Status))
	}
	return response, err
}

// sharedLimit runs four jobs at once on a host that has a rate limit of twenty requests a second.
func sharedLimit(w *workspace) error {
	site, stop, err := w.site("-suppliers", "100", "-rate", "20")
	if err != nil {
		return err
	}
	defer stop()
	spider, err := filepath.Abs("../examples/suppliers.yaml")
	if err != nil {
		return err
	}
	return w.withServer(w.path("store"), 4, func(server string, log io.Reader) error {
		go io.Copy(io.Discard, log) //nolint:errcheck // it only keeps the pipe from filling
		start := time.Now()
		if err := w.runJobs(server, spider, "suppliers", 4, url.Values{"url": {site}}); err != nil {
			return err
		}
		stats, err := statsOf(site)
		fmt.Printf("%d requests in %.1f s; %d answers of 429, %d requests too early\n",
			stats.Requests, time.Since(start).Seconds(), stats.Throttled, stats.Early)
		return err
	})
}
