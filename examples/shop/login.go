package main

import (
	"context"

	"github.com/dogged-crawler/dogged"
)

var login = &dogged.Spider{
	Name: "login", Args: args,
	Login: &dogged.Login{URL: "${shop}/login", Fields: map[string]string{"user": "ada", "password": "${env:SHOP_PASSWORD}"}},
	Start: []string{"${shop}/orders"},
	Handlers: dogged.Handlers{
		"start": func(_ context.Context, p *dogged.Page) error {
			p.Follow("a.order", "order")
			return nil
		},
		"order": func(_ context.Context, p *dogged.Page) error {
			return p.Emit("order", p.Text("h1"), map[string]string{"title": p.Text("h1")})
		},
	},
}
