"""Runs a Scrapy project for dogged: scrapy_job.py FOLDER list | crawl ARGUMENTS...

Scrapy exits 0 after most failures, so this judges a crawl by its statistics. It
exits as dogged does: 0 succeeded, 1 failed, 3 fell short, 130 was interrupted.
"""

import contextlib
import hashlib
import json
import logging
import os
import sys
import traceback

REPORT = os.environ.pop("DOGGED_JOB_REPORT")
ITEMS = os.environ.pop("DOGGED_JOB_ITEMS", "")
RETRY = os.environ.pop("DOGGED_JOB_RETRY", "")
CRAWL = json.loads(sys.stdin.read() or "{}")

# The limits that a user sets on purpose.
GOOD_ENDS = {"finished", "closespider_itemcount", "closespider_pagecount", "closespider_timeout"}

# Scrapy logs these and carries on, though seeds or output have been lost.
FATAL = ("Error while reading start", "Error while obtaining start", "Scraper close failure", "Error storing")


class Errors(logging.Handler):
    """Counts errors whatever LOG_LEVEL is, and those that come after the statistics are closed."""

    count, fatal = 0, ""

    def emit(self, record):
        self.count += 1
        if not self.fatal and str(record.msg).startswith(FATAL):
            self.fatal = next(start for start in FATAL if str(record.msg).startswith(start))


ERRORS = Errors(logging.ERROR)


def write_json(path: str, value: object) -> None:
    new = f"{path}.{os.getpid()}.new"
    with open(new, "w", encoding="utf-8") as file:
        json.dump(value, file)
    os.replace(new, path)


def answer(value):
    write_json(REPORT, value)


def resumes(settings) -> bool:
    """A project that has the add-on in its ADDONS has imported it by now."""
    return CRAWL["always"] or settings.getbool("DOGGED_RESUME", CRAWL["by_default"]) or "dogged_scrapy" in sys.modules


def keep_in_store(crawler) -> None:
    from dogged_scrapy import errors, options
    from dogged_scrapy.extension import Extension

    def refused(message: str, is_final: bool) -> None:
        answer({**counts(crawler.stats.get_stats() if crawler.stats else {}), "final": is_final, "reason": message})

    errors.listeners.append(refused)
    options.overrides.update(CRAWL["settings"], DOGGED_JOB_ITEMS=ITEMS, DOGGED_JOB_RETRY=RETRY)
    Extension(crawler)


def writer_note(feed: str) -> str:
    """Returns the path of the file that says which job last opened a feed."""
    folder = os.path.join(CRAWL["logs"], ".feed-writers")
    os.makedirs(folder, exist_ok=True)
    return os.path.join(folder, hashlib.sha256(os.fsencode(feed)).hexdigest())


def last_writer(feed: str) -> object:
    with contextlib.suppress(FileNotFoundError), open(writer_note(feed), encoding="utf-8") as file:
        return json.load(file)
    return None


def protect_feeds() -> None:
    """Has a job that starts over find the project's own feed files as they were before its first start.

    Scrapy appends to them, which would give a second header or a second JSON array.
    """
    from scrapy.extensions.feedexport import FileFeedStorage

    sizes: dict[str, int] = {}
    if CRAWL["started_over"]:
        logging.warning("This job starts over, because %s.", CRAWL["started_over"])
        with contextlib.suppress(FileNotFoundError), open(CRAWL["feed_sizes"], encoding="utf-8") as file:
            sizes = json.load(file)
    for path, size in sizes.items():
        if last_writer(path) != CRAWL["feed_sizes"]:
            logging.warning("Another job has written to %s since, so what the earlier start wrote stays there.", path)
        elif os.path.isfile(path) and os.path.getsize(path) >= size:
            logging.warning("What its earlier start wrote to %s is taken out.", path)
            os.truncate(path, size) if size else os.remove(path)
    sizes = {}
    write_json(CRAWL["feed_sizes"], sizes)
    open_feed = FileFeedStorage.open

    def note_and_open(storage: FileFeedStorage, spider: object) -> object:
        path = os.path.abspath(storage.path)
        if path not in sizes:
            appends = getattr(storage, "write_mode", "ab") == "ab" and os.path.isfile(path)
            sizes[path] = os.path.getsize(path) if appends else 0
            write_json(CRAWL["feed_sizes"], sizes)
            write_json(writer_note(path), CRAWL["feed_sizes"])
        return open_feed(storage, spider)

    FileFeedStorage.open = note_and_open


