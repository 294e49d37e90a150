package main

import "github.com/dogged-crawler/dogged"

var render = &dogged.Spider{
	Name: "render", Args: args,
	Seeds:    []dogged.Seed{{Range: "1..12", Request: dogged.Request{URL: "${shop}/app/${n}"}}},
	Render:   map[string]string{"start": ".sku"},
	Handlers: dogged.Handlers{"start": readProduct},
}
