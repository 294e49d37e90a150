"""The requests that Scrapy can have at once."""

from __future__ import annotations

import heapq
import itertools
import time
from collections import deque

from .pages import Visit


class ReadyQueue:
    """Scrapy asks for requests synchronously, so a few are claimed ahead. The highest priority goes first."""

    # As many are claimed ahead as Scrapy has taken in this many seconds. A slow crawl thus has next to none, and a new
    # request of a higher priority does not wait behind them.
    RESERVE_SPAN = 0.2

    def __init__(self, concurrency: int) -> None:
        self._concurrency = concurrency
        self._claimed: list[tuple[int, int, Visit]] = []
        self._in_memory: list[tuple[int, int, Visit]] = []
        self._order = itertools.count()
        self._taken: deque[float] = deque(maxlen=2 * concurrency)

    def __len__(self) -> int:
        return len(self._claimed) + len(self._in_memory)

    def push(self, visit: Visit) -> None:
        # A request in memory goes before others of its priority, since its page cannot be committed without it.
        heap, order = (self._claimed, next(self._order)) if visit.is_claimed else (self._in_memory, -next(self._order))
        heapq.heappush(heap, (-visit.request.priority, order, visit))

    def pop(self, *, claimed_too: bool) -> Visit | None:
        heaps = [heap for heap in ((self._in_memory, self._claimed) if claimed_too else (self._in_memory,)) if heap]
        if not heaps:
            return None
        self._taken.append(time.monotonic())
        return heapq.heappop(min(heaps, key=lambda heap: heap[0][:2]))[2]

    def wanted(self, downloading: int) -> int:
        """Returns how many more requests to claim."""
        long_ago = time.monotonic() - self.RESERVE_SPAN
        while self._taken and self._taken[0] < long_ago:
            self._taken.popleft()
        reserve = len(self._taken) if self._concurrency > 1 else 0
        return max(0, max(0, self._concurrency - downloading) + reserve - len(self))
