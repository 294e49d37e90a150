package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const projects, clients = 10, 32

// queue fills a job server's queue through its API, and then lets it run one job at a time.
func queue(w *workspace) error {
	site, database, stop, err := w.siteAndDatabase()
	if err != nil {
		return err
	}
	defer stop()
	if err := w.write("one.yaml", "name: one\nstart: "+site+"\npages: {start: }\n"); err != nil {
		return err
	}
	for _, store := range [][2]string{{"SQLite", w.path("store")}, {"PostgreSQL", database}} {
		fmt.Println(store[0])
		if err := w.withServer(store[1], 0, w.scheduleJobs); err != nil {
			return err
		}
		if err := w.withServer(store[1], 1, timeDispatch); err != nil {
			return err
		}
	}
	return nil
}

func (w *workspace) withServer(store string, slots int, use func(url string, log io.Reader) error) error {
	server := w.command("dogged", "serve",
		"--store", store, "--slots", strconv.Itoa(slots), "--listen", "127.0.0.1:0", "--config", os.DevNull)
	log, err := server.StderrPipe()
	if err != nil {
		return err
	}
	url, stop, err := serve(server, os.Kill)
	if err != nil {
		return err
	}
	defer stop()
	return use(url, log)
}

func (w *workspace) scheduleJobs(server string, _ io.Reader) error {
	for i := range projects {
		if _, err := w.run("dogged", "deploy", "one.yaml", "--project", fmt.Sprint("p", i), "--server", server); err != nil {
			return err
		}
	}
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	var running sync.WaitGroup
	errs, start := make([]error, clients), time.Now()
	for c := range clients {
		running.Go(func() {
			for i := c; i < *jobs && errs[c] == nil; i += clients {
				form := url.Values{"project": {fmt.Sprint("p", i%projects)}, "spider": {"one"}, "priority": {strconv.Itoa(i % 7)}}
				errs[c] = expectBody(`"jobid"`)(client.PostForm(server+"schedule.json", form))
			}
		})
	}
	running.Wait()
	fmt.Printf("  %d jobs scheduled, %.0f a second\n", *jobs, float64(*jobs)/time.Since(start).Seconds())
	return cmp.Or(errs...)
}

func expectBody(text string) func(*http.Response, error) error {
	return func(response *http.Response, err error) error {
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err == nil && !bytes.Contains(body, []byte(text)) {
			err = fmt.Errorf("%s: %.300s", response.Status, body)
		}
		return err
	}
}

// timeDispatch measures the gap between the end of one job and the start of the next, from the server's log. It then measures
// the dashboard's response time.
func timeDispatch(server string, log io.Reader) error {
	const samples = 100
	var gaps, pages []time.Duration
	var ended time.Time
	for lines := bufio.NewScanner(log); len(gaps) < samples && lines.Scan(); {
		if strings.Contains(lines.Text(), "a job ended") {
			ended = time.Now()
		} else if !ended.IsZero() {
			gaps = append(gaps, time.Since(ended))
		}
	}
	if len(gaps) == 0 {
		return errors.New("the server ended before it had run two jobs")
	}
	go io.Copy(io.Discard, log) //nolint:errcheck // it only keeps the pipe from filling
	for range samples {
		start := time.Now()
		if err := expectBody("Up next")(http.Get(server)); err != nil {
			return err
		}
		pages = append(pages, time.Since(start))
	}
	for what, times := range map[string][]time.Duration{"a free slot is filled": gaps, "the dashboard answers": pages} {
		slices.Sort(times)
		fmt.Printf("  %s in %v at the median, %v at most\n",
			what, times[len(times)/2].Round(100*time.Microsecond), times[len(times)-1].Round(100*time.Microsecond))
	}
	return nil
}
