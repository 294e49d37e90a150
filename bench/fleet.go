package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"
)

// contender is one way to run the supplier crawl.
type contender struct {
	name     string
	workers  int
	postgres bool
}

// fleet has four workers and one take turns on a slow site of many hosts.
func fleet(w *workshop) error {
	return w.compare(20_000, []string{"-hosts", "48", "-spread", "-latency", "100ms"}, []string{"--concurrency", "16"},
		contender{"1 worker", 1, true}, contender{"4 workers", 4, true})
}

// stores has one worker take turns on the two stores, on a site that answers at once.
func stores(w *workshop) error {
	return w.compare(*suppliers, nil, nil, contender{"SQLite", 1, false}, contender{"PostgreSQL", 1, true})
}

func (w *workshop) compare(suppliers int, siteFlags, crawlFlags []string, contenders ...contender) error {
	url, database, stop, err := w.siteAndDatabase(append(siteFlags, "-suppliers", strconv.Itoa(suppliers))...)
	if err != nil {
		return err
	}
	defer stop()
	spider, err := filepath.Abs("../examples/suppliers.yaml")
	if err != nil {
		return err
	}
	costs := map[contender][]cost{}
	for round := range *rounds {
		for i, c := range contenders {
			name := fmt.Sprint("crawl-", round, "-", i)
			args := append([]string{"crawl", spider, "-a", "url=" + url, "-o", "out.jsonl", "--name", name}, crawlFlags...)
			if c.postgres {
				args = append(args, "--store", database)
			}
			took, err := w.together(c.workers, args)
			if err = cmp.Or(err, w.checkSuppliers(suppliers), os.Remove(w.path("out.jsonl"))); err != nil {
				return err
			}
			costs[c] = append(costs[c], took)
		}
	}
	speed := func(c contender) float64 {
		return median(costs[c], func(c cost) float64 { return pagesFor(suppliers) / c.wall.Seconds() })
	}
	for _, c := range contenders {
		fmt.Printf("%-10s  %5.0f pages/s  %.2f times the first\n", c.name, speed(c), speed(c)/speed(contenders[0]))
	}
	return nil
}

// together runs several workers at once, and times them until the last has ended.
func (w *workshop) together(workers int, args []string) (cost, error) {
	var running sync.WaitGroup
	errs, start := make([]error, workers), time.Now()
	for i := range workers {
		running.Go(func() { _, errs[i] = w.run("dogged", args...) })
	}
	running.Wait()
	return cost{wall: time.Since(start)}, cmp.Or(errs...)
}
