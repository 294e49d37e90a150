# Seeds from a CSV file, whose columns travel with the requests, and from a range of numbers.
name: list
args: {shop: "http://127.0.0.1:8000/shop"}
start:
  - file: wanted.csv
    url: ${shop}/product/${Number}
  - range: 11..60
    url: ${shop}/product/${n}
pages:
  start:
    items:
      type: product
      key: sku
      fields:
        sku: .sku
        buyer: {value: "${Buyer}", default: nobody}
