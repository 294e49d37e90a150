// Command suppliers is examples/suppliers.yaml in Go, with a counter. It has all
// of dogged's commands: go run ./examples/suppliers crawl -o suppliers.jsonl
package main

import (
	"context"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/cli"
)

type supplier struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Phone string `json:"phone"`
}

func main() {
	cli.Main(&dogged.Spider{
		Name:  "suppliers",
		Args:  map[string]string{"url": "http://127.0.0.1:8000/"},
		Start: []string{"${url}"},
		Scope: dogged.Scope{Hosts: []string{"127.0.0.*"}},
		Handlers: dogged.Handlers{
			"start": func(_ context.Context, p *dogged.Page) error {
				p.Follow("a.category, a.next", "start")
				p.Follow("a.supplier", "detail")
				p.State.Add("listed", int64(len(p.All("a.supplier"))))
				return nil
			},
			"detail": func(_ context.Context, p *dogged.Page) error {
				s := supplier{ID: p.Attr("article.supplier", "data-id"), Name: p.Text("h1"), Phone: p.Text(".phone")}
				p.State.Add("visited", 1)
				return p.Emit("supplier", s.ID, s)
			},
		},
	})
}
