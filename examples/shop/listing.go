package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged"
)

// card holds the fields that come from the listing page. It is passed to the product page as request data.
type card struct {
	SKU  string `json:"sku"`
	Rank int64  `json:"rank"`
}

type details struct {
	card
	Name  string      `json:"name"`
	Price json.Number `json:"price"`
	Added string      `json:"added"`
	Tags  []string    `json:"tags"`
	Image string      `json:"image"`
	GTIN  string      `json:"gtin"`
}

var listing = &dogged.Spider{
	Name: "listing", Args: args,
	Start:    []string{"${shop}/"},
	Handlers: dogged.Handlers{"start": readShelf, "product": readDetails},
}

func readShelf(_ context.Context, p *dogged.Page) error {
	p.Follow("a[rel=next]", "start")
	for _, e := range p.All(".card") {
		rank, err := dogged.ParseInteger(strings.TrimPrefix(e.Text(".rank"), "No."))
		if err != nil {
			return err
		}
		c := card{e.Attr("", "data-sku"), rank}
		request := dogged.Request{URL: e.Attr("a", "href"), Label: "product", Priority: 1, Key: "product " + c.SKU, Data: c}
		if err := p.Enqueue(request); err != nil {
			return err
		}
	}
	return nil
}

func readDetails(_ context.Context, p *dogged.Page) error {
	price, priceErr := dogged.ParseDecimal(p.Text(".price"), "")
	added, dateErr := dogged.ParseDate(p.Text(".added"), "Added on %d/%m/%Y")
	d := details{
		Name: cmp.Or(p.Text("h1.title"), p.Text("h1")), Price: price, Added: added.Format(time.DateOnly),
		Image: p.Resolve(p.Attr("img", "src")), GTIN: p.Text("jsonld:Product.gtin"),
	}
	for _, tag := range p.All(".tag") {
		d.Tags = append(d.Tags, tag.Text(""))
	}
	if err := errors.Join(priceErr, dateErr, p.Data(&d.card)); err != nil {
		return err
	}
	return p.Emit("product", d.SKU, d)
}
