from dataclasses import dataclass
from datetime import date

import scrapy
from itemloaders.processors import MapCompose, TakeFirst
from scrapy.exceptions import DropItem
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.task import deferLater


def pause(seconds):
    from twisted.internet import reactor

    return maybe_deferred_to_future(deferLater(reactor, seconds))


class Product(scrapy.Item):
    number = scrapy.Field(output_processor=TakeFirst())
    name = scrapy.Field(input_processor=MapCompose(str.strip), output_processor=TakeFirst())
    price = scrapy.Field(serializer=lambda price: f"{price} €", output_processor=TakeFirst())
    checked = scrapy.Field()
    file_urls = scrapy.Field()
    files = scrapy.Field()
    image_urls = scrapy.Field()
    images = scrapy.Field()


@dataclass
class Review:
    product: int
    text: str
    day: date


class CountTries:
    """Lets the site fail a request's first try, however often a kill has that repeated."""

    def process_request(self, request, spider=None):
        request.headers["X-Try"] = str(request.meta.get("retry_times", 0))


class SlowPipeline:
    """Keeps items waiting, so that many kills come between a callback's end and that of its pipelines."""

    async def process_item(self, item, spider=None):
        await pause(0.01)
        if isinstance(item, Product):
            if item["number"] % 19 == 0:
                raise DropItem("sold out")
            item["checked"] = True
        return item
