# A JSON API with four kinds of pagination.
name: api
args: {shop: "http://127.0.0.1:8000/shop"}
start:
  - {url: "${shop}/api/linked", as: linked}
  - {url: "${shop}/api/headed", as: headed}
  - {url: "${shop}/api/counted", as: counted}
  - {url: "${shop}/api/search", as: search, body: {json: {query: kettle}}}
pages:
  linked:
    items: &products
      type: product
      json: products
      key: sku
      fields: {sku: sku, name: name}
    next: $.next
  headed:
    items: *products
    next: {header: Link}
  counted:
    items: *products
    next: {offset: offset}
  search:
    items: *products
    next: {cursor: $.next, param: after}
