"""Takes FEEDS over from Scrapy, whose exporter would write an item before its page is committed."""

from __future__ import annotations

import json
import re
from datetime import datetime, timezone
from io import BytesIO
from typing import Any
from urllib.parse import urlparse

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exporters import CsvItemExporter
from scrapy.extensions.feedexport import FeedExporter, FileFeedStorage
from scrapy.utils.misc import load_object
from w3lib.url import file_uri_to_path

from . import exporters
from .engine import find
from .errors import logger, refuse
from .keys import digest
from .pipe import Message

_ELSEWHERE = "write a local JSON, JSON Lines, CSV or XML file, or use dogged export afterwards"
# Any other option may change a feed's records, since a project's item_filter can read options of its own.
_NOT_OF_THE_RECORDS = {"format", "overwrite", "store_empty", "batch_item_count", "uri_params"}
_BATCH_ID = re.compile(r"%\(batch_id\)(?:0(\d+))?[dis]")


class Feed:
    def __init__(self, crawler: Crawler, feed_exporter: Any, uri: str, options: dict[str, Any]) -> None:
        self._crawler, self.uri, self._options = crawler, uri, options
        self.filter = feed_exporter.filters[uri]
        exporter = feed_exporter.exporters[options["format"]]
        storage = feed_exporter.storages.get(urlparse(uri).scheme, feed_exporter.storages["file"])
        if storage is not FileFeedStorage:
            self._refuse("does not go to a local file")
        if not exporters.is_known(exporter):
            self._refuse(f"is written by {exporter.__name__}")
        if options.get("postprocessing"):
            self._refuse("has the option postprocessing")

        def make(file: BytesIO) -> Any:
            build = getattr(exporter, "from_crawler", lambda _, *args, **kwargs: exporter(*args, **kwargs))
            chosen = {"fields_to_export": options["fields"], "encoding": options["encoding"], "indent": options["indent"]}
            return build(crawler, file, **chosen, **options["item_export_kwargs"])

        self.renderer = exporters.Table(make) if issubclass(exporter, CsvItemExporter) else exporters.Document(make)
        if isinstance(self.renderer, exporters.Table) and self.renderer.has_repeated_headers():
            self._refuse("has two columns of one name")
        # Feeds that differ only in where they go share what is rendered.
        shape = {name: options[name] for name in sorted(options) if name not in _NOT_OF_THE_RECORDS}
        shape.update(format=exporter, item_filter=type(self.filter))
        self.shape = {name: digest(json.dumps(value, default=_name))[:8] for name, value in shape.items()}
        self.id = "f" + digest(json.dumps(self.shape, sort_keys=True))[:7]

    def _refuse(self, why: str) -> None:
        shown = re.sub(r"//[^/]*@", "//", self.uri)
        refuse(f"the feed {shown} {why}, which dogged cannot resume; {_ELSEWHERE}")

    def message(self, opened: datetime) -> Message:
        """Describes the feed. Its name's time is when the window was opened, so that the name is the same after a kill."""
        spider, options = self._crawler.spider, self._options
        params = {name: getattr(spider, name, None) for name in dir(spider)}
        time = opened.replace(microsecond=0).isoformat().replace(":", "-")
        params.update(time=time, batch_time=opened.isoformat().replace(":", "-"), batch_id=1)
        template, digits = self.uri, 6
        if options["batch_item_count"]:
            if number := _BATCH_ID.search(template):
                template, digits = template.replace(number[0], "{batch}"), int(number[1] or 1)
            else:  # the batch's number stands in for the microseconds
                params["batch_time"] = time.replace("+", ".{batch}+")
            if "%(batch_id)" in template:
                self._refuse("has batch_id in a form other than %(batch_id)d or %(batch_id)05d")
        if options["uri_params"]:
            params = load_object(options["uri_params"])(params, spider) or params
        path = template % params
        overwrite = bool(options.get("overwrite"))
        return {
            "path": file_uri_to_path(path) if path.startswith("file://") else path,
            "batch_items": options["batch_item_count"],
            "batch_digits": digits,
            "layout": {"id": self.id, **self.renderer.layout},
            "own_window": overwrite or "time)" in self.uri,
            "overwrite": overwrite,
            "omit_empty": not options["store_empty"],
        }


def _name(value: Any) -> str:
    return str(getattr(value, "__qualname__", type(value).__qualname__))


class Feeds:
    def __init__(self, crawler: Crawler) -> None:
        assert crawler.extensions
        self._feeds: list[Feed] = []
        feed_exporter = find(FeedExporter, crawler.extensions.middlewares)
        if feed_exporter is None:
            return
        if type(feed_exporter) is not FeedExporter:
            refuse(f"the feeds are written by {type(feed_exporter).__name__}, which dogged cannot resume; {_ELSEWHERE}")
        crawler.signals.disconnect(feed_exporter.open_spider, signals.spider_opened)
        crawler.signals.disconnect(feed_exporter.close_spider, signals.spider_closed)
        crawler.signals.disconnect(feed_exporter.item_scraped, signals.item_scraped)
        self._feeds = [Feed(crawler, feed_exporter, uri, options) for uri, options in feed_exporter.feeds.items()]

    def messages(self, opened: Message) -> list[Message]:
        time = datetime.fromtimestamp(opened["opened"] / 1e6, timezone.utc)
        return [feed.message(time) for feed in self._feeds]

    def shapes(self) -> list[Message]:
        return [feed.shape for feed in self._feeds]

    def difference(self, earlier: list[Message]) -> str:
        """Describes how a feed differs from all those for which earlier items were rendered, if one does."""
        for feed in self._feeds:
            shape = feed.shape
            alike = [other for other in earlier if other["format"] == shape["format"]]
            if not alike:
                return f"had no feed in the format of {feed.uri}" if earlier else "had no feed"
            differences = [sorted(name for name in {*shape, *other} if shape.get(name) != other.get(name)) for other in alike]
            if names := min(differences, key=len):
                return f"had another {' and '.join(names)} than the feed {feed.uri}"
        return ""

    def render(self, item: Any) -> Message:
        rendered: Message = {}
        for feed in self._feeds:
            if feed.id not in rendered and feed.filter.accepts(item):
                try:
                    rendered[feed.id] = feed.renderer.render(item)
                except Exception:
                    logger.exception("An item cannot be written to a feed, and is left out of it")
        return rendered
