"""Runs Scrapy's command line with the add-on, for the command dogged scrapy."""

import os
import sys
from typing import Any

from scrapy import signals
from scrapy.cmdline import execute
from scrapy.crawler import Crawler
from scrapy.utils.project import get_project_settings

from . import Addon, options

INTERRUPTED = 130


class _Ending:
    """Notes why the spider closed, since Scrapy exits 0 after Ctrl-C too."""

    reason = ""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Any:
        crawler.signals.connect(cls.opened, signals.spider_opened)
        crawler.signals.connect(cls.closed, signals.spider_closed)
        return cls()

    @classmethod
    def opened(cls) -> None:
        cls.reason = "shutdown"  # a second Ctrl-C ends Scrapy without closing the spider

    @classmethod
    def closed(cls, reason: str) -> None:
        cls.reason = reason


def main() -> None:
    for name in ("BINARY", "STORE", "NAME", "WINDOW", "OVERWRITE"):
        if value := os.environ.pop(f"DOGGED_LAUNCH_{name}", ""):
            options.overrides[f"DOGGED_{name}"] = value
    settings = get_project_settings()
    Addon().update_settings(settings)
    settings["EXTENSIONS_BASE"][_Ending] = 0
    sys.argv[0] = "scrapy"  # for its usage errors, in place of -c
    try:
        execute(sys.argv, settings)
    except SystemExit as ended:
        sys.exit(ended.code or (INTERRUPTED if _Ending.reason == "shutdown" else 0))