class Reporter:
    """Writes the counts and the items. It is no feed, so the project's FEEDS stay as they are."""

    last, pages_before = None, None

    def __init__(self, crawler):
        from scrapy import signals
        from scrapy.exporters import JsonLinesItemExporter

        Reporter.last, self.crawler, self.ticks = self, crawler, None
        logging.root.addHandler(ERRORS)
        crawler.signals.connect(self.opened, signals.spider_opened)
        if resumes(crawler.settings):
            keep_in_store(crawler)
            return
        protect_feeds()
        if ITEMS:
            self.exporter = JsonLinesItemExporter(open(ITEMS, "wb", buffering=0), encoding="utf-8")
            crawler.signals.connect(self.scraped, signals.item_scraped)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def opened(self):
        from twisted.internet.task import LoopingCall

        self.ticks = LoopingCall(lambda: answer(counts(self.stats())))
        self.ticks.start(0.5)

    def scraped(self, item):
        try:
            self.exporter.export_item(item)
        except (TypeError, ValueError) as error:
            logging.error("An item that cannot be JSON is left out of the job's items file: %s", error)

    def stats(self):
        return self.crawler.stats.get_stats()


def counts(stats):
    if "dogged/done" in stats:  # Scrapy's own counts start again with each process
        if Reporter.pages_before is None:
            Reporter.pages_before = stats["dogged/done"]
        return {
            "resumes": True,
            "pages_before": Reporter.pages_before,
            "pages": stats["dogged/done"],
            "items": stats["dogged/items"],
            "failed": max(ERRORS.count, stats["dogged/errors"]),
            "pending": stats["dogged/pending"],
        }
    return {
        "pages": stats.get("response_received_count", 0),
        "items": stats.get("item_scraped_count", 0),
        "failed": ERRORS.count,
        "pending": max(0, stats.get("scheduler/enqueued", 0) - stats.get("scheduler/dequeued", 0)),
    }


def judge(stats, good_ends):
    """Returns the exit code and the reason."""
    end, n = stats.get("finish_reason"), counts(stats)
    errors = f"Scrapy logged {n['failed']} error{'s' * (n['failed'] != 1)}"
    served = any(name.startswith(("downloader/response_status_count/2", "httpcache/hit")) for name in stats)
    served = served or stats.get("dogged/done")
    if end is None:
        return 1, "the spider did not run to its end; see the log"
    if end == "shutdown":
        return 130, "it was interrupted"
    if ERRORS.fatal:
        return 1, f"Scrapy logged '{ERRORS.fatal}…'; see the log"
    if end not in good_ends:
        return 1, f"the spider was closed: {end}; if that is a success, list it in the setting DOGGED_SUCCESS_REASONS"
    if n["failed"] and (not n["items"] or n["failed"] > n["pages"] / 10):
        return 1, f"{errors}, with {n['pages']} pages and {n['items']} items; see the log"
    if (stats.get("downloader/request_count") or stats.get("dogged/failed")) and not served and not n["items"]:
        return 3, "no request was answered with a page"
    return 0, errors if n["failed"] else ""


def crawl(settings, arguments):
    from scrapy.cmdline import execute

    # A project, a spider or a -s that sets EXTENSIONS replaces the whole of that, and not this.
    settings["EXTENSIONS_BASE"]["__main__.Reporter"] = 0
    try:
        execute(["scrapy", *arguments], settings)
    except SystemExit:
        pass


def main(folder, *arguments):
    # As in Scrapyd, installed packages go before the project's.
    here = os.path.dirname(__file__)
    sys.path[:] = [os.path.join(here, "addon")] + [path for path in sys.path if path != here] + [folder]
    try:
        from scrapy.crawler import CrawlerRunner
        from scrapy.utils.project import get_project_settings
    except ImportError as error:
        reason = f"{sys.executable} cannot import Scrapy ({error}); start the server with --python PATH"
        answer({"final": True, "reason": reason})
        sys.exit(reason)
    if arguments == ("list",):
        answer({name: {} for name in CrawlerRunner(get_project_settings()).spider_loader.list()})
        return 0
    try:
        crawl(get_project_settings(), arguments)
    except Exception:
        traceback.print_exc()
    except KeyboardInterrupt:
        return 130
    stats = Reporter.last.stats() if Reporter.last and Reporter.last.crawler.stats else {}
    listed = Reporter.last.crawler.settings.getlist("DOGGED_SUCCESS_REASONS") if Reporter.last else []
    code, reason = judge(stats, GOOD_ENDS | {str(reason).strip(" []'\"") for reason in listed})  # -s may give a list as text
    answer({**counts(stats), "final": True, "reason": reason})
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
