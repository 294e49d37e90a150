// Command manyhosts crawls the seeds in hosts.txt for a benchmark. Its middleware makes up every response, so it opens no
// socket. It prints a line at the first request.
package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/cli"
	"github.com/dogged-crawler/dogged/internal/fetch"
)

func main() {
	announceFirst := sync.OnceFunc(func() { fmt.Println("fetching") })
	respond := fetch.RoundTripFunc(func(*http.Request) (*http.Response, error) {
		announceFirst()
		return &http.Response{
			StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(`<a href="/more"></a>`)),
		}, nil
	})
	cli.Main(&dogged.Spider{
		Name: "hosts", Seeds: []dogged.Seed{{File: "hosts.txt"}},
		Options:    dogged.Options{AllowPrivate: true}, // otherwise each host name would be looked up in DNS
		Middleware: []func(http.RoundTripper) http.RoundTripper{func(http.RoundTripper) http.RoundTripper { return respond }},
		Handlers: dogged.Handlers{"start": func(_ context.Context, p *dogged.Page) error {
			p.Follow("a", "start")
			return nil
		}},
	})
}
