"""Gives each request the key by which the store knows it, and so filters duplicates."""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Callable

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter, RFPDupeFilter
from scrapy.utils.misc import load_object

from .errors import refuse


def digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode("utf-8", "backslashreplace")).hexdigest()[:32]


class Keys:
    """A request's key comes from its fingerprint. If it is not to be filtered, its key also has its page and its number there.

    So a page that is run again after a kill gives the same keys, and queues nothing twice.
    """

    def __init__(self, crawler: Crawler) -> None:
        chosen = load_object(crawler.settings["DUPEFILTER_CLASS"])
        self._filters = chosen.request_seen is not BaseDupeFilter.request_seen
        if self._filters and chosen.request_seen is not RFPDupeFilter.request_seen:
            refuse(
                f"DUPEFILTER_CLASS is {chosen.__name__}, whose request_seen dogged cannot keep across a kill; "
                "remove the setting, and say what makes a duplicate with REQUEST_FINGERPRINTER_CLASS"
            )
        builder = chosen if self._filters else RFPDupeFilter
        self.fingerprint: Callable[[Request], str] = builder.from_crawler(crawler).request_fingerprint
        # A file that SQLite deletes by itself keeps the memory flat, however many start requests there are.
        self._starts = sqlite3.connect("")
        self._starts.execute("CREATE TABLE starts (name TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID")

    def sample(self) -> str:
        """Returns a value that changes when the way to make fingerprints does, as it did between releases of Scrapy."""
        try:
            return self.fingerprint(Request("https://example.com/a?c=1&b=2#d"))
        except Exception:  # the project's fingerprinter may need the meta of its own requests
            return ""

    def is_filtered(self, request: Request) -> bool:
        return self._filters and not request.dont_filter

    def of_link(self, request: Request, page_key: str, counts: dict[str, int]) -> str:
        fingerprint = self.fingerprint(request)
        if self.is_filtered(request):
            return digest(fingerprint)
        counts[fingerprint] = counts.get(fingerprint, 0) + 1
        return digest(fingerprint, page_key, str(counts[fingerprint]))

    def of_start(self, request: Request, occasion: str) -> str | None:
        """Returns None for a duplicate of an earlier start request. Unfiltered ones are numbered within their occasion."""
        fingerprint = self.fingerprint(request)
        if not self.is_filtered(request):
            return self.numbered(fingerprint + occasion)
        key = digest(fingerprint)
        return key if self._count(f"filtered {key}") == 1 else None

    def numbered(self, name: str) -> str:
        """Returns a key for the nth thing of this run that has no page and has this name."""
        name = digest(name)
        return digest(name, "start", str(self._count(name)))

    def _count(self, name: str) -> int:
        """Counts one more use of a name, and returns the total."""
        if self._starts.execute("INSERT OR IGNORE INTO starts VALUES (?, 1)", (name,)).rowcount:
            return 1
        self._starts.execute("UPDATE starts SET count = count + 1 WHERE name = ?", (name,))
        return int(self._starts.execute("SELECT count FROM starts WHERE name = ?", (name,)).fetchone()[0])


class RecentKeys:
    """Some of the keys that the store is known to have. Links to those, such as a site's menu, need not be sent to it."""

    SIZE = 20_000

    def __init__(self) -> None:
        self._new: set[str] = set()
        self._old: set[str] = set()

    def add(self, key: str) -> None:
        if len(self._new) >= self.SIZE:
            self._new, self._old = set(), self._new
        self._new.add(key)

    def __contains__(self, key: str) -> bool:
        return key in self._new or key in self._old
