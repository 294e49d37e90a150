# Data carried from a listing to its detail pages, and fields of every kind.
name: listing
args: {shop: "http://127.0.0.1:8000/shop"}
start: ${shop}/
pages:
  start:
    next: a[rel=next]
    follow:
      css: .card
      link: a
      match: /shop/product/*
      as: product
      priority: 1
      key: product ${sku} # the same product under another URL is not fetched again
      data:
        sku: {attr: data-sku}
        rank: {css: .rank, regex: '\d+', type: integer}
  product:
    items:
      type: product
      key: sku
      fields:
        sku: ${sku}
        rank: ${rank}
        name: [h1.title, h1]
        price: {css: .price, type: decimal}
        added: {css: .added, regex: '[\d/]+', type: date, format: "%d/%m/%Y"}
        on_sale: {css: .sale, type: exists}
        colour: {css: .colour, default: plain}
        tags: {css: .tag, list: true}
        about: {css: .about, type: html}
        image: {css: img, type: url}
        gtin: {jsonld: Product.gtin}
        seller:
          css: .seller
          fields: {name: a, url: {css: a, type: url}}
