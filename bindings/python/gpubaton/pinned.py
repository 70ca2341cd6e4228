"""Page-locked host memory, which kernels and copy engines address directly."""

import importlib
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from . import _native as c
from ._base.arguments import DType, Shape, stored_layout
from ._base.device import DeviceLike, open_device
from ._base.errors import invalid
from ._base.stats import read_counters
from ._compute.arrays import host_memory
from ._memory.operand import ComputeMemory
from ._memory.view import View

__all__ = [
    "Pinned",
    "PoolStats",
    "cupy_allocator",
    "empty",
    "register",
    "set_limit",
    "stats",
    "trim",
]


class Pinned(ComputeMemory):
    """Pinned memory. It exports itself as CPU memory, and ``device_view()`` as CUDA memory."""

    __slots__ = ()
    _flags = c.GPB_DLPACK_HOST_VIEW

    @property
    def is_pinned(self) -> bool:
        """False on the host device, where it is ordinary memory."""
        return bool(self._info().flags & c.GPB_MEMORY_IS_PINNED)

    @property
    def host_ptr(self) -> int:
        """The CPU's address; 0 once closed. ``ptr`` is a kernel's."""
        return self._handle.value and self._info().host_pointer

    def host_view(self) -> View:
        """For NumPy, and for PyTorch as a pinned CPU tensor. An export waits for our copies."""
        return View(self._handle, self._index, c.GPB_DLPACK_HOST_VIEW)

    def device_view(self) -> View:
        """For CuPy, Numba, JAX, and PyTorch as a CUDA tensor."""
        return View(self._handle, self._index)

    def numpy(self) -> NDArray[Any]:
        """Wait for gpubaton's copies and fills, and give the memory itself as an array."""
        self.wait()
        return self._host_array()


def empty(
    shape: Shape,
    dtype: DType = "uint8",
    *,
    write_combined: bool = False,
    device: DeviceLike = None,
) -> Pinned:
    """Take memory from the pool, with undefined contents. It is always mapped and portable.

    Write-combined memory is fast for the CPU to write, and very slow for it to read.
    """
    handle, index = open_device(device)
    wanted = stored_layout(shape, dtype)
    flags = c.GPB_PINNED_WRITE_COMBINED if write_combined else 0
    return Pinned(c.gpb_pinned_allocate(handle, wanted, flags), index)


def register(memory: Any, *, device: DeviceLike = None) -> Pinned:
    """Pin a contiguous NumPy array, CPU tensor, ``mmap`` or other buffer, and keep it alive.

    A read-only one is pinned read-only. A range may be pinned again, and so may a part of it.
    """
    array, read_only = host_memory(memory)
    if array.strides is not None:
        shape = array.layout[1]
        raise invalid(
            f"the array is not contiguous in C order: {shape} with strides {array.strides}",
            "pin the array that it is a view of",
        )
    handle, index = open_device(device)
    flags = c.GPB_PINNED_READ_ONLY if read_only else 0
    made = c.gpb_pinned_register(handle, array.layout, flags, array.data, array.owner)
    made.blocks = True
    made.keep(array.owner, True)
    return Pinned(made, index)


@dataclass(frozen=True)
class PoolStats:
    """A device's pool of pinned memory. Sizes are those of whole blocks."""

    limit: int
    used_bytes: int
    """Lent out, or closed with work still in flight."""
    idle_bytes: int
    hits: int
    misses: int
    """Requests that went to the driver."""


def stats(device: DeviceLike = None) -> PoolStats:
    """Describe the pool."""
    return read_counters(PoolStats, c.gpb_pinned_pool_get_stats(open_device(device)[0]))


def set_limit(nbytes: int | None, *, device: DeviceLike = None) -> None:
    """Cap the pool's used and idle memory. ``None`` is the default: half of the machine's."""
    c.gpb_pinned_pool_set_limit(open_device(device)[0], 0 if nbytes is None else nbytes or 1)


def trim(keep: int = 0, *, device: DeviceLike = None) -> None:
    """Free idle blocks until at most ``keep`` bytes of them are left."""
    c.gpb_pinned_pool_trim(open_device(device)[0], keep)


class _CupyMemory:
    """What CuPy's ``PinnedMemoryPointer`` needs of its memory."""

    def __init__(self, size: int) -> None:
        self.pinned = empty(max(size, 1))
        self.ptr = self.pinned.host_ptr
        self.size = size


def cupy_allocator(size: int) -> Any:
    """For ``cupy.cuda.set_pinned_memory_allocator``."""
    return importlib.import_module("cupy.cuda").PinnedMemoryPointer(_CupyMemory(size), 0)
