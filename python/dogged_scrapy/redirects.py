"""Notices a session that has expired, by the many requests that the site then sends to one page."""

from __future__ import annotations

from collections import Counter
from urllib.parse import unquote, urlsplit

from scrapy import Request

from .errors import warn_once


class RedirectWatch:
    MANY, MAX_TARGETS = 20, 10_000

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def note(self, request: Request, successor: Request) -> None:
        if successor.url == request.url:  # a retry
            return
        page, _, query = successor.url.partition("?")
        target = page if unquote(urlsplit(request.url).path) in unquote(query) else successor.url  # as in /login?next=/a
        if len(self._counts) >= self.MAX_TARGETS:
            self._counts.clear()
        self._counts[target] += 1
        if self._counts[target] == self.MANY:
            warn_once(
                "%d requests were redirected to %s. If that is a login page, the session has expired, and such requests "
                "count as done though they gave nothing. To log in again and start over, run dogged refresh --force first.",
                self.MANY,
                target,
            )
