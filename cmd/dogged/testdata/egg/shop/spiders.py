import os
import pathlib
import subprocess

import scrapy
from scrapy.exceptions import CloseSpider


class Pipeline:
    def __init__(self, crawler):
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def close_spider(self, spider=None):
        if self.crawler.spider.fault == "commit":
            raise ValueError("the last commit failed")


class Suppliers(scrapy.Spider):
    name = "suppliers"
    custom_settings = {"EXTENSIONS": {}, "ITEM_PIPELINES": {Pipeline: 1}}

    def __init__(self, url, fault="", **kwargs):
        super().__init__(**kwargs)
        self.start_urls, self.fault = [url], fault
        self.logger.info("job %s has %s", kwargs["_job"], sorted(name for name in os.environ if "PASSWORD" in name))
        self.logger.info("helper %d", subprocess.Popen(["/bin/sleep", "300"]).pid)

    async def start(self):
        for request in self.start_requests():
            yield request

    def start_requests(self):
        yield scrapy.Request(self.start_urls[0])
        if self.fault == "start":
            raise ValueError("the rest of the seeds are lost")

    def parse(self, response):
        if self.fault == "raise":
            raise ValueError("a selector broke")
        if self.fault == "close":
            raise CloseSpider("banned")
        yield from response.follow_all(css="a.category, a.next")
        yield from response.follow_all(css="a.supplier", callback=self.detail)

    def detail(self, response):
        yield {"id": response.css("article::attr(data-id)").get(), "note": (pathlib.Path(__file__).parent / "note.txt").read_text()}
