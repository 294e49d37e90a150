package main

import (
	"context"

	"github.com/dogged-crawler/dogged"
)

var list = &dogged.Spider{
	Name: "list", Args: args,
	Seeds: []dogged.Seed{
		{File: "wanted.csv", Request: dogged.Request{URL: "${shop}/product/${Number}"}},
		{Range: "11..60", Request: dogged.Request{URL: "${shop}/product/${n}"}},
	},
	Handlers: dogged.Handlers{"start": func(_ context.Context, p *dogged.Page) error {
		row := struct{ Buyer string }{"nobody"}
		if err := p.Data(&row); err != nil {
			return err
		}
		return p.Emit("product", p.Text(".sku"), map[string]string{"sku": p.Text(".sku"), "buyer": row.Buyer})
	}},
}
