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

// fleetConfig is one way to run the supplier crawl.
type fleetConfig struct {
	name     string
	workers  int
	postgres bool
}

// fleet compares four workers with one, on a slow site with many hosts.
func fleet(w *workspace) error {
	return w.compareConfigs(20_000, []string{"-hosts", "48", "-spread", "-latency", "100ms"}, []string{"--concurrency", "16"},
		fleetConfig{"1 worker", 1, true}, fleetConfig{"4 workers", 4, true})
}

// stores compares SQLite with PostgreSQL, using one worker and a site with no latency.
func stores(w *workspace) error {
	return w.compareConfigs(*suppliers, nil, nil, fleetConfig{"SQLite", 1, false}, fleetConfig{"PostgreSQL", 1, true})
}

// compareConfigs runs the supplier crawl with each configuration in every round, and prints the median speeds.
func (w *workspace) compareConfigs(suppliers int, siteFlags, crawlFlags []string, configs ...fleetConfig) error {
	url, database, stop, err := w.siteAndDatabase(append(siteFlags, "-suppliers", strconv.Itoa(suppliers))...)
	if err != nil {
		return err
	}
	defer stop()
	spider, err := filepath.Abs("../examples/suppliers.yaml")
	if err != nil {
		return err
	}
	measurements := map[fleetConfig][]measurement{}
	for round := range *rounds {
		for i, c := range configs {
			name := fmt.Sprint("crawl-", round, "-", i)
			args := append([]string{"crawl", spider, "-a", "url=" + url, "-o", "out.jsonl", "--name", name}, crawlFlags...)
			if c.postgres {
				args = append(args, "--store", database)
			}
			took, err := w.runWorkers(c.workers, args)
			if err = cmp.Or(err, w.checkSuppliers(suppliers), os.Remove(w.path("out.jsonl"))); err != nil {
				return err
			}
			measurements[c] = append(measurements[c], took)
		}
	}
	speed := func(c fleetConfig) float64 {
		return median(measurements[c], func(c measurement) float64 { return pagesFor(suppliers) / c.wall.Seconds() })
	}
	for _, c := range configs {
		fmt.Printf("%-10s  %5.0f pages/s  %.2f times the first\n", c.name, speed(c), speed(c)/speed(configs[0]))
	}
	return nil
}

// runWorkers runs several workers at once, and times them until the last has ended.
func (w *workspace) runWorkers(workers int, args []string) (measurement, error) {
	var running sync.WaitGroup
	errs, start := make([]error, workers), time.Now()
	for i := range workers {
		running.Go(func() { _, errs[i] = w.run("dogged", args...) })
	}
	running.Wait()
	return measurement{wall: time.Since(start)}, cmp.Or(errs...)
}
