"""The scheduler that Scrapy sees."""

from __future__ import annotations

from typing import Any, ClassVar

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.extensions.closespider import CloseSpider
from scrapy.extensions.spiderstate import SpiderState
from scrapy.signals import spider_closed, spider_opened
from twisted.internet.defer import Deferred

from . import options, pipelines
from .engine import Engine, find
from .errors import logger
from .feeds import Feeds
from .items import Items
from .pipe import Message, Pipe
from .requests import Requests
from .session import Session


class Scheduler(BaseScheduler):
    spider_arguments: ClassVar[dict[str, Any]] = {}

    def __init__(self, crawler: Crawler) -> None:
        assert crawler.stats and crawler.extensions
        self._crawler, self._stats, self._extensions = crawler, crawler.stats, crawler.extensions.middlewares
        self._is_closing = False
        self._session: Session | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Scheduler:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        # Whatever can be refused is built before the store is opened.
        crawler = self._crawler
        self._engine, feeds, requests = Engine(crawler), Feeds(crawler), Requests(crawler)
        items = Items(crawler.settings, feeds)
        if saver := find(SpiderState, self._extensions):  # JOBDIR's
            crawler.signals.disconnect(saver.spider_opened, spider_opened)
            crawler.signals.disconnect(saver.spider_closed, spider_closed)

        pipe = Pipe(options.binary(crawler))
        opened = pipe.call(options.opening(crawler, self.spider_arguments))
        pipe.call({"feeds": feeds.messages(opened), "mismatch": requests.mismatch(opened) or items.mismatch(opened)})
        self._session = Session(crawler, self._engine, pipe, opened, requests, items)

        self._name, self._first_totals = opened["crawl"], opened["totals"]
        self._was_finished = opened["resumed"] and not opened["totals"]["pending"]
        logger.info("%s crawl %s. %s", "Resuming" if opened["resumed"] else "Starting", self._name, _describe(opened["totals"]))
        pipelines.prepare(self._engine.pipelines(), opened)
        self._close_at_once = self._session.state.closing or self._resume_close_counts(opened["totals"])
        self._engine.on_closing(self._closing)

    def _resume_close_counts(self, totals: Message) -> str:
        """Has the CLOSESPIDER_ counts go on from the store's. It returns the reason to close if one is already reached."""
        if closer := find(CloseSpider, self._extensions):
            counts = {"itemcount": totals["items"], "pagecount": totals["done"] + totals["failed"]}
            closer.counter.update(counts)
            for name, count in counts.items():
                if 0 < closer.close_on.get(name, 0) <= count:
                    return f"closespider_{name}"
        return ""

    def _closing(self, reason: str) -> None:
        if self._session and not self._is_closing:
            self._is_closing = True
            self._session.begin_closing(reason)

    def close(self, reason: str) -> Deferred[None]:
        """Waits one turn of the loop, since another handler of item_scraped may close the spider before ours has the item."""
        turn: Deferred[str] = Deferred()
        if self._session:
            self._engine.call_later(0, turn.callback, reason)
        else:
            turn.callback(reason)
        return turn.addCallback(self._close)

    def _close(self, reason: str) -> None:
        if self._session:
            totals = self._session.close(reason)
            self._session = None
            logger.info("Left crawl %s. %s", self._name, _describe(totals))
            if self._was_finished and totals == self._first_totals:
                logger.warning(
                    "Crawl %s was already finished, so nothing was fetched. To crawl again, run dogged refresh %s first.",
                    self._name,
                    self._name,
                )

    def has_pending_requests(self) -> bool:
        return self._session is not None and not self._session.is_finished()

    def enqueue_request(self, request: Request) -> bool:
        """Accepts every request, since the store finds the duplicates only when it commits."""
        if self._session:
            self._session.add(request)
            self._stats.inc_value("scheduler/enqueued")
        return self._session is not None

    def next_request(self) -> Request | None:
        if self._close_at_once and not self._is_closing:
            self._engine.call_later(0, self._engine.close, self._close_at_once)
            self._closing(self._close_at_once)
        if self._session is None or self._is_closing:
            return None
        request = self._session.next_request()
        if request is not None:
            self._stats.inc_value("scheduler/dequeued")
        return request


def _describe(totals: Message) -> str:
    return "Requests: {done} done, {failed} failed, {pending} pending. Items: {items}.".format(**totals)
