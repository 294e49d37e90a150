"""The dogged process, and the lines of JSON that go to and from it. Its protocol.go has the messages."""

from __future__ import annotations

import json
import queue
import shutil
import subprocess
import threading
from collections.abc import Callable
from typing import Any

from .errors import FAILED, USAGE, fail, refuse

PROTOCOL = 1

Message = dict[str, Any]

_encoder = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False)


class Pipe:
    """Each message is answered before the next is sent."""

    def __init__(self, binary: str) -> None:
        path = shutil.which(binary)
        if path is None:
            refuse(f"the program {binary} was not found; put dogged on PATH, or set DOGGED_BINARY")
        self._process = subprocess.Popen([path, "scrapy-queue"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._replies: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._on_reply: Callable[[], None] | None = None
        self._is_last = False
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            if not line.endswith(b"\n"):
                break
            reply, is_last, on_reply = json.loads(line), self._is_last, self._on_reply
            if "error" in reply:
                fail(reply["error"], USAGE if reply["usage"] else FAILED, is_final=not reply["transient"])
            self._replies.put(reply)
            if is_last:
                return
            if on_reply:
                on_reply()
        fail("the dogged process has ended; run the same command to carry on", is_final=False)

    def send(self, message: Message, on_reply: Callable[[], None] | None = None) -> None:
        """Sends a message. on_reply is called on another thread when receive has something to return."""
        assert self._process.stdin
        self._on_reply, self._is_last = on_reply, message.get("final", False)
        try:
            # Half of a surrogate pair has no UTF-8, and the backslash form of it is JSON's own.
            self._process.stdin.write(_encoder.encode(message).encode("utf-8", "backslashreplace") + b"\n")
            self._process.stdin.flush()
        except OSError:
            pass  # the reader finds that the process has ended, and says why

    def receive(self) -> Message:
        return self._replies.get()

    def call(self, message: Message) -> Message:
        self.send(message)
        return self.receive()

    def close(self) -> None:
        self._process.communicate()
