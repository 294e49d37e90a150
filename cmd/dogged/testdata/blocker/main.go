// Command blocker is a spider whose handler never returns, and ignores its context.
package main

import (
	"context"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/cli"
)

func main() {
	cli.Main(&dogged.Spider{
		Name: "blocker", Args: map[string]string{"url": ""}, Start: []string{"${url}"},
		Handlers: dogged.Handlers{"start": func(context.Context, *dogged.Page) error { select {} }},
	})
}
