// Command catalogue crawls the supplier directory into items that are hard to
// write out, and downloads the page of every fiftieth supplier as a file.
package main

import (
	"context"
	"strconv"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/cli"
)

type supplier struct {
	ID   int64  `json:"id"`
	Big  int64  `json:"big"`
	Text string `json:"text"`
	Late string `json:"late,omitempty"`
}

func main() {
	cli.Main(&dogged.Spider{
		Name: "catalogue", Args: map[string]string{"url": ""}, Start: []string{"${url}"},
		Handlers: dogged.Handlers{
			"start": func(_ context.Context, p *dogged.Page) error {
				p.Follow("a.category, a.next", "start")
				p.Follow("a.supplier", "detail")
				return nil
			},
			"detail": func(_ context.Context, p *dogged.Page) error {
				id, err := strconv.ParseInt(p.Attr("article", "data-id")[1:], 10, 64)
				if err != nil {
					return err
				}
				s := supplier{ID: id, Big: 1<<62 + id, Text: p.Text("h1") + ", \"quoted\"\t<b>\r\nnext"}
				if id == 900 {
					s.Late = "late"
				}
				if id%50 == 0 {
					_ = p.Enqueue(dogged.Request{URL: p.URL, Download: true})
				}
				return p.Emit("supplier", strconv.FormatInt(id, 10), s)
			},
		},
	})
}
