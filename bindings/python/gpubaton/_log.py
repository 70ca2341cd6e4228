"""The library's log, as the logger ``gpubaton``."""

import _thread
import atexit
import contextlib
import functools
import logging
import queue

from . import _native as c

_logger = logging.getLogger("gpubaton")
_waiting: queue.SimpleQueue[tuple[int, str]] = queue.SimpleQueue()


def _pass_on(*, block: bool) -> None:
    with contextlib.suppress(queue.Empty):
        while True:
            severity, message = _waiting.get(block)
            _logger.log(severity, "%s", message)


@functools.cache
def _start_thread() -> None:
    # Unlike threading.Thread, this takes no lock.
    _thread.start_new_thread(_pass_on, (), {"block": True})


def _receive(level: int, message: bytes) -> None:
    """It runs between any two bytecodes, where a handler could need a lock that is held."""
    severity = logging.WARNING if level == c.GPB_LOG_WARNING else logging.DEBUG
    if _logger.isEnabledFor(severity):
        _waiting.put((severity, message.decode(errors="replace")))
        _start_thread()


def connect() -> None:
    _logger.addHandler(logging.NullHandler())
    c.set_log_receiver(_receive)
    atexit.register(_pass_on, block=False)
