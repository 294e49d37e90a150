// Command killer is a spider whose handler kills its process on one supplier, or
// whose middleware does on any request if the crawl is named in-middleware.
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

func main() {
	var middleware []func(http.RoundTripper) http.RoundTripper
	if slices.Contains(os.Args, "in-middleware") {
		middleware = append(middleware, func(http.RoundTripper) http.RoundTripper { return fatal{} })
	}
	cli.Main(&dogged.Spider{
		Name: "killer", Args: map[string]string{"url": ""}, Start: []string{"${url}"},
		Middleware: middleware,
		Handlers: dogged.Handlers{"start": func(_ context.Context, p *dogged.Page) error {
			if strings.HasSuffix(p.URL, "/supplier/21") {
				os.Exit(99)
			}
			p.Follow("a", "start")
			return nil
		}},
	})
}
