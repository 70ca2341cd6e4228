"""What every object with linear memory can say about it."""

from typing import Any

import numpy as np

from .. import _native as c
from .._base.arguments import numpy_dtype
from .._base.device import Device


class HasMemory:
    """A mixin for classes whose ``_handle`` has memory."""

    __slots__ = ()
    _handle: c.Handle

    def _info(self) -> c.gpb_memory_info:
        return c.gpb_get_memory_info(self._handle)

    @property
    def shape(self) -> tuple[int, ...]:
        """Elements along each axis, in C order."""
        return self._info().layout[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of an element."""
        return numpy_dtype(self._info().layout[0])

    @property
    def nbytes(self) -> int:
        """The size in bytes."""
        return self._info().size

    @property
    def device(self) -> Device:
        """The device that computes on it."""
        return Device(self._info().device_index)
