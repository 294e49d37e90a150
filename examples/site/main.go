// Command site serves a supplier directory on loopback, so that you can try dogged without a network. GET /_stats returns how
// many requests it has received, and how many of them were repeats.
package main

import (
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

func main() {
	var c testsite.Config
	flag.IntVar(&c.Port, "port", 8000, "port to listen on; 0 picks a free one")
	flag.IntVar(&c.Hosts, "hosts", 1, "spread suppliers over 127.0.0.1 to 127.0.0.N")
	flag.StringVar(&c.Dir, "dir", "", "serve this folder instead of the directory")
	flag.IntVar(&c.Suppliers, "suppliers", 2000, "number of suppliers")
	flag.IntVar(&c.Paragraphs, "paragraphs", 40, "filler paragraphs a page; 40 makes about 15 KB")
	flag.IntVar(&c.Flaky, "flaky", 0, "every Nth supplier fails its first request: 503, reset or cut body")
	flag.IntVar(&c.Broken, "broken", 0, "every Nth supplier always answers 500")
	flag.IntVar(&c.Closed, "closed", 0, "every Nth supplier answers 404 after a POST to /_edition")
	flag.BoolVar(&c.Spread, "spread", false, "spread the category listings over the hosts too")
	flag.DurationVar(&c.Latency, "latency", 0, "delay before each answer")
	flag.IntVar(&c.Rate, "rate", 0, "requests a second that -limited hosts accept before answering 429")
	flag.IntVar(&c.Limited, "limited", 1, "how many of the hosts -rate applies to, counted from the last")
	flag.DurationVar(&c.RetryAfter, "retry-after", 2*time.Second, "Retry-After sent with a 429")
	flag.Parse()

	site, err := testsite.Start(c)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(site.URL())
	select {}
}
