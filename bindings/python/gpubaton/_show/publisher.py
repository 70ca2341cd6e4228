"""A view's newest-frame ring, as the job fills it."""

import collections
import contextlib
import functools
import threading
from collections.abc import Sequence
from typing import Any

from .. import (
    Allocation,
    ClosedError,
    DeviceMismatchError,
    Ring,
    Vulkan,
    VulkanBuffer,
    WaitTimeoutError,
    wrap_pointer,
)
from ..adapter import VisualArrays, device_index, make_error
from .description import HEADER_BYTES, Description
from .names import new_address

_SLOTS = 3
_LEAST_BYTES = 1 << 16
_SMALL_FRAMES = 100
"""A ring shrinks after so many in a row that fill under a quarter of it."""


@functools.cache
def _vulkan_on(index: int) -> Vulkan:
    return Vulkan("host" if index < 0 else index)


class Publisher:
    """It keeps one address, whichever ring is behind that."""

    def __init__(self, title: str, prefix: str = "show") -> None:
        self.address = new_address(title, prefix)
        self._lock = threading.Lock()
        self._is_closed = False
        self._ring: Ring[VulkanBuffer] | None = None
        self._index = -1
        self._capacity = self._small_frames = self._frames_before = 0
        self._layouts: dict[int, tuple[Description, list[Allocation]]] = {}  # by the slot's id
        self._in_use: collections.deque[Allocation] = collections.deque()  # closing would wait
        self._last_slot = 0

    @property
    def frames(self) -> int:
        with self._lock:
            return self._frames_before + (self._ring.published if self._ring else 0)

    def write(self, description: Description, arrays: Sequence[Any]) -> None:
        """Queue a copy of each array, as the next frame."""
        with self._lock, self._ring_for(description.parts[-1].end, arrays).acquire() as view:
            has, targets = self._layouts.get(id(view.slot), (None, []))
            if has != description:
                targets = self._lay_out(view.slot, description)
            for target, array in zip(targets, arrays, strict=True):
                target.write(array)
            self._last_slot = id(view.slot)

    def twin(self) -> "Publisher":
        """An unlisted copy of the last frame. Graphics only reads a slot, so this may as well."""
        with self._lock:
            if self._last_slot not in self._layouts:
                raise make_error(ClosedError, "the view has no frame")
            (twin := Publisher("", "shot")).write(*self._layouts[self._last_slot])
        return twin

    def _lay_out(self, slot: VulkanBuffer, description: Description) -> list[Allocation]:
        """Write the header, and give the places of the arrays."""
        with contextlib.suppress(WaitTimeoutError):
            while self._in_use:
                self._in_use[0].wait(0)
                self._in_use.popleft()
        self._in_use += self._layouts.pop(id(slot), (None, []))[1]
        start, device = slot.ptr, self._index if self._index >= 0 else "host"
        self._in_use.append(header := wrap_pointer(start, HEADER_BYTES, device=device))
        header.write(description.header(self._frames_before))
        targets = [
            wrap_pointer(start + part.offset, part.shape, part.dtype, device=device)
            for part in description.parts
        ]
        self._layouts[id(slot)] = description, targets
        return targets

    def _ring_for(self, nbytes: int, arrays: Sequence[Any]) -> Ring[VulkanBuffer]:
        """Arrays on the host go into a ring on any device."""
        index = max(map(device_index, arrays))
        is_small = 4 * max(nbytes, _LEAST_BYTES) < self._capacity
        self._small_frames = self._small_frames + 1 if is_small else 0
        fits = nbytes <= self._capacity and self._small_frames < _SMALL_FRAMES
        if self._ring is not None and fits and index in (-1, self._index):
            return self._ring
        if self._is_closed:
            raise make_error(ClosedError, "the view was closed")
        if len({*map(device_index, arrays)} - {-1}) > 1:
            raise make_error(DeviceMismatchError, "the points and color are on different GPUs")
        VisualArrays({}).refuse_capture(*arrays)
        has_grown = 0 < self._capacity < nbytes  # and so may again
        capacity = max(nbytes + has_grown * nbytes // 2, _LEAST_BYTES)
        capacity += -capacity % 4  # shaders read whole words
        ring = Ring([_vulkan_on(index).buffer(capacity) for _ in range(_SLOTS)], "newest")
        self._capacity = 0  # after Ctrl-C from here on, the old ring may have lost the name
        ring.publish(self.address)
        self._drop_ring()
        self._ring, self._index, self._capacity, self._small_frames = ring, index, capacity, 0
        return ring

    def _drop_ring(self) -> None:
        self._layouts.clear()
        self._in_use.clear()
        if (ring := self._ring) is not None:
            self._frames_before, self._ring = self._frames_before + ring.published, None
            slots = ring.slots
            ring.close()
            for slot in slots:
                slot.close()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._drop_ring()
