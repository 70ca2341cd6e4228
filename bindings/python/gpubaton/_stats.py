"""What is alive, and what has moved."""

from dataclasses import dataclass, fields

from . import _native as c


@dataclass(frozen=True)
class Stats:
    """Live objects of each kind, and totals since the process began."""

    graphics: int
    buffers: int
    external_memories: int
    semaphores: int
    exports: int
    """Exported arrays that are still alive."""
    handoffs: int
    """Successful calls of ``acquire``."""
    device_bytes_copied: int
    """Bytes that gpubaton copied within a GPU."""
    host_bytes_copied: int
    """Bytes that gpubaton copied to, from or within host memory."""


def stats() -> Stats:
    """Read the process-wide counters."""
    counters = c.gpb_get_stats()
    return Stats(*(getattr(counters, field.name) for field in fields(Stats)))
