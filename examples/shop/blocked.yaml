# Block pages that answer 200, and proxies that take turns: -a proxies=http://a:3128,http://b:3128
name: blocked
args: {shop: "http://127.0.0.1:8000/shop", proxies: ""}
options:
  proxy: ${proxies}
start: {range: 1..60, url: "${shop}/guarded/${n}"}
retry_if: "#captcha"
pages:
  start:
    items: {type: product, key: sku, fields: {sku: .sku, name: h1}}
