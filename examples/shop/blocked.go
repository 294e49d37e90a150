package main

import (
	"context"
	"fmt"

	"github.com/dogged-crawler/dogged"
)

var blocked = &dogged.Spider{
	Name: "blocked", Args: args,
	Seeds: []dogged.Seed{{Range: "1..60", Request: dogged.Request{URL: "${shop}/guarded/${n}"}}},
	Handlers: dogged.Handlers{"start": func(ctx context.Context, p *dogged.Page) error {
		if len(p.All("#captcha")) > 0 {
			return fmt.Errorf("%w: a captcha", dogged.ErrRetry)
		}
		return readProduct(ctx, p)
	}},
}
