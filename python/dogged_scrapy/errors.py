"""Ends the process when the guarantee cannot be kept."""

import logging
import os
import sys
from collections.abc import Callable
from typing import NoReturn

logger = logging.getLogger("dogged")

FAILED, USAGE = 1, 2

# These are told the message before the process ends, and whether it is final: a new run would only fail again.
listeners: list[Callable[[str, bool], None]] = []


_warned: set[str] = set()


def warn_once(message: str, *args: object) -> None:
    if message not in _warned:
        _warned.add(message)
        logger.warning(message, *args)


def fail(message: str, code: int = FAILED, *, is_final: bool = True) -> NoReturn:
    """Ends the process, as a kill would. Scrapy would log an exception and carry on, or exit 0."""
    for listener in listeners:
        listener(message, is_final)
    logging.shutdown()
    sys.stdout.flush()
    print(f"dogged: {message}", file=sys.stderr, flush=True)
    os._exit(code)


def refuse(message: str) -> NoReturn:
    fail(message, USAGE)
