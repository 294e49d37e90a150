// Command shop holds a Go version of each spider file in this folder. Start the site with go run ../site, and then try:
//
//	go run . crawl listing -o products.jsonl
package main

import (
	"context"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/cli"
)

func main() { cli.Main(sitemap, list, login, api, listing, blocked, render) }

var args = map[string]string{"shop": "http://127.0.0.1:8000/shop"}

type product struct {
	SKU  string `json:"sku"`
	Name string `json:"name"`
}

func readProduct(_ context.Context, p *dogged.Page) error {
	return p.Emit("product", p.Text(".sku"), product{p.Text(".sku"), p.Text("h1")})
}
