"""Decides which of the pages that have ended go into the next transaction."""

from __future__ import annotations

import time

from twisted.internet.defer import Deferred, succeed

from .cookies import Cookies
from .pages import Page
from .pipe import Message
from .state import State


class Journal:
    """A page can be committed as soon as it has ended, unless the spider uses spider.state.

    A copy of the state also has the effects of the pages that are half done, which a kill would then count twice. So further
    pages wait until none is half done, and the copy is committed with all the pages that have ended by then.
    """

    def __init__(self, state: State, cookies: Cookies) -> None:
        self._state, self._cookies = state, cookies
        self._half_done: set[Page] = set()
        self._ended: list[Page] = []
        self._waiting: list[tuple[Page, Deferred[None]]] = []
        self._next_copy = 0.0
        self._is_closing = False
        # What the next transaction is to have.
        self._sealed: list[Page] = []
        self._values: Message = {}

    def waiting(self) -> int:
        return len(self._waiting)

    def is_empty(self) -> bool:
        return not (self._half_done or self._ended or self._waiting or self._sealed)

    def has_sealed(self) -> bool:
        return bool(self._sealed or self._values)

    def half_done(self) -> list[Page]:
        return list(self._half_done)

    def admit(self, page: Page) -> Deferred[None]:
        """Fires when the spider's code may run for the page."""
        is_copy_due = self._ended and time.monotonic() >= self._next_copy
        if is_copy_due and self._half_done and not page.begun and not self._is_closing:
            self._waiting.append((page, Deferred()))
            return self._waiting[-1][1]
        page.begun = True
        self._half_done.add(page)
        return succeed(None)

    def end(self, page: Page) -> None:
        self._half_done.discard(page)
        self._ended.append(page)
        self.seal()

    def seal(self, *, now: bool = False) -> None:
        """Readies the pages that have ended for the next transaction, if it can."""
        if self._state.is_in_use():
            began = time.monotonic()
            if self._half_done or not now and (not self._ended or began < self._next_copy):
                return
            self._values.update(self._state.changes())
            ended = time.monotonic()
            self._next_copy = ended + 10 * (ended - began)  # a large state must not take all the time
        self._sealed += self._ended
        self._ended = []
        self._release()

    def seal_state(self) -> Message:
        """Readies spider.state alone for the next transaction, and returns it if it has changed. No page may be half done."""
        changes = self._state.changes() if self._state.is_in_use() else {}
        self.seal_values(changes)
        return changes

    def seal_values(self, values: Message) -> None:
        self._values.update(values)

    def begin_closing(self) -> None:
        """Keeps no page waiting any more. Scrapy now makes no new requests, so a page with some in memory would never end."""
        self._is_closing = True
        self._release()

    def _release(self) -> None:
        """Lets the pages that were kept waiting begin."""
        waiting, self._waiting = self._waiting, []
        for page, _ in waiting:  # all count as begun first, since one may end before its deferred returns
            page.begun = True
            self._half_done.add(page)
        for _, admitted in waiting:
            admitted.callback(None)

    def take(self) -> tuple[list[Page], Message]:
        """Returns the pages for a transaction, and the part of the step that commits them."""
        pages, values = self._sealed, self._values
        self._sealed, self._values = [], {}
        cookies = self._cookies.changes() if pages or self._is_closing else []
        return pages, {"pages": [page.message() for page in pages], "state": values, "cookies": cookies}
