"""Follows each claimed request until its callback and the pipelines have ended, and collects what it gives."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred, maybeDeferred
from twisted.python.failure import Failure

from .engine import Engine
from .pipe import Message
from .redirects import RedirectWatch
from .sharing import SharedWatch


@dataclass(eq=False)
class Page:
    """A claimed request, with any requests below it that could not be stored and so are made in memory."""

    id: int
    key: str
    # How the claimed request ended, as in the protocol.
    state: str = "done"
    attempts: int = 1
    status: int = 0
    category: str = ""
    reason: str = ""

    items: list[Message] = field(default_factory=list)
    links: list[Message] = field(default_factory=list)
    successor: Message | None = None
    visited: list[str] = field(default_factory=list)

    # unended counts its requests that have not ended. The page has begun once the spider's code may have run for it.
    unended: int = 1
    begun: bool = False
    # How many unfiltered requests it has given with each fingerprint.
    counts: dict[str, int] = field(default_factory=dict)

    def fail(self, category: str, reason: str) -> None:
        if self.state != "failed":
            self.state, self.category, self.reason = "failed", category, reason[:1000].replace("\0", "")

    def message(self) -> Message:
        names = ("id", "state", "attempts", "status", "category", "reason", "items", "links", "successor", "visited")
        return {name: getattr(self, name) for name in names}


@dataclass(eq=False)
class Visit:
    """One request of a page, on its way through Scrapy."""

    page: Page
    request: Request
    is_claimed: bool
    # result is what the downloader gave: a response, a failure, or the request that is its retry or redirect.
    result: Any = None
    requests: list[Request] = field(default_factory=list)
    ended: bool = False
    shared: SharedWatch | None = None


_current: ContextVar[Visit | None] = ContextVar("dogged_visit", default=None)


class Tracker:
    """Knows which visit Scrapy is working on."""

    def __init__(
        self, crawler: Crawler, engine: Engine, admit: Callable[[Page], Deferred[None]], on_end: Callable[[Visit], None]
    ) -> None:
        self._engine, self._admit, self._on_end = engine, admit, on_end
        self._redirects = RedirectWatch()
        # These are by id(), which is safe while the visit holds the object.
        self._by_request: dict[int, Visit] = {}
        self._by_result: dict[int, Visit] = {}
        engine.wrap_handling(self._handle)
        engine.wrap_output(self._output)
        crawler.signals.connect(self._spider_error, signals.spider_error)

    def begin(self, visit: Visit) -> None:
        self._by_request[id(visit.request)] = visit

    def current(self, *hints: object) -> Visit | None:
        """Returns the visit whose result is among the hints, or else that of the context."""
        visit = next((self._by_result[id(hint)] for hint in hints if id(hint) in self._by_result), _current.get())
        return None if visit is None or visit.ended else visit  # a timer keeps the context in which it was set

    def _handle(self, original: Callable[..., Any], result: Any, request: Request, *rest: Any) -> Any:
        visit = self._by_request.pop(id(request))
        visit.result, self._by_result[id(result)] = result, visit
        if visit.is_claimed:
            self._record_result(visit)

        def run() -> Any:
            _current.set(visit)
            handling = original(result, request, *rest)
            return deferred_from_coro(handling) if inspect.iscoroutine(handling) else handling

        def end(outcome: Any) -> Any:
            visit.ended = True
            self._by_result.pop(id(result), None)
            if isinstance(outcome, Failure):
                visit.page.fail("parse", _describe(outcome))
            if visit.shared:
                visit.shared.check()
            self._on_end(visit)
            return outcome

        return self._admit(visit.page).addCallback(lambda _: copy_context().run(maybeDeferred, run)).addBoth(end)

    def _output(self, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Sets the context again, since Twisted's own reactors lose it between one output and the next."""
        visit = self.current(*args, *kwargs.values())
        if inspect.iscoroutinefunction(original):
            return _within(visit, original(*args, **kwargs))
        context = copy_context()
        context.run(_current.set, visit)
        return context.run(original, *args, **kwargs)

    def _record_result(self, visit: Visit) -> None:
        page, result = visit.page, visit.result
        page.attempts = 1 + visit.request.meta.get("retry_times", 0)
        if isinstance(result, Response):
            page.status = result.status
            if self._engine.is_error(result):
                page.fail("http", f"status {result.status}")
        elif isinstance(result, Request):
            page.reason = f"an alias: it redirects to {result.url.partition('?')[0][:900]}, which is filtered out"
            self._redirects.note(visit.request, result)
        elif result.check(IgnoreRequest):
            page.state, page.reason = "dropped", _describe(result)[:1000]
        else:
            page.fail("timeout" if "Timeout" in result.type.__name__ else "network", _describe(result))

    def _spider_error(self, failure: Failure, response: object) -> None:
        if visit := self.current(response):
            visit.page.fail("parse", _describe(failure))


async def _within(visit: Visit | None, work: Awaitable[Any]) -> Any:
    _current.set(visit)
    return await work


def _describe(failure: Failure) -> str:
    return f"{type(failure.value).__name__}: {failure.value}"
