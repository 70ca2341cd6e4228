"""Memory that compute has to itself: its common part, and device memory."""

from typing import Any

from .. import _native as c
from .._base.arguments import DType, Shape, address, nanoseconds, stored_layout
from .._base.device import DeviceLike, open_device
from .._base.object import Object
from .._compute.streams import (
    LEGACY,
    Stream,
    StreamOrder,
    current_streams,
    keep_stream,
    stream_handle,
)
from .operand import Operand
from .view import Exporter, describe


class ComputeMemory(Object, Operand, Exporter):
    """Takes no turns. It remembers gpubaton's work on it, which orders the next use."""

    __slots__ = ("_index",)

    def __init__(self, handle: Any, index: int) -> None:
        self._handle = handle
        self._index = index

    def record_stream(self, stream: Stream) -> None:
        """Say that your own work on ``stream`` uses this, so that it is not reused too soon.

        That covers all that is queued there by the time this is closed. The stream must live until
        then; this keeps a reference to it.
        """
        c.gpb_record_stream(self._handle, stream_handle(stream))
        keep_stream(self._handle, stream)

    def wait(self, timeout: float | None = None) -> None:
        """Block until gpubaton's copies and fills of it have run."""
        c.gpb_wait((self._handle,), nanoseconds(timeout))

    def close(self, stream: Stream | None = None) -> None:
        """Let go of it, after the work that is queued on ``stream``. May be repeated."""
        if stream is None:
            self._handle.close()
        elif self._handle.value:
            c.gpb_close_on_stream(self._handle, stream_handle(stream))
            self._handle.detach()

    def __repr__(self) -> str:
        return f"<gpubaton.{type(self).__name__} {describe(self)}>"


class Allocation(ComputeMemory):
    """Device memory. It exports itself to the array libraries, as a ``View`` does."""

    __slots__ = ("_capsules",)

    def close(self, stream: Stream | None = None) -> None:
        """Free it in the order of ``stream``, or after the current and legacy streams.

        Arrays over it keep it alive. After ``__cuda_array_interface__``, so does this object.
        """
        if stream is None and self._index >= 0 and not self.closed:
            for current in set(current_streams(self._index)) - {LEGACY}:
                c.gpb_record_stream(self._handle, current)
        super().close(stream)


def empty(
    shape: Shape,
    dtype: DType = "uint8",
    *,
    device: DeviceLike = None,
    stream: Stream | None = None,
    pool: Any = None,
) -> Allocation:
    """Allocate device memory in the order of ``stream``, with undefined contents.

    ``pool`` is a CUDA memory pool of the runtime or the driver; by default the current one.
    """
    handle, index = open_device(device)
    queued_on = StreamOrder(index, stream).stream
    made = c.gpb_allocation_create(handle, stored_layout(shape, dtype), address(pool), queued_on)
    return Allocation(made, index)


def wrap_pointer(
    pointer: Any,
    shape: Shape,
    dtype: DType = "uint8",
    *,
    device: DeviceLike = None,
    owner: object = None,
) -> Allocation:
    """Wrap a device pointer that stays yours. ``owner`` is kept alive for as long as it is used."""
    handle, index = open_device(device)
    made = c.gpb_allocation_wrap(handle, stored_layout(shape, dtype), address(pointer), owner)
    made.blocks = True
    made.keep(owner, True)
    return Allocation(made, index)
