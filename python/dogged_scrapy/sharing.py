"""Points out an object that several requests share and that their callbacks change, since each stored request has a copy."""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Iterator
from typing import Any

from scrapy import Request

from .errors import warn_once

_UNCHANGING = (str, bytes, int, float, tuple, frozenset, type(None))


def _values(request: Request) -> Iterator[tuple[str, Any]]:
    for part, values in (("meta", request.meta), ("cb_kwargs", request.cb_kwargs)):
        for name, value in values.items():
            if not isinstance(value, _UNCHANGING) and not str(name).startswith("redirect_"):
                yield f"{part}[{name!r}]", value


class SharedValues:
    """Finds the objects that are in more than one of a callback's requests."""

    def __init__(self, requests: list[Request]) -> None:
        self._uses = Counter(id(value) for request in requests for _, value in _values(request)) if len(requests) > 1 else {}

    def names_in(self, request: Request) -> list[str]:
        return [name for name, value in _values(request) if self._uses.get(id(value), 0) > 1] if self._uses else []


class SharedWatch:
    """Remembers how a request's shared values were when it came from the store."""

    def __init__(self, request: Request, names: list[str]) -> None:
        self._values = {name: (value, pickle.dumps(value)) for name, value in _values(request) if name in names}

    def check(self) -> None:
        for name, (value, before) in self._values.items():
            try:
                changed = pickle.dumps(value) != before
            except Exception:
                changed = True
            if changed:
                warn_once(
                    "Several requests were given one object as %s, and a callback has changed it. Each stored request has a copy "
                    "of its own, so the others do not see that. Keep what they gather in spider.state, or chain the requests.",
                    name,
                )
