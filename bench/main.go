// Command bench measures the dogged binary from outside. Run it in this folder:
//
//	go run . real     pages a second on saved pages of many sites, beside Colly
//	go run . speed    the same on the supplier directory, beside other crawlers
//	go run . manual   the same on Python's manual
//	go run . scrapy   a Scrapy spider with dogged and without
//	go run . render   pages in Chromium, beside Crawlee and Playwright, on Linux
//	go run . scale    memory and restart time with millions of requests pending
//	go run . hosts    the same with a million hosts
//	go run . export   memory and time to export a million items in each format
//	go run . sweep    dropping a million requests under a running crawl
//	go run . fleet    four workers on PostgreSQL beside one
//	go run . stores   one worker on PostgreSQL beside one on SQLite
//	go run . queue    a job server with a million jobs pending
//	go run . pages    the dashboard's pages, with a million items and 10,000 finished jobs
//	go run . polite   four jobs on a host that limits its rate
//	go run . links    checking two manuals offline, beside lychee
//	go run . limit    checking links on a host that limits its rate
//	go run . sockets  20,000 HTTP/2 hosts under ulimit -n 256, on Linux
//	go run . large    memory with 64 pages that each unpack to 62 MiB
//
// It is a module of its own so that the other crawlers stay out of dogged's dependencies.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
)

var (
	rounds      = flag.Int("rounds", 3, "times to run each crawler")
	suppliers   = flag.Int("suppliers", 50_000, "size of the directory, for speed and stores")
	concurrency = flag.String("at-once", "8", "requests at once, for real, speed and manual")
	peers       = flag.String("peers", "colly,scrapy,crawlee,wget2,fetch", "what to run beside dogged, where it is installed")
	items       = flag.Int("items", 1_000_000, "items to store, for export and pages")
	onPostgres  = flag.Bool("postgres", false, "use PostgreSQL, for pages")
	jobs        = flag.Int("jobs", 1_000_000, "jobs to schedule, for queue")
	pending     = flag.Int("pending", 10_000_000, "requests to queue, for scale")
)

var benchmarks = map[string]func(*workspace) error{
	"real": realPages, "speed": speed, "manual": manual, "scale": scale, "hosts": hosts, "export": export,
	"sweep": sweep, "fleet": fleet, "stores": stores, "queue": queue, "pages": dashboard, "polite": sharedLimit,
	"links": links, "limit": limit, "large": large, "scrapy": scrapySpider,
}

func main() {
	flag.Parse()
	if err := run(flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(name string) error {
	benchmark := benchmarks[name]
	if benchmark == nil {
		return fmt.Errorf("name a benchmark: %v", slices.Sorted(maps.Keys(benchmarks)))
	}
	w, err := newWorkspace()
	if err == nil {
		err = benchmark(w)
	}
	return errors.Join(err, os.RemoveAll(w.dir))
}
