# Pages that a script fills in. It needs Chromium.
name: render
args: {shop: "http://127.0.0.1:8000/shop"}
start: {range: 1..12, url: "${shop}/app/${n}"}
pages:
  start:
    render: true
    wait_for: .sku
    items: {type: product, key: sku, fields: {sku: .sku, name: h1}}
