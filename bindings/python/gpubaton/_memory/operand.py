"""Copies and fills, which work alike on pinned memory, device memory and buffers."""

from typing import Any

import numpy as np

from .. import _native as c
from .._base.errors import invalid
from .._compute.streams import Event, Stream, StreamOrder
from . import transfer
from .info import HasMemory


class Operand(HasMemory):
    """A mixin for the objects that can be copied to one another."""

    __slots__ = ()
    _index: int

    def _was_joined(self, stream: Stream | None) -> None:
        """After work on ``stream``. Only what takes turns has to keep it."""

    def _holds_bytes(self) -> bool:
        return bool(self._info().layout[0] == c.GPB_UINT8)

    @property
    def ptr(self) -> int:
        """The address for a kernel; 0 once closed. A wrapped GL buffer has one only in a turn."""
        pointer: int = self._handle.value and c.gpb_get_pointer(self._handle)
        return pointer

    def write(self, array: Any, *, cast: bool = False, stream: Stream | None = None) -> None:
        """Queue a copy of any array of the same shape. It is ordered as ``copy_to`` is.

        ``cast`` allows a conversion that could clip or lose fractions.
        """
        transfer.write(self, array, transfer.cast_options(cast), stream)

    def read(self, out: Any = None, *, cast: bool = False, stream: Stream | None = None) -> Any:
        """The reverse of ``write``. Gives ``out``, or a new array for ``from_dlpack``."""
        if out is None:
            out = transfer.new_array(self._index, self._info().layout, stream)
        return transfer.read(self, out, transfer.cast_options(cast), stream)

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
