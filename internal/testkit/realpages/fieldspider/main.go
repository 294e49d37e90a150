// Command fieldspider is the Go form of the spider that bench runs on real pages.
package main

import (
	"context"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/cli"
)

type fields struct {
	Title       string   `json:"title"`
	H1          string   `json:"h1"`
	Description string   `json:"description"`
	Headings    []string `json:"headings"`
	Links       []string `json:"links"`
}

func main() {
	cli.Main(&dogged.Spider{
		Name:  "fields",
		Args:  map[string]string{"url": "http://127.0.0.1:8000/index.html"},
		Start: []string{"${url}"},
		Handlers: dogged.Handlers{
			"start": func(_ context.Context, p *dogged.Page) error {
				p.Follow("a.page", "page")
				return nil
			},
			"page": func(_ context.Context, p *dogged.Page) error {
				f := fields{Title: p.Text("title"), H1: p.Text("h1"), Description: p.Attr(`meta[name="description"]`, "content")}
				for _, heading := range p.All("h2") {
					f.Headings = append(f.Headings, heading.Text(""))
				}
				for _, link := range p.All("a[href]") {
					f.Links = append(f.Links, link.Attr("", "href"))
				}
				return p.Emit("page", "", f)
			},
		},
	})
}
