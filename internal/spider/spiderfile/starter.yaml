# yaml-language-server: $schema=spider.schema.json
#
# See what it makes of a page:  dogged try FILE
#                               dogged try FILE URL --as detail
# Run it, or carry on:          dogged crawl FILE -o NAME.jsonl
name: NAME

start:
  - START
  # - {sitemap: START, match: /product/*, as: detail}
  # - {file: urls.csv, as: detail}
  # - {range: 1..500, url: "https://example.com/item/${n}", as: detail}

# scope: {paths: [/shop/], exclude: ["*?sort=*"]}   # by default, the start URL's host
# options: {delay: 1s}                              # any flag of `dogged crawl`, with underscores

# login:
#   url: https://example.com/login
#   fields: {user: me, password: "${env:SITE_PASSWORD}"}

pages:
  start:                        # start URLs arrive under this label
    follow:
      - css: a[href]            # narrow this to the links that lead to what you want
        as: detail
    next: a[rel~=next]          # the next page of the listing

  detail:
    # render: true              # if a script fills the page in
    # wait_for: h1
    items:
      - type: page
        # css: article          # an item for each match; by default, one for the page
        key: url
        fields:
          url: {page_url: true}
          title: [h1, title]    # the first that matches
          # price: {css: .price, type: decimal}
          # tags: {css: .tag, list: true}
