import json
import os
from datetime import date

from scrapy import FormRequest, Request
from scrapy.linkextractors import LinkExtractor
from scrapy.loader import ItemLoader
from scrapy.spiders import CrawlSpider, Rule, SitemapSpider

from .parts import Product, Review, pause


class Bazaar(CrawlSpider, SitemapSpider):
    name = "bazaar"
    rules = (
        Rule(LinkExtractor(allow="/list/")),
        Rule(LinkExtractor(allow="/product/"), callback="product", errback="missing"),
    )
    sitemap_rules = (("/about/", "about"),)

    def __init__(self, url, **kwargs):
        self.url, self.sitemap_urls = url, [url + "/sitemap.xml"]
        super().__init__(**kwargs)

    async def start(self):
        for request in self.start_requests():
            yield request

    def start_requests(self):
        yield Request(self.url + "/login", self.log_in, dont_filter=True)
        yield Request(self.sitemap_urls[0], self._parse_sitemap)

    def count(self, name):
        self.state[name] = self.state.get(name, 0) + 1

    def log_in(self, response):
        yield FormRequest.from_response(response, formdata={"user": "zoë"})

    def about(self, response):
        self.count("abouts")
        yield {"about": response.css("h1::text").get()}

    def product(self, response):
        self.count("products")
        number = int(response.css("h1::attr(id)").get())
        loader = ItemLoader(Product(), response=response)
        loader.add_value("number", number)
        loader.add_css("name", "h1::text")
        loader.add_css("price", ".price::text")
        loader.add_value("file_urls", [f"{self.url}/file/{number}.txt", f"{self.url}/file/terms.txt"])
        loader.add_value("image_urls", f"{self.url}/image/{number}.png")
        yield loader.load_item()
        yield Request(self.url + "/rate", self.rate, dont_filter=True, priority=-1, cb_kwargs={"number": number})
        if number % 17 == 0:
            raise ValueError("no reviews today")
        meta = {"cookiejar": number, "day": date(2030, 1, 1 + number % 28), "path": ("a", number)}
        yield Request(f"{self.url}/visit/{number}", self.visit, meta=meta, priority=1)
        if number % 5 == 0:
            yield Request(f"{self.url}/about/note{number}", lambda response: self.note(response, number))

    def missing(self, failure):
        self.count("missing")
        yield {"missing": failure.request.url, "status": failure.value.response.status}

    def rate(self, response, number):
        self.count("rates")
        yield {"rate": response.text, "of": number}

    def note(self, response, number):
        self.count("notes")
        yield {"note": number}
        yield Request(f"{self.url}/about/below{number % 10}", self.about)

    def visit(self, response):
        meta = {name: response.meta[name] for name in ("cookiejar", "day")}
        _, number = response.meta["path"]
        yield FormRequest(self.url + "/reviews", self.reviews, formdata={"n": str(number)}, meta=meta, cb_kwargs={"n": number})

    async def reviews(self, response, n):
        self.count("reviews begun")
        for text in response.css("p::text").getall():
            await pause(0.005)
            yield Review(n, text, response.meta["day"])
        self.count("reviews ended")

    def closed(self, reason):
        os.makedirs("out", exist_ok=True)
        with open("out/state.txt", "w") as file:
            json.dump(self.state, file, sort_keys=True)
