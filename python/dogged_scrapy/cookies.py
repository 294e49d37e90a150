"""Keeps the cookies of Scrapy's jars in the store."""

from __future__ import annotations

import contextlib
import json
from collections import defaultdict
from collections.abc import Iterable
from http.cookiejar import Cookie
from typing import Any

from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http.cookies import CookieJar

from . import codec
from .engine import find
from .errors import warn_once
from .keys import digest
from .pipe import Message


class Cookies:
    """A new window starts with no cookies, as a new run of Scrapy would."""

    def __init__(self, middlewares: Iterable[Any], window: str) -> None:
        self._jars, self._window = _Jars(), window
        self._stale: set[str] = set()  # the keys of other windows' cookies, which are still to be deleted
        # _known has the jar and the cookie for each key, so that a peer's deletion can be carried out.
        self._known: dict[str, tuple[Any, Cookie]] = {}
        if middleware := find(CookiesMiddleware, middlewares):
            self._jars.update(middleware.jars)
            middleware.jars = self._jars

    def load(self, stored: list[Message] | None) -> None:
        for row in stored or ():
            values = codec.decode(json.loads(row["value"] or "{}"))
            if values and values["window"] != self._window:
                self._stale.add(row["key"])
            elif values:
                jar, cookie = self._known[row["key"]] = values["jar"], Cookie(**values["cookie"])
                self._cookies_of(jar).setdefault(cookie.domain, {}).setdefault(cookie.path, {})[cookie.name] = cookie
            elif row["key"] in self._known:
                jar, cookie = self._known.pop(row["key"])
                with contextlib.suppress(KeyError):
                    del self._cookies_of(jar)[cookie.domain][cookie.path][cookie.name]

    def _cookies_of(self, jar: Any) -> Any:
        """Returns a jar's cookies by domain, path and name. A change made there is not noted as one to store."""
        return vars(self._jars[jar].jar)["_cookies"]

    def changes(self) -> list[Message]:
        """Returns the cookies that were set or deleted since the last call."""
        rows = [{"key": key, "value": ""} for key in self._stale]
        self._stale.clear()
        for (jar, domain, path, name), cookie in self._jars.changed.items():
            key = digest(self._window, repr(jar), domain, path, name)
            if cookie is None:
                if self._known.pop(key, None):
                    rows.append({"key": key, "value": ""})
            elif key not in self._known or vars(self._known[key][1]) != vars(cookie):
                self._known[key] = jar, cookie
                rows += self._row(key, jar, cookie)
        self._jars.changed.clear()
        return rows

    def _row(self, key: str, jar: Any, cookie: Cookie) -> list[Message]:
        fields = {name.lstrip("_"): value for name, value in vars(cookie).items()}
        try:
            return [{"key": key, "value": json.dumps(codec.encode({"window": self._window, "jar": jar, "cookie": fields}))}]
        except codec.NotStorable as error:
            warn_once("A cookie would not survive a kill, because %s. Use a number or a string for cookiejar.", error)
            return []


class _Jars(defaultdict[Any, CookieJar]):
    """Scrapy's jars, by the meta key cookiejar. Each notes its changes, so that no commit has to read them all."""

    def __init__(self) -> None:
        super().__init__(CookieJar)
        self.changed: dict[tuple[Any, str, str, str], Cookie | None] = {}

    def __missing__(self, key: Any) -> CookieJar:
        self[key] = CookieJar()
        jar: Any = self[key].jar
        set_cookie, clear = jar.set_cookie, jar.clear

        def set_and_note(cookie: Cookie) -> None:
            set_cookie(cookie)
            self.changed[key, cookie.domain, cookie.path, cookie.name] = cookie

        def clear_and_note(domain: str | None = None, path: str | None = None, name: str | None = None) -> None:
            cleared = [(domain, path, name)] if name is not None else [(c.domain, c.path, c.name) for c in jar]
            clear(domain, path, name)
            for identity in cleared:  # its domain, path and name
                if identity[2] not in jar._cookies.get(identity[0], {}).get(identity[1], {}):
                    self.changed[(key, *identity)] = None

        jar.set_cookie, jar.clear = set_and_note, clear_and_note
        return self[key]
