"""Everything that the add-on needs of Scrapy's engine and that is not public, for each version that it knows."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any, TypeVar, cast

import scrapy
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError, HttpErrorMiddleware
from scrapy.utils.defer import deferred_from_coro

from .errors import refuse

T = TypeVar("T")


def find(kind: type[T], components: Iterable[Any]) -> T | None:
    return next((component for component in components if isinstance(component, kind)), None)


class Engine:
    def __init__(self, crawler: Crawler) -> None:
        self._engine = cast(Any, crawler.engine)
        self._spider = crawler.spider
        self._scraper = self._engine.scraper
        self._slot = getattr(self._engine, self._name(self._engine, "_slot", "slot"))
        self._name(self._slot, "nextcall")
        self._http_errors = find(HttpErrorMiddleware, self._scraper.spidermw.middlewares)
        self._timers: Any
        try:
            self._timers = asyncio.get_running_loop()
            self.call_from_thread: Callable[..., Any] = self._timers.call_soon_threadsafe
            self.call_later: Callable[..., Any] = self._timers.call_later
        except RuntimeError:
            from twisted.internet import reactor

            self._timers = reactor
            self.call_from_thread, self.call_later = self._timers.callFromThread, self._timers.callLater

    @staticmethod
    def _name(owner: object, *names: str) -> str:
        for name in names:
            if hasattr(owner, name):
                return name
        refuse(
            f"Scrapy {scrapy.__version__} has no {type(owner).__name__}.{names[0]}, which the add-on needs; "
            "use a version that the guide lists"
        )

    def _wrap(self, owner: object, names: tuple[str, ...], wrapper: Callable[..., Any]) -> None:
        name = self._name(owner, *names)
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **kwargs: wrapper(original, *args, **kwargs))

    def wrap_handling(self, wrapper: Callable[..., Any]) -> None:
        """Wraps all that happens to a download's result. That ends after the callback and the pipelines; no signal says so."""
        self._wrap(self._engine, ("_handle_downloader_output",), wrapper)

    def wrap_output(self, wrapper: Callable[..., Any]) -> None:
        """Wraps what is done with each request or item that a callback gives."""
        self._wrap(self._scraper, ("_process_spidermw_output_async", "_process_spidermw_output"), wrapper)

    def wrap_idle(self, wrapper: Callable[..., Any]) -> None:
        """Wraps the sending of spider_idle, after which the spider is closed unless it has new requests."""
        self._wrap(self._engine, ("_spider_idle",), wrapper)

    def on_closing(self, listener: Callable[[str], None]) -> None:
        """Tells the reason as soon as the spider is asked to close, while its last pages are still to end."""

        def close(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            listener(kwargs.get("reason", args[1] if len(args) > 1 else "cancelled"))
            return original(*args, **kwargs)

        self._wrap(self._engine, ("close_spider_async", "close_spider"), close)

    def close(self, reason: str) -> None:
        if hasattr(self._engine, "close_spider_async"):
            deferred_from_coro(self._engine.close_spider_async(reason=reason))
        else:
            self._engine.close_spider(self._spider, reason)

    def pace_start(self, pace: Callable[[AsyncIterator[Any]], AsyncIterator[Any]]) -> None:
        """Wraps the spider's start(). Before Scrapy 2.13 the engine itself takes from that only when it has room."""
        if getattr(self._engine, "_start", None) is not None:
            self._engine._start = pace(self._engine._start)

    def is_starting(self) -> bool:
        """Reports whether the spider's start() has yet to end."""
        return getattr(self._engine, "_start", getattr(self._slot, "start_requests", None)) is not None

    def wake(self) -> None:
        """Makes the engine ask the scheduler again, which it would otherwise do only every five seconds."""
        if self._slot.closing is None:
            self._slot.nextcall.schedule()

    def downloads(self) -> int:
        return len(self._engine.downloader.active)

    def is_error(self, response: Response) -> bool:
        """Reports whether a response's status keeps it from its callback."""
        if self._http_errors is None or 200 <= response.status < 300:
            return False
        check: Callable[..., Any] = self._http_errors.process_spider_input
        spider = inspect.signature(check).parameters.get("spider")
        try:
            check(response, *([self._spider] if spider and spider.default is spider.empty else []))
        except HttpError:
            return True
        return False

    def downloader_middlewares(self) -> Iterable[Any]:
        return list(self._engine.downloader.middleware.middlewares)

    def pipelines(self) -> Iterable[Any]:
        return list(getattr(self._scraper.itemproc, "middlewares", ()))
