"""What the job, the viewer and the browsers send each other: a line of JSON, and then any bytes."""

import contextlib
import json
import queue
import threading
from collections.abc import Callable
from typing import Any

Message = dict[str, Any]


def pack(kind: str, view: str, data: bytes = b"", **fields: Any) -> bytes:
    return json.dumps({"type": kind, "view": view, **fields}).encode() + b"\n" + data


def unpack(packed: bytes) -> tuple[Message, bytes]:
    line, _, data = packed.partition(b"\n")
    return json.loads(line), data


class Outbox:
    """Sends on a thread of its own, so that a slow or stopped receiver holds nobody up."""

    def __init__(self, send: Callable[[bytes], object], when_gone: type[Exception]) -> None:
        self._waiting: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

        def run() -> None:
            with contextlib.suppress(when_gone):
                for packed in iter(self._waiting.get, None):
                    send(packed)

        self._thread = threading.Thread(target=run, name="gpubaton.show", daemon=True)
        self._thread.start()

    def put(self, packed: bytes) -> None:
        if self._thread.is_alive():
            self._waiting.put(packed)

    def close(self) -> None:
        self._waiting.put(None)
