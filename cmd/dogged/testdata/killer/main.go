// Command killer is a spider whose handler kills its process on one supplier, or
// whose middleware does on any request if the crawl is named in-middleware. Other
// names for the crawl choose other ends. $KILLER_STORE is the spider's own store.
package main

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/cli"
)

type fatal struct{}

func (fatal) RoundTrip(*http.Request) (*http.Response, error) {
	os.Exit(99)
	return nil, nil
}

var hoard [][]byte

// misbehave does what the crawl's name asks for.
func misbehave() {
	switch {
	case slices.Contains(os.Args, "by-panic"):
		go panic("on a goroutine of the spider's own")
		select {}
	case slices.Contains(os.Args, "by-allocating"):
		for range 40 {
			hoard = append(hoard, make([]byte, 10e6))
		}
	case slices.Contains(os.Args, "by-computing"):
		for range int64(2e10) {
			hoard = append(hoard[:0], nil)
		}
	}
}

func main() {
	var middleware []func(http.RoundTripper) http.RoundTripper
	if slices.Contains(os.Args, "in-middleware") {
		middleware = append(middleware, func(http.RoundTripper) http.RoundTripper { return fatal{} })
	}
	cli.Main(&dogged.Spider{
		Name: "killer", Args: map[string]string{"url": ""}, Start: []string{"${url}"},
		Middleware: middleware, Options: dogged.Options{Store: os.Getenv("KILLER_STORE")},
		Handlers: dogged.Handlers{"start": func(_ context.Context, p *dogged.Page) error {
			if strings.HasSuffix(p.URL, "/supplier/21") {
				os.Exit(99)
			}
			misbehave()
			p.Follow("a", "start")
			return nil
		}},
	})
}
