"""Small buffers that arrive together share an allocation, since each costs a millisecond."""

import itertools
import math
import weakref
from collections.abc import Mapping
from typing import Any, TypeVar

from .. import _native as c
from .._base.arguments import dtype_code, item_size
from .._compute.arrays import CArray
from .._compute.streams import LEGACY
from .._graphics.gl import GL
from .._graphics.vulkan import Vulkan
from .._memory.operand import Allocation
from .._turns.buffer import Buffer

Key = TypeVar("Key")

_FEWEST = 16  # fewer buffers are not worth a block of drawable memory
_MOST = 64  # in one pack, which stays for as long as any of them does
_LARGEST = 256 << 10
_ALIGNMENT = 256

_addresses: set[range] = set()  # of the packs of all canvases


def is_packed(address: int) -> bool:
    """An array over a slot's view may lie in drawable memory, and still is not the caller's."""
    return any(address in pack for pack in tuple(_addresses))


def _room_for(shape: tuple[int, ...], dtype: str) -> int:
    return math.ceil(item_size(dtype_code(dtype)) * math.prod(shape) / _ALIGNMENT) * _ALIGNMENT


class Packs:
    """The packs of one canvas: allocations of drawable memory, whose parts graphics borrows."""

    def __init__(self, graphics: GL | Vulkan) -> None:
        self._graphics = graphics
        self._packs: list[tuple[Allocation, weakref.WeakSet[Buffer]]] = []

    def __bool__(self) -> bool:
        return bool(self._packs)

    def allocate(self, layouts: Mapping[Key, tuple[tuple[int, ...], str]]) -> dict[Key, Any]:
        """A buffer for each small layout, if there are many. These cannot be reshaped."""
        small = [key for key, layout in layouts.items() if _room_for(*layout) <= _LARGEST]
        if len(small) < _FEWEST or self._graphics.route != "shared":
            return {}
        buffers: list[Buffer] = []
        for first in range(0, len(small), _MOST):
            buffers += self._pack([layouts[key] for key in small[first : first + _MOST]])
        return dict(zip(small, buffers, strict=True))

    def free_unused(self) -> None:
        """Free the packs with no part left. That blocks, and needs the context current."""
        for pack in [one for one in self._packs if all(part.closed for part in one[1])]:
            self._packs.remove(pack)
            # GL may still be drawing from a part that was dropped. Freeing waits for compute alone.
            with self._graphics.borrow(pack[0], copy=False):
                pass

    def _pack(self, layouts: list[tuple[tuple[int, ...], str]]) -> list[Buffer]:
        *offsets, size = itertools.accumulate((_room_for(*one) for one in layouts), initial=0)
        device = self._graphics.device
        handle = c.gpb_drawable_allocate(device._handle, (c.GPB_UINT8, (size,)))
        handle.blocks = True
        memory = Allocation(handle, device.index)
        addresses = range(memory.ptr, memory.ptr + size)
        _addresses.add(addresses)
        weakref.finalize(memory, _addresses.discard, addresses)
        parts: list[Buffer] = []
        for offset, (shape, dtype) in zip(offsets, layouts, strict=True):
            part = CArray(addresses[offset], (dtype_code(dtype), shape), None, 0, memory)
            parts.append(self._graphics._borrow(part, c.GPB_BORROW_LATER, LEGACY))
        self._packs.append((memory, weakref.WeakSet(parts)))
        return parts
