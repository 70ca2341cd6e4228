"""What is alive, and what has moved."""

from dataclasses import dataclass
from typing import Any, TypeVar

from . import _native as c

Counters = TypeVar("Counters")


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
    """Successful calls of ``acquire``."""
    device_bytes_copied: int
    """Bytes that gpubaton copied within a GPU."""
    host_bytes_copied: int
    """Bytes that gpubaton copied to, from or within host memory."""


def read_counters(kind: type[Counters], struct: Any) -> Counters:
    return kind(*(getattr(struct, name) for name in kind.__annotations__))


def stats() -> Stats:
    """Read the process-wide counters."""
    return read_counters(Stats, c.gpb_get_stats())
