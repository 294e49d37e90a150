"""Lets unchanged Scrapy spiders survive a kill.

    ADDONS = {"dogged_scrapy.Addon": 0}

Scrapy goes on downloading. A dogged process is its queue, duplicate filter, log of items, feeds and state. One page is one
transaction: its new requests, its items after the pipelines, its cookies and spider.state are committed together.

To learn the code, read scheduler.py, which Scrapy calls; pages.py, which follows a request to its end; and journal.py, which
decides when pages are committed.
"""

from scrapy.settings import BaseSettings

from .extension import Extension

__all__ = ["Addon"]


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        # A project, a spider or a -s that sets EXTENSIONS replaces that whole setting, but leaves EXTENSIONS_BASE alone.
        settings["EXTENSIONS_BASE"][Extension] = 0
