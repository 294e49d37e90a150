"""The settings that say which crawl to open, and how."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from scrapy.crawler import Crawler

from .pipe import PROTOCOL, Message

# What the dogged command or the job server has chosen, by the names of the settings. These go before the project's own.
overrides: dict[str, Any] = {}


def binary(crawler: Crawler) -> str:
    return str(overrides.get("DOGGED_BINARY") or crawler.settings["DOGGED_BINARY"] or os.environ.get("DOGGED_BINARY", "dogged"))


def opening(crawler: Crawler, arguments: dict[str, Any]) -> Message:
    """Returns the first message to the dogged process."""
    assert crawler.spider

    def setting(name: str) -> str:
        return str(overrides.get(name) or crawler.settings[name] or "")

    return {
        "protocol": PROTOCOL,
        "spider": crawler.spider.name,
        # Scrapyd gives each job a _job and a _version of its own.
        "args": {name: _text(value) for name, value in arguments.items() if name not in ("_job", "_version")},
        "store": setting("DOGGED_STORE"),
        "name": setting("DOGGED_NAME"),
        "window": setting("DOGGED_WINDOW"),
        "overwrite": "DOGGED_OVERWRITE" in overrides or crawler.settings.getbool("DOGGED_OVERWRITE"),
        "lease": crawler.settings.getfloat("DOGGED_LEASE"),
        "items_file": overrides.get("DOGGED_JOB_ITEMS", ""),
        "retry_failed": bool(overrides.get("DOGGED_JOB_RETRY")),
    }


def _text(value: Any) -> str:
    """Describes an argument in the same way in every run. A script may pass an object, whose repr has its address."""
    if isinstance(value, str):
        return value
    return re.sub(r" at 0x[0-9a-fA-F]+", "", json.dumps(value, skipkeys=True, default=str))
