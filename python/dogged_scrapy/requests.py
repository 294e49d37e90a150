"""Sorts the requests that a spider gives into those that the store queues and those that have to be made in memory."""

from __future__ import annotations

import contextlib

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.spiders import CrawlSpider
from scrapy.utils.misc import load_object

from . import codec
from .errors import logger, warn_once
from .keys import Keys, RecentKeys
from .pages import Page, Visit
from .pipe import Message
from .sharing import SharedValues

# The data of a stored request that only stands for one in memory.
IN_MEMORY = {"in_memory": True}

MAX_PRIORITY = 2**31 - 1

# These are dogged's crawl.Order.
FIRST_IN_FIRST_OUT, LAST_IN_FIRST_OUT, AFTER_LINKS = range(3)


class Requests:
    def __init__(self, crawler: Crawler) -> None:
        assert crawler.spider and crawler.stats
        self._spider, self._stats = crawler.spider, crawler.stats
        self._keys, self._recent = Keys(crawler), RecentKeys()
        queue = crawler.settings["SCHEDULER_MEMORY_QUEUE"]
        is_fifo = load_object(queue) is load_object("scrapy.squeues.FifoMemoryQueue")
        self._order = FIRST_IN_FIRST_OUT if is_fifo else LAST_IN_FIRST_OUT
        # Start requests that could not be stored, by key.
        self.starts_in_memory: dict[str, Request] = {}
        # The keys that pages have used for requests in memory, until those pages are committed.
        self._visiting: set[str] = set()
        # The keys of the stored requests that pages have given, until those pages are committed.
        self._linked: set[str] = set()

    def is_filtered(self, request: Request) -> bool:
        return self._keys.is_filtered(request)

    def start(self, request: Request, occasion: str) -> Message | None:
        """Describes a request that has no page, such as one from start(), unless it is known to be a duplicate."""
        key = self._keys.of_start(request, occasion)
        if key is None:
            self._stats.inc_value("dupefilter/filtered")
            return None
        message = self._message(request, key, AFTER_LINKS)
        if message["data"] is IN_MEMORY:
            self.starts_in_memory.setdefault(key, request)
        return message

    def start_for_item(self, item: Message) -> Message:
        """Describes a request that only stands for an item that has no page, since each item in the store has one."""
        key = self._keys.numbered(repr([item["type"], item["fields"]]))
        return {"key": key, "url": "item:", "method": "GET", "label": "start", "priority": MAX_PRIORITY, "data": {"item": item}}

    def collect(self, visit: Visit) -> list[tuple[Request, str | None]]:
        """Adds a visit's requests to its page, and returns those that cannot be stored, with a key if they are filtered."""
        page, in_memory, shared = visit.page, [], SharedValues(visit.requests)
        for request in visit.requests:
            try:
                key = self._keys.of_link(request, page.key, page.counts)
            except Exception as error:  # from the project's fingerprinter
                logger.exception("The request for %s has no fingerprint, and is left out", request.url)
                page.fail("parse", f"a request has no fingerprint: {error!r}")
                continue
            if key in self._recent or key in self._visiting:
                self._stats.inc_value("dupefilter/filtered")
                continue
            message = self._message(request, key, self._order)
            if message["data"] is IN_MEMORY:
                if key in self._linked:
                    continue
                is_filtered = self.is_filtered(request)
                in_memory.append((request, key if is_filtered else None))
                if is_filtered:
                    self._visiting.add(key)
                    page.visited.append(key)
                continue
            self._linked.add(key)
            if names := shared.names_in(request):
                message["data"]["_shared"] = names
            if visit.is_claimed and request is visit.result:
                page.successor = message
            else:
                page.links.append(message)
        return in_memory

    def committed(self, page: Page) -> None:
        self._visiting.difference_update(page.visited)
        if page.successor:
            self._linked.discard(page.successor["key"])
        for link in page.links:
            self._linked.discard(link["key"])
            self._recent.add(link["key"])

    def _message(self, request: Request, key: str, order: int) -> Message:
        try:
            data = codec.encode_request(request, self._spider)
        except codec.NotStorable as error:
            data = IN_MEMORY
            warn_once(
                "The request for %s cannot be stored, because %s. Such a request is made in memory, as a part of the page "
                "that gave it, so a kill repeats that page and all below it. This is said only once.",
                request.url,
                error,
            )
        depth = request.meta.get("depth", 0)
        return {
            "key": key,
            "url": request.url,
            "method": request.method,
            "label": self._label(request, data),
            "priority": max(-MAX_PRIORITY, min(int(request.priority), MAX_PRIORITY)),
            "depth": depth if isinstance(depth, int) else 0,
            "order": order,
            "data": data,
        }

    def _label(self, request: Request, data: Message) -> str:
        """Returns the name of the spider's method that handles a request."""
        name: str = data.get("callback") or "parse"
        if name == "_callback" and isinstance(self._spider, CrawlSpider):  # that only looks up the request's rule
            with contextlib.suppress(LookupError, TypeError, codec.NotStorable):
                return codec.name_of(self._spider._rules[request.meta["rule"]].callback, self._spider) or "parse"
            return "parse"
        return name

    def format_state(self) -> Message:
        """Returns the state that tells later runs how this run has told requests apart."""
        return {"fingerprint": self._keys.sample()}

    def mismatch(self, opened: Message) -> str:
        """Returns a refusal if the window's requests do not fit this run."""
        if (sample := self._keys.sample()) != opened["state"].get("fingerprint", sample):
            return (
                f"crawl {opened['crawl']} was begun with other request fingerprints, so its pages would all be fetched twice; "
                "use the Scrapy and the REQUEST_FINGERPRINTER settings that began it, "
                f"or crawl again from the start after dogged refresh {opened['crawl']} --force"
            )
        for label, count in opened["pending"].items():
            if count and label != "start" and not hasattr(self._spider, label):
                return (
                    f"{count} pending requests have the callback {label}, which the spider does not have; "
                    f"if it was renamed, add {label} = NEW_NAME to the class, or drop them with: "
                    f"dogged sweep requests --name {opened['crawl']} --label {label} --drop"
                )
        return ""
