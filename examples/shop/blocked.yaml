# Block pages that come with status 200. To rotate proxies, add --proxy a:3128,b:3128
name: blocked
args: {shop: "http://127.0.0.1:8000/shop"}
start: {range: 1..60, url: "${shop}/guarded/${n}"}
retry_if: "#captcha"
pages:
  start:
    items: {type: product, key: sku, fields: {sku: .sku, name: h1}}
