# A login: SHOP_PASSWORD='open sesame & more' dogged crawl login.yaml
name: login
args: {shop: "http://127.0.0.1:8000/shop"}
login:
  url: ${shop}/login
  fields:
    user: ada
    password: ${env:SHOP_PASSWORD}
start: ${shop}/orders
pages:
  start:
    follow: {css: a.order, as: order}
  order:
    items: {type: order, key: title, fields: {title: h1}}
