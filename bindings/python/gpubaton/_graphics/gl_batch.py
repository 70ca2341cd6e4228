"""Reads of framebuffers that share a hand-off."""

import threading
from typing import TYPE_CHECKING, Any

from .. import _native as c
from .._base.arguments import dtype_code
from .._base.block import Block
from .._base.errors import invalid
from .._compute.allocator_order import is_cupy_array
from .._compute.streams import Stream, StreamOrder, current_streams, stream_objects
from .._memory.transfer import Options


class _OpenBatches(threading.local):
    def __init__(self) -> None:
        self.batches: list[ReadBatch] = []


_open = _OpenBatches()


def note_read(index: int, order: StreamOrder, stream: Stream | None) -> None:
    """A read may have joined a batch, whose end must then be in order with the read's streams."""
    for batch in _open.batches:
        if batch.index == index and (order.others or order.stream not in batch.streams):
            batch.streams.update((order.stream, *order.others))
            batch.kept += stream_objects(index, stream).values()


def read_into_cupy(
    graphics: c.Handle, index: int, framebuffer: int, attachment: int, out: Any, options: Options
) -> bool:
    """The read that a batch of small frames repeats, at half of the cost. False for any other."""
    streams, batches = current_streams(index), _open.batches
    if len(streams) != 1 or not batches or index < 0 or not is_cupy_array(out):
        return False
    for batch in batches:
        if streams[0] not in batch.streams:
            return False
    array = (
        out.data.ptr,
        (dtype_code(out.dtype), out.shape),
        out.strides,
        c.GPB_ARRAY_ON_STREAM,
        out,
    )
    c.gpb_gl_read_framebuffer(graphics, framebuffer, attachment, array, options, streams[0])
    return True


class ReadBatch(Block):
    """The ``with`` block of ``GL.batch``."""

    __slots__ = ("_graphics", "_handle", "_stream", "index", "kept", "streams")

    def __init__(self, graphics: c.Handle, index: int, stream: Stream | None) -> None:
        self._graphics, self.index, self._stream = graphics, index, stream
        self._handle: c.Handle | None = None
        self.streams: set[int] = set()
        self.kept: list[Any] = []

    if TYPE_CHECKING:

        def __enter__(self) -> None: ...  # type: ignore[override]

    @property
    def _entered(self) -> None:
        """It begins only here, so one that is never entered holds back no read."""
        if self._handle is not None:
            raise invalid("this batch is already open", "call batch() for each block")
        try:
            self._handle = c.gpb_gl_batch_begin(self._graphics)
            _open.batches.append(self)
        except BaseException:
            self._close()
            raise

    def _leave(self, failed: bool) -> None:
        try:
            if self._handle is not None and not failed:
                order = StreamOrder(self.index, self._stream)
                order.others = list({*order.others, *self.streams} - {order.stream})
                with order as stream:
                    c.gpb_gl_batch_end(self._handle, stream)
        finally:
            self._close()

    def _close(self) -> None:
        if self._handle is not None:
            self._handle.close()
        _open.batches[:] = [batch for batch in _open.batches if batch is not self]
        self._handle, self.streams, self.kept = None, set(), []
