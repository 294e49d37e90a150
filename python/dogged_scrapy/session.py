"""One run of a crawl: the steps that commit pages and claim requests."""

from __future__ import annotations

import time
from collections.abc import AsyncIterator, Callable
from typing import Any

from itemadapter import is_item
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import Deferred

from . import codec
from .cookies import Cookies
from .engine import Engine
from .errors import warn_once
from .items import Items
from .journal import Journal
from .keys import digest
from .pages import Page, Tracker, Visit
from .pipe import Message, Pipe
from .ready import ReadyQueue
from .requests import IN_MEMORY, Requests
from .sharing import SharedWatch
from .state import AttributeWatch, State

# A step waits this long for more to join it. With nothing to send, the store is asked for news now and then.
LINGER, POLL, FLEET_POLL = 0.005, 0.25, 0.05
# start() waits while so many of its requests are unsent, or while it is so far ahead of the pages, since it may be endless.
MAX_UNSENT, MAX_AHEAD = 2000, 1_000_000
# No more is downloaded while so many responses wait for spider.state to be copied.
MAX_WAITING = 128


class Session:
    def __init__(self, crawler: Crawler, engine: Engine, pipe: Pipe, opened: Message, requests: Requests, items: Items) -> None:
        assert crawler.spider and crawler.stats
        self._stats = crawler.stats
        self._note_totals(opened["totals"])
        self._spider, self._engine, self._pipe, self._requests, self._items = crawler.spider, engine, pipe, requests, items
        self.state, self._attributes = State(self._spider, opened), AttributeWatch(self._spider)
        self._cookies = Cookies(engine.downloader_middlewares(), opened["window"])
        self._cookies.load(opened["cookies"])
        self._journal = Journal(self.state, self._cookies)
        self._journal.seal_values(requests.format_state())
        self._tracker = Tracker(crawler, engine, self._admit, self._visit_ended)
        self._ready = ReadyQueue(crawler.settings.getint("CONCURRENT_REQUESTS") or 16)
        self._has_items, self._was_starting = False, False
        self._unended = 0  # claimed pages, other than those that are parked
        # Claimed pages that stand for a start request in memory, which this run has yet to be given.
        self._parked: dict[str, Page] = {}

        # These go in the next step.
        self._starts: list[Message] = []
        self._asking: list[tuple[Visit, str]] = []
        self._from_idle: list[Request] | None = None  # while spider_idle is being sent, its unfiltered requests
        self._ahead = 0
        self._room_for_starts: Deferred[None] | None = None

        # The pages and questions of the step that is unanswered, and how many requests it wants.
        self._sent: tuple[list[Page], list[tuple[Visit, str]], int] | None = None
        self._store_has_more, self._was_busy, self._all_idle, self._workers = True, True, False, 0
        self._next_poll, self._timer_set, self._closed = 0.0, False, False

        crawler.signals.connect(self._item_scraped, signals.item_scraped)
        engine.pace_start(self._paced)
        engine.wrap_idle(self._send_idle)
        self._poll()

    # What Scrapy gives.

    def add(self, request: Request) -> None:
        if visit := self._tracker.current():
            visit.requests.append(request)
        elif self._from_idle is not None and not self._requests.is_filtered(request):
            self._from_idle.append(request)
        else:
            self._add_start_request(request)

    def _send_idle(self, send: Callable[[], None]) -> None:
        """Commits the requests of a spider_idle handler together with its change of spider.state, as a page's are.

        The new state goes into the keys of the unfiltered ones. Otherwise a handler that counts its rounds there, and
        polls one URL, would after a kill give round three the key of round one.
        """
        requests = self._from_idle = []
        send()
        self._from_idle = None
        changes = self._journal.seal_state() if requests or self._starts else {}
        occasion = digest(repr(changes)) if changes else ""
        for request in requests:
            self._add_start_request(request, occasion)

    def _add_start_request(self, request: Request, occasion: str = "") -> None:
        message = self._requests.start(request, occasion)
        if message is None:
            return
        if page := self._parked.pop(message["key"], None):
            self._unended += 1
            self._ready.push(Visit(page, request, is_claimed=True))
        self._add_start(message)

    def _add_start(self, message: Message) -> None:
        self._starts.append(message)
        self._ahead += 1
        self._step_soon()

    def _item_scraped(self, item: Any, response: object) -> None:
        if not is_item(item):
            warn_once("The last pipeline has returned %r in place of an item, so the store and the feeds do not get it.", item)
            return
        message = self._items.message(item)
        if not self._has_items:  # a run that stores no item leaves the window's item format as it is
            self._has_items = True
            self._journal.seal_values(self._items.format_state())
        if visit := self._tracker.current(response):
            visit.page.items.append(message)
        else:
            self._add_start(self._requests.start_for_item(message))

    async def _paced(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in start:
            yield output
            while len(self._starts) >= MAX_UNSENT or self._ahead > MAX_AHEAD and self._store_has_more:
                self._room_for_starts = Deferred()
                await maybe_deferred_to_future(self._room_for_starts)

    def _admit(self, page: Page) -> Deferred[None]:
        self._attributes.start()
        return self._journal.admit(page)

    def _visit_ended(self, visit: Visit) -> None:
        for request, key in self._requests.collect(visit):
            visit.page.unended += 1
            below = Visit(visit.page, request, is_claimed=False)
            if key is None:
                self._ready.push(below)
            else:
                self._asking.append((below, key))
        self._end_request(visit.page)

    def _end_request(self, page: Page) -> None:
        page.unended -= 1
        if page.unended == 0:
            self._unended, self._ahead = self._unended - 1, self._ahead - 1
            self._journal.end(page)
        self._step_soon()

    # What Scrapy takes.

    def next_request(self) -> Request | None:
        self._step_soon()
        visit = self._ready.pop(claimed_too=self._journal.waiting() < MAX_WAITING)
        if visit is None:
            return None
        self._tracker.begin(visit)
        return visit.request

    def is_finished(self) -> bool:
        return self._is_idle() and self._all_idle

    def _is_idle(self) -> bool:
        return not (self._unended or self._starts or self._from_idle) and self._journal.is_empty()

    # The steps.

    def _step_soon(self) -> None:
        if not self._timer_set:
            self._timer_set = True
            self._engine.call_later(LINGER, self._step)

    def _poll(self) -> None:
        if not self._closed:
            self._attributes.check()
            self._step_soon()
            self._engine.call_later(FLEET_POLL, self._poll)

    def _step(self) -> None:
        self._timer_set = False
        if self._closed or self._sent:
            return
        self._journal.seal()
        has_news = self._journal.has_sealed() or self._starts or self._asking
        is_idle = self._is_idle()
        want = 0 if self._journal.waiting() >= MAX_WAITING else self._ready.wanted(self._engine.downloads())
        if has_news or want and self._store_has_more or is_idle and self._was_busy or time.monotonic() >= self._next_poll:
            pages, step = self._journal.take()
            step.update(starts=self._starts, ask=[key for _, key in self._asking], want=want, idle=is_idle)
            self._sent, self._starts, self._asking, self._was_busy = (pages, self._asking, want), [], [], not is_idle
            self._all_idle = self._all_idle and is_idle
            self._pipe.send(step, lambda: self._engine.call_from_thread(self._receive))

    def _receive(self) -> None:
        if self._sent is None:  # close has taken the reply
            return
        (pages, asked, want), self._sent = self._sent, None
        reply = self._pipe.receive()
        self._note_totals(reply["totals"])
        claimed = reply["claimed"] or ()
        self._store_has_more = len(claimed) >= want
        was_all_idle = self._all_idle
        self._all_idle, self._workers = reply["all_idle"], reply["workers"]
        self._next_poll = time.monotonic() + (FLEET_POLL if self._workers > 1 else POLL)
        self._cookies.load(reply["cookies"])
        for page in pages:
            self._requests.committed(page)
        for (visit, key), user in zip(asked, reply["users"] or ()):
            if user in (0, visit.page.id) and key != visit.page.key:  # a page that is retried makes its requests again
                self._ready.push(visit)
            else:
                self._end_request(visit.page)
        for claim in claimed:
            self._take_claim(claim)
        if self._workers > 1 and self.state.has_values():
            warn_once("Each process of a shared crawl has its own spider.state, and the store keeps the last one saved.")
        if self._room_for_starts:
            room, self._room_for_starts = self._room_for_starts, None
            room.callback(None)
        self._step_soon()
        if self._ready or self.is_finished() and not was_all_idle:  # each waking of an idle engine sends spider_idle
            self._engine.wake()

    def _take_claim(self, claim: Message) -> None:
        page, data = Page(claim["id"], claim["key"]), claim["data"]
        request = self._requests.starts_in_memory.pop(page.key, None)
        if data == IN_MEMORY and request is None:
            self._parked[page.key] = page
            return
        self._unended += 1
        shared = data.pop("_shared", None)
        try:
            if "item" in data:
                page.items.append(data["item"])
            else:
                request = request or codec.decode_request(data, self._spider)
        except Exception as error:
            page.fail("parse", f"the stored request does not fit the spider any more: {error}")
            warn_once(
                "A stored request does not fit the spider any more, and has failed: %s. Others may follow. "
                "Mend the spider, and bring them back with dogged retry.",
                error,
            )
        if request is None:
            self._end_request(page)
        else:
            request.priority = claim["priority"]
            self._ready.push(Visit(page, request, is_claimed=True, shared=shared and SharedWatch(request, shared)))

    def begin_closing(self, reason: str) -> None:
        if reason not in ("shutdown", "finished"):
            self.state.closing = reason
        self._was_starting = self._engine.is_starting()
        self._journal.begin_closing()

    def close(self, reason: str) -> Message:
        """Commits what has ended, gives the rest back, and returns the window's totals once the feeds are complete."""
        self._closed = True
        self._attributes.check(now=True)
        claimed = self._pipe.receive()["claimed"] if self._sent else None
        self._sent = None
        self._commit_queued_items(claimed or [])
        if reason != "shutdown":  # there may be no next run to finish these
            for page in self._journal.half_done():
                page.fail("parse", f"the spider was closed before the page's requests in memory had ended: {reason}")
                self._journal.end(page)
        if reason == "finished":
            for page in self._parked.values():
                page.state, page.reason = "dropped", "it could not be stored, and the spider has not given it again"
                warn_once("A request of an earlier run could not be stored, and is lost. See dogged requests --state dropped.")
                self._journal.end(page)
        self.state.closing = ""
        self._journal.seal(now=True)
        _, step = self._journal.take()
        step.update(final=True, reason=str(reason)[:1000].replace("\0", ""), starting=self._was_starting)
        totals: Message = self._pipe.call(step)["totals"]
        self._pipe.close()
        self._note_totals(totals)
        return totals

    def _commit_queued_items(self, claimed: list[Message]) -> None:
        """Sends the last starts, and takes the items that have no page out of the queue, where they come first."""
        pages = _pages_of_items(claimed)
        while True:
            reply = self._pipe.call({"pages": pages, "starts": self._starts, "want": 100})
            self._starts, pages = [], _pages_of_items(reply["claimed"] or [])
            if not pages:
                return

    def _note_totals(self, totals: Message) -> None:
        for name, count in totals.items():
            self._stats.set_value(f"dogged/{name}", count)


def _pages_of_items(claimed: list[Message]) -> list[Message]:
    return [Page(c["id"], c["key"], items=[c["data"]["item"]]).message() for c in claimed if "item" in c["data"]]
