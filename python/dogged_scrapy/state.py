"""What a spider remembers: spider.state, which is kept, and its other attributes, which are not."""

from __future__ import annotations

import copy
import time
from itertools import islice
from typing import Any, cast

from scrapy import Spider

from . import codec
from .errors import fail, logger
from .pipe import Message


class State:
    """Keeps spider.state, and why the spider is closing. A new window starts with neither, as a new run of Scrapy would."""

    def __init__(self, spider: Spider, opened: Message) -> None:
        self._spider = cast(Any, spider)
        self._stored: Message = opened["state"].get("spider") or {}
        # A spider may have an attribute of that name for something else, as with -a state=Ohio.
        self._has_state = isinstance(getattr(spider, "state", {}), dict)
        self._was_used = False
        values = copy.deepcopy(codec.decode(self._stored))  # or the spider would change _stored too
        if self._has_state:
            self._spider.state = values.get("state", getattr(spider, "state", {}))
        # closing is set from when the spider asks to close until it has, so that a kill in between does not undo that.
        self.closing: str = values.get("closing", "")

    def is_in_use(self) -> bool:
        self._was_used = self._was_used or bool(self.closing or self._has_state and self._spider.state)
        return self._was_used

    def has_values(self) -> bool:
        return self._has_state and bool(self._spider.state)

    def changes(self) -> Message:
        values = {"closing": self.closing, "state": self._spider.state if self._has_state else {}}
        try:
            encoded = codec.encode(values)
        except codec.NotStorable as error:
            fail(f"the spider cannot be saved, because {error}; keep such a value in an attribute of its own")
        changed, self._stored = encoded != self._stored, encoded
        return {"spider": encoded} if changed else {}


class AttributeWatch:
    """Names the spider's attributes that change while pages are handled, since a restart loses them."""

    INTERVAL = 1.0

    def __init__(self, spider: Spider) -> None:
        self._spider = spider
        self._first: dict[str, object] | None = None
        self._next_check = 0.0

    def start(self) -> None:
        """Takes the first snapshot. Whatever start() has set by now, it sets again after a restart."""
        if self._first is None:
            self._first, self._next_check = self._snapshot(), time.monotonic() + self.INTERVAL

    def check(self, *, now: bool = False) -> None:
        if not self._first or not now and time.monotonic() < self._next_check:
            return
        self._next_check = time.monotonic() + self.INTERVAL
        changed = sorted(name for name, value in self._snapshot().items() if value != self._first.get(name))
        if changed:
            self._first = {}
            logger.warning(
                "These attributes of the spider change during the crawl, and would start again after a kill: %s. "
                "Keep such values in spider.state.",
                ", ".join(changed),
            )

    def _snapshot(self) -> dict[str, object]:
        attributes: dict[str, Any] = {}
        for owner in (*reversed(type(self._spider).__mro__), self._spider):
            attributes.update(vars(owner))
        return {name: _summary(value) for name, value in attributes.items() if name != "state" and not name.startswith("__")}


def _summary(value: Any) -> object:
    """Returns something small that is likely to change when the value does."""
    if isinstance(value, (str, int, bytes)):
        return value
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, dict):
        return len(value), [member for member in islice(value.values(), 20) if isinstance(member, (str, int))]
    return len(value) if isinstance(value, (list, set, tuple)) else None
