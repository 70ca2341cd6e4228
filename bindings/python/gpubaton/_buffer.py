"""Mapped buffers."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native as c
from ._errors import error, invalid
from ._operand import Operand
from ._streams import Event, Stream
from ._turns import Shared, begin_turn
from ._view import View, describe


class ExportedMemory(NamedTuple):
    """An allocation, as an importer needs it described. ``fd`` is the caller's to close."""

    fd: int
    size: int
    dedicated: bool
    device_uuid: bytes
    driver_uuid: bytes
    vulkan_memory_type: int


class TurnView(View):
    """The view of one turn. Leaving a ``with`` block on it releases the buffer."""

    __slots__ = ("_buffer", "_turn")

    def __init__(self, buffer: "Buffer") -> None:
        self._handle = buffer._handle
        self._index = buffer._index
        self._flags = 0
        self._buffer = buffer
        self._turn = buffer._turn

    def _check(self) -> None:
        if self._buffer._wrapped and self._turn != self._buffer._turn:
            raise error(
                c.GPB_ERROR_NOT_HELD,
                "a view of a wrapped GL buffer is good for its own turn only",
                "use the view of the present acquire",
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._handle.value:
            self._buffer.release()


class Buffer(Shared, Operand):
    """Memory that compute and graphics both address, in turns."""

    __slots__ = ("_wrapped",)

    def __init__(self, handle: Any, *, wrapped: bool = False, blocks: bool = False) -> None:
        super().__init__(handle, c.gpb_get_memory_info(handle).device_index, blocks=blocks)
        self._wrapped = wrapped

    def _view(self) -> TurnView:
        return TurnView(self)

    def acquire(
        self,
        stream: Stream | None = None,
        *,
        wait_event: Event | None = None,
        record_event: Event | None = None,
    ) -> TurnView:
        """Begin compute's turn, as ``gpubaton.acquire`` does, and give a view of the memory.

        Use the result in a ``with`` statement, or call ``release()`` later.
        """
        begin_turn((self,), (self._handle,), self._blocks, stream, wait_event, record_event)
        return TurnView(self)

    def download(self) -> NDArray[Any]:
        """A NumPy copy, read through the graphics API. Blocks."""
        shape = self.shape
        try:
            return self._download()
        except ValueError:
            if self.shape == shape:
                raise
            return self._download()  # the attempt found that the GL buffer had been resized

    def _download(self) -> NDArray[Any]:
        array = np.empty(self.shape, self.dtype)
        c.gpb_download(self._handle, array.ctypes.data, array.nbytes)
        return array

    def upload(self, array: ArrayLike) -> None:
        """Write a host array of the same shape and type through the graphics API. Blocks."""
        source = np.ascontiguousarray(array, None if hasattr(array, "dtype") else self.dtype)
        if (source.shape, source.dtype) != (self.shape, self.dtype):
            raise invalid(
                f"the array is {source.shape} {source.dtype}, "
                f"but the buffer is {self.shape} {self.dtype}"
            )
        c.gpb_upload(self._handle, source.ctypes.data, source.nbytes)

    def export(self) -> ExportedMemory:
        """Export the allocation of a Vulkan buffer, or of a GL buffer on the shared route."""
        desc = c.gpb_buffer_export(self._handle)
        return ExportedMemory(
            desc.handle,
            desc.size,
            bool(desc.flags & c.GPB_MEMORY_DEDICATED),
            desc.device_uuid,
            desc.driver_uuid,
            desc.vulkan_memory_type,
        )

    def __repr__(self) -> str:
        return f"<gpubaton.{type(self).__name__} {describe(self)}, {self.route}>"
