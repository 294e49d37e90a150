package main

import (
	"context"
	"fmt"

	"github.com/dogged-crawler/dogged"
)

type search struct {
	Query string `json:"query"`
	After string `json:"after,omitempty"`
}

var api = &dogged.Spider{
	Name: "api", Args: args,
	Seeds: []dogged.Seed{
		{Request: dogged.Request{URL: "${shop}/api/linked", Label: "linked"}},
		{Request: dogged.Request{URL: "${shop}/api/headed", Label: "headed"}},
		{Request: dogged.Request{URL: "${shop}/api/counted", Label: "counted"}},
		{Request: dogged.Request{URL: "${shop}/api/search", Label: "search", JSON: search{Query: "kettle"}}},
	},
	Handlers: dogged.Handlers{
		"linked": withProducts(func(p *dogged.Page) error {
			p.Follow("$.next", "linked")
			return nil
		}),
		"headed": withProducts(func(p *dogged.Page) error {
			if next := p.HeaderLink("next"); next != "" {
				return p.Enqueue(dogged.Request{URL: next})
			}
			return nil
		}),
		"counted": withProducts(func(p *dogged.Page) error {
			offset, count := 0, len(p.All("$.products"))
			if err := p.Data(&offset); err != nil || count == 0 {
				return err
			}
			return p.Enqueue(dogged.Request{URL: fmt.Sprint("?offset=", offset+count), Data: offset + count})
		}),
		"search": withProducts(func(p *dogged.Page) error {
			if cursor := p.Text("$.next"); cursor != "" {
				return p.Enqueue(dogged.Request{URL: p.URL, JSON: search{"kettle", cursor}})
			}
			return nil
		}),
	},
}

func withProducts(next func(*dogged.Page) error) dogged.Handler {
	return func(_ context.Context, p *dogged.Page) error {
		var answer struct{ Products []product }
		if err := p.JSON(&answer); err != nil {
			return err
		}
		for _, one := range answer.Products {
			if err := p.Emit("product", one.SKU, one); err != nil {
				return err
			}
		}
		return next(p)
	}
}
