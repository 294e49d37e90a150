package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"text/tabwriter"
)

// crawler is one of the programs being compared. Each writes out.jsonl, and keeps any state in .dogged.
type crawler struct {
	name    string
	command []string
	// noOutput marks a program that only fetches. It must ask the site for at least as many pages as the others give.
	noOutput bool
	// hasOwnFields marks a crawl whose records are only counted.
	hasOwnFields bool
	// exitCode is an exit code that it may end with, apart from 0.
	exitCode int
	// mayDiffer is the share of its records that need not be dogged's.
	mayDiffer float64
}

func (c crawler) isDogged() bool { return strings.HasPrefix(c.name, "dogged") }

// compareCrawlers alternates between the crawlers, so that a noisy machine slows them all alike. It checks each crawler's
// output against the first crawler's, and prints the medians.
func (w *workspace) compareCrawlers(url string, all []crawler, paths []string, output func() (map[string]string, error)) error {
	if err := w.write("paths", strings.Join(paths, "\n")); err != nil {
		return err
	}
	all = append(all, crawler{name: "fetch", noOutput: true, command: []string{"fetch", url, "paths", "", *concurrency}})
	all = slices.DeleteFunc(all, func(c crawler) bool { return !c.isDogged() && !strings.Contains(*peers, c.name) })
	var first map[string]string
	measurements, differing := map[string][]measurement{}, map[string]int{}
	for range *rounds {
		for _, c := range all {
			took, err := w.runCrawler(url, c, len(paths))
			if err != nil {
				return err
			}
			if measurements[c.name] = append(measurements[c.name], took); c.noOutput {
				continue
			}
			found, err := output()
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			if first == nil {
				first = found
			}
			differing[c.name] = countDiffering(first, found)
			if c.hasOwnFields && len(found) >= len(first)*99/100 { // a few pages are copies
				differing[c.name] = 0
			} else if len(found) != len(first) || float64(differing[c.name]) > c.mayDiffer*float64(len(first)) {
				return fmt.Errorf("%s has %d records and dogged %d, of which %d differ",
					c.name, len(found), len(first), differing[c.name])
			}
		}
	}
	return printComparison(all, len(paths), measurements, differing)
}

func (w *workspace) runCrawler(url string, c crawler, pages int) (measurement, error) {
	w.removeCrawlFiles()
	before, err := statsOf(url)
	if err != nil {
		return measurement{}, err
	}
	took, err := w.run(c.command[0], c.command[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != c.exitCode) {
		return took, err
	}
	after, err := statsOf(url)
	if asked := after.Requests - before.Requests; err == nil && c.noOutput && asked < pages {
		err = fmt.Errorf("%s made %d requests for %d pages", c.name, asked, pages)
	}
	return took, err
}

func countDiffering(want, got map[string]string) (count int) {
	for key, value := range want {
		if other, ok := got[key]; !ok || other != value {
			count++
		}
	}
	return count
}

func printComparison(all []crawler, pages int, measurements map[string][]measurement, differing map[string]int) error {
	perSecond := func(name string) float64 {
		return median(measurements[name], func(m measurement) float64 { return float64(pages) / m.wall.Seconds() })
	}
	fmt.Printf("%d pages, %s at once\n", pages, *concurrency)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "crawler\tpages/s\tCPU/page\tpeak memory\trecords that differ\ttimes as fast as")
	for _, c := range all {
		var ratios []string
		for _, peer := range all {
			if c.isDogged() && !peer.isDogged() {
				ratios = append(ratios, fmt.Sprintf("%s %.2f", peer.name, perSecond(c.name)/perSecond(peer.name)))
			}
		}
		fmt.Fprintf(table, "%s\t%.0f\t%.0f µs\t%.0f MB\t%d\t%s\n", c.name, perSecond(c.name),
			median(measurements[c.name], func(m measurement) float64 { return float64(m.cpu.Microseconds()) / float64(pages) }),
			median(measurements[c.name], func(m measurement) float64 { return m.peakMB }),
			differing[c.name], strings.Join(ratios, ", "))
	}
	return table.Flush()
}
