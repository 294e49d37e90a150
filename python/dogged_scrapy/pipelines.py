"""Makes Scrapy's media pipelines safe to repeat, and points out the pipelines that may not be."""

from __future__ import annotations

import os
from collections.abc import Iterable
from io import BytesIO
from typing import Any

from scrapy.pipelines.files import FilesPipeline, FSFilesStore
from twisted.internet.defer import maybeDeferred

from .errors import logger
from .pipe import Message


def prepare(pipelines: Iterable[Any], opened: Message) -> None:
    own = []
    for pipeline in pipelines:
        if not isinstance(pipeline, FilesPipeline):
            own.append(type(pipeline).__name__)
            continue
        if type(pipeline.store).persist_file is FSFilesStore.persist_file:  # a bucket's objects appear whole by themselves
            _write_whole_files(pipeline.store)
        if opened["resumed"]:
            _forget_files_since(pipeline.store, opened["opened"] / 1e6)
    if own and opened["resumed"] and opened["totals"]["pending"]:
        logger.warning(
            "The crawl is resumed, so these pipelines get only the items from here on, and a few for the second time: %s. "
            "One that opens its own file with 'w', or gathers items until close_spider, loses the earlier ones. "
            "FEEDS and dogged export have each item once.",
            ", ".join(own),
        )


def _write_whole_files(store: Any) -> None:
    """Scrapy takes any file that it finds for downloaded, so none may appear before it is whole and on disk."""

    def persist_file(path: str, buf: BytesIO, *_: Any, **__: Any) -> None:
        target = os.fspath(store._get_filesystem_path(path))
        folder, name = os.path.split(target)
        os.makedirs(folder, exist_ok=True)
        part = os.path.join(folder, f".{name[:200]}.dogged-part")  # a repeat after a kill uses the same name
        with open(part, "wb") as file:
            file.write(buf.getvalue())
            file.flush()
            os.fsync(file.fileno())
        os.replace(part, target)
        if os.name == "posix":
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    store.persist_file = persist_file


def _forget_files_since(store: Any, opened: float) -> None:
    """A file from this window may be that of a page that a kill has cut off. It is fetched again, so that it gets all its
    thumbnails, and its item says "downloaded" as it would have."""
    stat_file = store.stat_file

    def stat_older_file(*args: Any, **kwargs: Any) -> Any:
        found = maybeDeferred(stat_file, *args, **kwargs)
        return found.addCallback(lambda stat: {} if stat and stat.get("last_modified", 0) >= opened else stat)

    store.stat_file = stat_older_file
