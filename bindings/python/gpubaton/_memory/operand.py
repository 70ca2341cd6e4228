"""Memory that can be copied and filled. Reading any of it can allocate, so that is here too."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _native as c
from .._base.arguments import DTYPE_NAMES, DType, Layout, Shape, address, nanoseconds, stored_layout
from .._base.device import DeviceLike, open_device
from .._base.errors import invalid
from .._base.generics import TypeVar
from .._base.object import Object
from .._compute.streams import (
    LEGACY,
    Event,
    Stream,
    StreamOrder,
    close_handle,
    current_streams,
    keep_stream,
    stream_handle,
)
from . import transfer
from .info import HasMemory
from .view import Exporter, describe

NewArray: TypeAlias = "Allocation | NDArray[Any]"
"""What a read allocates: an ``Allocation`` on a GPU, and NumPy's array on the host."""
Out = TypeVar("Out", default=NewArray)
"""What a read gives: its ``out``, or without one a new array."""


class Operand(HasMemory):
    """A mixin for the objects that can be copied to one another."""

    __slots__ = ()
    _index: int

    def _was_joined(self, stream: Stream | None) -> None:
        """Called after work on ``stream``. A buffer overrides it to keep the stream alive."""

    def _holds_bytes(self) -> bool:
        return bool(self._info().layout[0] == c.GPB_UINT8)

    @property
    def ptr(self) -> int:
        """The address for a kernel; 0 once closed. A wrapped GL buffer has one only in a turn."""
        return self._handle.value and c.gpb_get_pointer(self._handle)

    def write(self, array: Any, *, cast: bool = False, stream: Stream | None = None) -> None:
        """Queue a copy of any array of the same shape. It is ordered as ``copy_to`` is.

        ``cast`` allows a conversion that could clip or lose fractions.
        """
        transfer.write(self, array, transfer.cast_options(cast), stream)

    def read(
        self, out: Out | None = None, *, cast: bool = False, stream: Stream | None = None
    ) -> Out:
        """Queue a copy into ``out``, an array of the same shape, and give that.

        Without ``out`` it gives a new array for ``from_dlpack``. ``cast`` is as for ``write``.
        """
        into: Out = new_array(self._index, self._info().layout, stream) if out is None else out
        transfer.read(self, into, transfer.cast_options(cast), stream)
        return into

    def copy_to(
        self,
        destination: "Operand",
        *,
        stream: Stream | None = None,
        wait_event: Event | None = None,
        record_event: Event | None = None,
    ) -> None:
        """Queue a copy of all bytes to an object of the same size.

        It runs after ``wait_event`` and after gpubaton's earlier work on both, and then records
        ``record_event``. A buffer that is not acquired gets a turn of its own.
        """
        if not isinstance(destination, Operand):
            raise invalid(
                f"cannot copy to {type(destination).__name__}",
                "copy to a buffer, or to the result of empty, wrap_pointer or pinned.register",
            )
        with StreamOrder(self._index, stream, wait_event, record_event) as queued_on:
            c.gpb_copy(destination._handle, self._handle, queued_on)
        self._was_joined(stream)
        destination._was_joined(stream)

    def fill(
        self,
        value: Any,
        *,
        stream: Stream | None = None,
        wait_event: Event | None = None,
        record_event: Event | None = None,
    ) -> None:
        """Queue the setting of every element to ``value``. Ordered as ``copy_to`` is."""
        try:
            with np.errstate(all="raise", under="ignore"):
                element = np.array(value, self.dtype)
            exact = element.ndim == 0 and (element.dtype.kind not in "iub" or element == value)
        except (ArithmeticError, TypeError, ValueError):
            exact = False
        if not exact:
            raise invalid(f"{value!r} is not a value of {self.dtype}")
        with StreamOrder(self._index, stream, wait_event, record_event) as queued_on:
            c.gpb_fill(self._handle, element.ctypes.data, element.nbytes, queued_on)
        self._was_joined(stream)


class ComputeMemory(Object, Operand, Exporter):
    """Memory that only compute uses. It takes no turns: each use follows gpubaton's last one."""

    __slots__ = ("_index",)

    def __init__(self, handle: c.Handle, index: int) -> None:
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
        close_handle(self._handle, stream)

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


def new_array(index: int, wanted: Layout, stream: Stream | None) -> Any:
    """To read into: an ``Allocation`` on a GPU, and NumPy's on the host."""
    shape, dtype = wanted[1], DTYPE_NAMES[wanted[0]]
    if index < 0:
        return np.empty(shape, dtype)
    return empty(shape, dtype, device=index, stream=stream)
