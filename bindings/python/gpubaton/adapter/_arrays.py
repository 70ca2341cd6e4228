"""The caller's arrays, examined where they lie."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import _native as c
from .._base.arguments import DTYPE_NAMES, layout
from .._compute.arrays import ArrayArgument, device_index_of, reduce
from .._compute.streams import StreamOrder, current_streams
from .._memory.info import HasMemory
from .._memory.operand import Allocation, empty
from .._memory.view import View
from .._turns.shared import Shared


def is_array(value: object) -> bool:
    """Whether it has DLPack, as NumPy's arrays do, or ``__cuda_array_interface__``."""
    return hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__")


def device_index(array: Any) -> int:
    """The CUDA ordinal of the device that an array is on, or -1 for host memory."""
    return device_index_of(array)


def min_max_mean(array: Any) -> tuple[float, float, float]:
    """As ``gpubaton.min_max``, and the mean from the same pass. Blocks."""
    found = reduce(array, False, False, None)[0]
    return found.min[0], found.max[0], found.mean[0]


def on_host(copy: Allocation | NDArray[Any]) -> NDArray[Any]:
    """What a slot's ``read`` or ``ArrayInfo.copy`` gave, as a NumPy array. Blocks."""
    return copy if isinstance(copy, np.ndarray) else copy.read(np.empty(copy.shape, copy.dtype))


def order_current_streams(array: Any) -> None:
    """Make CuPy's and PyTorch's current streams on the array's device wait for each other.

    Call it before computing on a caller's array, which the other library may still be writing.
    """
    with StreamOrder(device_index_of(array), None):
        pass


def join_current_streams(shared: Shared) -> None:
    """Add CuPy's and PyTorch's current streams to the open turn of a buffer or an image."""
    for stream in current_streams(shared._index):
        c.gpb_join(shared._handles, stream)
    shared._was_joined(None)


def restride(memory: Allocation | View, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Any:
    """Another view of the memory, for ``write``, ``read`` and ``min_max``, with no array library.

    ``change`` slices, reshapes or transposes a NumPy array of the same layout. **It must not read
    or copy that**, since the addresses may be the GPU's.
    """
    layout = {"shape": memory.shape, "typestr": np.dtype(memory.dtype).str, "version": 3}
    whole = SimpleNamespace(__array_interface__={"data": (memory.ptr, False), **layout}, of=memory)
    part = change(np.asarray(whole))
    if memory.device.is_host:
        return part
    return SimpleNamespace(__cuda_array_interface__=part.__array_interface__, of=memory)


def _is_number(dtype: Any) -> bool:
    """False if an element may be a vector, as in Warp, whose ``shape`` leaves that axis out."""
    return not dtype.shape if isinstance(dtype, np.dtype) else type(dtype).__module__ == "torch"


@functools.lru_cache
def plain_dtype_name(dtype: Any) -> str | None:
    """The name of a NumPy or PyTorch type of numbers that gpubaton has, and otherwise None."""
    name = str(dtype).removeprefix("torch.")
    return name if _is_number(dtype) and name in DTYPE_NAMES else None


@dataclass(frozen=True, eq=False, slots=True)
class ArrayInfo:
    """An array of any library, with the shape and the type that gpubaton sees in it."""

    array: Any
    shape: tuple[int, ...]
    dtype: str
    """Such as ``"float32"``."""

    @classmethod
    def of(cls, value: Any) -> Self:
        """Describe an array without moving it. Anything else goes through ``numpy.asarray``."""
        if isinstance(value, np.ndarray) or not is_array(value):
            value = np.asarray(value)
        if isinstance(value, HasMemory):  # whose `dtype` fails for bfloat16
            code, shape = value._info().layout
        elif _is_number(getattr(value, "dtype", None)) and hasattr(value, "shape"):
            dtype = value.dtype.newbyteorder("=") if isinstance(value, np.ndarray) else value.dtype
            code, shape = layout(tuple(value.shape), dtype)
        else:
            argument = ArrayArgument(value, device_index_of(value), None, written=False)
            code, shape = argument.array.layout
        return cls(value, shape, DTYPE_NAMES[code])

    @property
    def is_empty(self) -> bool:
        """Whether it has no elements."""
        return 0 in self.shape

    def copy(self, dtype: str | None = None) -> Allocation:
        """Queue a copy, on the array's own GPU or else on the default device."""
        index = device_index_of(self.array)
        copy = empty(self.shape, dtype or self.dtype, device=None if index < 0 else index)
        copy.write(self.array, cast=True)
        return copy
