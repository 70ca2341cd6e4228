"""Writing and reading whole arrays: what memory, images and framebuffers share."""

from typing import Any, Protocol

from .. import _native as c
from .._base.device import DeviceLike, open_device
from .._compute.allocator_order import leave_to_allocator
from .._compute.arrays import ArrayArgument, CArray, safe_to_hold
from .._compute.streams import Stream

Options = tuple[int, str | None, int, int, int, int, int, int, int, float, float]
"""A ``gpb_transfer_desc``: flags, channel order, level, x, y, z, width, height, depth, limits."""

_CAST: Options = (c.GPB_TRANSFER_CAST, None, 0, 0, 0, 0, 0, 0, 0, 0, 0)


class Target(Protocol):
    _handle: c.Handle
    _index: int

    def _was_joined(self, stream: Stream | None) -> None: ...
    def _holds_bytes(self) -> bool: ...


def cast_options(cast: bool) -> Options | None:
    return _CAST if cast else None


def write(target: Target, array: Any, options: Options | None, stream: Stream | None) -> None:
    array = safe_to_hold(array)
    use = ArrayArgument(
        array, target._index, stream, written=False, takes_records=target._holds_bytes
    )
    with use:
        source = use.array
        if leave_to_allocator(use.exported, use.stream):
            source = CArray(*source[:-1], None)
        c.gpb_write(target._handle, source, options, use.stream)
    target._was_joined(stream)


def read(source: Target, out: Any, options: Options | None, stream: Stream | None) -> None:
    use = ArrayArgument(out, source._index, stream, written=True, takes_records=source._holds_bytes)
    with use:
        c.gpb_read(source._handle, use.array, options, use.stream)
    source._was_joined(stream)


def set_backlog_limit(nbytes: int | None, *, device: DeviceLike = None) -> None:
    """Bound the GPU arrays that queued calls keep alive, on each stream. ``None`` is no bound.

    ``write``, ``read`` and ``borrow`` then wait until their array fits beside the earlier ones.
    """
    c.gpb_set_backlog_limit(open_device(device)[0], 0 if nbytes is None else nbytes or 1)
