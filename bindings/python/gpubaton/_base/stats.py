"""What is alive, and what has moved."""

import threading
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from .. import _native as c

Counters = TypeVar("Counters")

_lock = threading.Lock()
_copied_by_frameworks = 0


@dataclass(frozen=True)
class Stats:
    """Live objects of each kind, and totals since the process began."""

    graphics: int
    buffers: int
    images: int
    external_memories: int
    semaphores: int
    pinned: int
    allocations: int
    rings: int
    drawable_bytes: int
    """The size of all blocks of drawable memory."""
    exports: int
    """Exported arrays that are still alive."""
    handoffs: int
    """Turns of compute, also those that calls take for themselves."""
    device_bytes_copied: int
    """Bytes that gpubaton copied within a GPU, or had a framework copy."""
    host_bytes_copied: int
    """Bytes that gpubaton copied to, from or within host memory."""


def read_counters(kind: type[Counters], struct: Any) -> Counters:
    return kind(*(getattr(struct, name) for name in kind.__annotations__))


def count_device_copy(nbytes: int) -> None:
    global _copied_by_frameworks
    with _lock:
        _copied_by_frameworks += nbytes


def stats() -> Stats:
    """Read the process-wide counters."""
    now = read_counters(Stats, c.gpb_get_stats())
    return replace(now, device_bytes_copied=now.device_bytes_copied + _copied_by_frameworks)
