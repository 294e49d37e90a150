# Seeds from the sitemaps that robots.txt names, and from Atom.
name: sitemap
args: {shop: "http://127.0.0.1:8000/shop"}
start:
  - sitemap: ${shop}/../robots.txt
    since: 2020-01-01
    match: /shop/product/*
  - sitemap: ${shop}/new.atom
pages:
  start:
    items: {type: product, key: sku, fields: {sku: .sku, name: h1}}
