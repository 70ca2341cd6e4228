"""The library's log, as the logger ``gpubaton``."""

import logging

from . import _native as c

_logger = logging.getLogger("gpubaton")


def _receive(level: int, message: bytes) -> None:
    severity = logging.WARNING if level == c.GPB_LOG_WARNING else logging.DEBUG
    _logger.log(severity, "%s", message.decode(errors="replace"))


def connect() -> None:
    _logger.addHandler(logging.NullHandler())
    c.set_log_receiver(_receive)
