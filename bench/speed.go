package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// speed runs the crawlers in turn, so that a noisy machine slows both alike.
func speed(w *workshop) error {
	url, stop, err := w.site("-suppliers", strconv.Itoa(*suppliers))
	if err != nil {
		return err
	}
	defer stop()
	spider, err := filepath.Abs("../examples/suppliers.yaml")
	if err != nil {
		return err
	}
	pages := pagesFor(*suppliers)
	fmt.Println("at once  crawler  pages/s  CPU/page  peak memory")
	for _, atOnce := range []string{"8", "64"} {
		args := map[string][]string{
			"dogged": {"crawl", spider, "-a", "url=" + url, "-o", "out.jsonl", "--per-host", atOnce},
			"colly":  {url, "", "out.jsonl", atOnce},
		}
		crawlers, costs := []string{"dogged", "colly"}, map[string][]cost{}
		for range *rounds {
			for _, crawler := range crawlers {
				c, err := w.crawlSuppliers(crawler, args[crawler])
				if err != nil {
					return err
				}
				costs[crawler] = append(costs[crawler], c)
			}
		}
		for _, crawler := range crawlers {
			fmt.Printf("%7s  %-7s  %7.0f  %5.0f µs  %8.0f MB\n", atOnce, crawler,
				median(costs[crawler], func(c cost) float64 { return pages / c.wall.Seconds() }),
				median(costs[crawler], func(c cost) float64 { return float64(c.cpu.Microseconds()) / pages }),
				median(costs[crawler], func(c cost) float64 { return c.peakMB }))
		}
	}
	return nil
}

// crawlSuppliers runs a crawler from nothing, and checks that it found every supplier.
func (w *workshop) crawlSuppliers(crawler string, args []string) (cost, error) {
	defer os.RemoveAll(w.path(".dogged"))
	defer os.Remove(w.path("out.jsonl"))
	c, err := w.run(crawler, args...)
	return c, cmp.Or(err, w.checkSuppliers(*suppliers))
}

// pagesFor counts the listings too: each supplier is in two, twenty to a page.
func pagesFor(suppliers int) float64 { return 1.1 * float64(suppliers) }

func (w *workshop) checkSuppliers(want int) error {
	out, err := os.Open(w.path("out.jsonl"))
	if err != nil {
		return err
	}
	defer out.Close()
	found := map[string]bool{}
	for decoder := json.NewDecoder(out); decoder.More(); {
		var s struct{ ID, Name string }
		if err := decoder.Decode(&s); err != nil {
			return err
		}
		if s.ID != "" && s.Name == "Müller & Söhne "+s.ID[1:] {
			found[s.ID] = true
		}
	}
	if len(found) != want {
		return fmt.Errorf("the crawler found %d of %d suppliers", len(found), want)
	}
	return nil
}
