"""Puts dogged's scheduler in the place of Scrapy's."""

from __future__ import annotations

import inspect
from typing import Any

from scrapy.crawler import Crawler
from scrapy.settings import default_settings
from scrapy.utils.misc import load_object

from .errors import logger, refuse
from .scheduler import Scheduler


class Extension:
    """This is an extension because those are built last, when the project, the spider and other add-ons have had their say."""

    def __init__(self, crawler: Crawler) -> None:
        chosen = crawler.settings["SCHEDULER"]
        if isinstance(chosen, type) and issubclass(chosen, Scheduler):  # both the project and its job have asked for it
            return
        if chosen != default_settings.SCHEDULER and chosen is not load_object(default_settings.SCHEDULER):
            refuse(
                f"SCHEDULER is {chosen}, but dogged has to be the scheduler; remove the setting. "
                "To share a crawl between processes, give them one postgres:// store"
            )
        arguments: dict[str, Any] = {}
        _find_arguments(crawler, arguments)

        class SpidersScheduler(Scheduler):
            spider_arguments = arguments

        crawler.settings.set("SCHEDULER", SpidersScheduler, "cmdline")
        if crawler.settings["JOBDIR"]:
            logger.info("JOBDIR is not used, since the store takes its place.")
            crawler.settings.set("JOBDIR", "", "cmdline")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Extension:
        return cls(crawler)


def _find_arguments(crawler: Crawler, arguments: dict[str, Any]) -> None:
    """Finds the arguments that the spider was given, which are a part of the crawl's name. Scrapy does not keep them."""
    if getattr(crawler, "spider", None) is None:  # before Scrapy 2.11, the spider is yet to be made
        create = crawler._create_spider

        def create_and_record(*args: Any, **kwargs: Any) -> Any:
            arguments.update(kwargs)
            return create(*args, **kwargs)

        crawler._create_spider = create_and_record  # type: ignore[method-assign]
        return
    frame = inspect.currentframe()
    while frame and not (frame.f_code.co_name in ("crawl", "crawl_async") and frame.f_locals.get("self") is crawler):
        frame = frame.f_back
    if frame is None or "kwargs" not in frame.f_locals:
        refuse("this Scrapy starts its spiders in a way that the add-on does not know; use a version that the guide lists")
    arguments.update(frame.f_locals["kwargs"])
    arguments.update({str(i): value for i, value in enumerate(frame.f_locals.get("args", ()))})
