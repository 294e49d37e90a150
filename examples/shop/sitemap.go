package main

import "github.com/dogged-crawler/dogged"

var sitemap = &dogged.Spider{
	Name: "sitemap", Args: args,
	Seeds: []dogged.Seed{
		{Sitemap: "${shop}/../robots.txt", Since: "2020-01-01", Match: []string{"/shop/product/*"}},
		{Sitemap: "${shop}/new.atom"},
	},
	Handlers: dogged.Handlers{"start": readProduct},
}
