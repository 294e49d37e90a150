// Command killer is a spider whose handler kills its process on one supplier.
package main

import (
	"context"
	"os"
	"strings"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/cli"
)

func main() {
	cli.Main(&dogged.Spider{
		Name: "killer", Args: map[string]string{"url": ""}, Start: []string{"${url}"},
		Handlers: dogged.Handlers{"start": func(_ context.Context, p *dogged.Page) error {
			if strings.HasSuffix(p.URL, "/supplier/21") {
				os.Exit(99)
			}
			p.Follow("a", "start")
			return nil
		}},
	})
}
