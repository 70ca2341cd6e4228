"""Long waits as short ones, since Python acts on Ctrl-C only between calls."""

import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from ._arguments import nanoseconds
from ._errors import WaitTimeoutError

_STEP = 0.1  # seconds
_Result = TypeVar("_Result")


def steps(timeout: float | None) -> Iterator[tuple[int, bool]]:
    """The nanoseconds of each short wait, and whether it is the last."""
    nanoseconds(timeout)
    end = time.monotonic() + (float("inf") if timeout is None else timeout)
    while True:
        left = max(end - time.monotonic(), 0)
        yield nanoseconds(min(left, _STEP)), left <= _STEP


def in_steps(timeout: float | None, wait: Callable[[int], _Result]) -> _Result:
    """Call ``wait`` with the nanoseconds of each step, until it does not time out."""
    remaining = steps(timeout)
    while True:
        step, is_last = next(remaining)
        try:
            return wait(step)
        except WaitTimeoutError:
            if is_last:
                raise
