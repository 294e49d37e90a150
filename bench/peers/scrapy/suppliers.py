"""The supplier crawl for scrapy runspider. With -a links=N, each supplier also queues N requests that are never reached."""

import resource
from collections.abc import Iterator
from typing import Any

import scrapy
from scrapy.http import TextResponse


class Suppliers(scrapy.Spider):
    name = "suppliers"

    def __init__(self, url: str, links: str = "0") -> None:
        super().__init__(start_urls=[url])
        self.links = int(links)

    def parse(self, response: TextResponse) -> Iterator[scrapy.Request]:
        yield from response.follow_all(css="a.category, a.next")
        yield from response.follow_all(css="a.supplier", callback=self.detail)

    def detail(self, response: TextResponse) -> Iterator[Any]:
        card = response.css("article.supplier")
        yield {"id": card.attrib["data-id"], "name": card.css("h1::text").get(), "phone": card.css(".phone::text").get()}
        for n in range(self.links):
            yield scrapy.Request(f"{response.url}/{n}", priority=-1)

    def closed(self, reason: str) -> None:
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
