"""Who has the buffers. All change sides together, so that a frame takes one hand-off."""

import weakref
from collections.abc import Callable
from typing import Any

from .. import OwnershipError, View, VulkanBuffer, acquire, release
from ..adapter import make_error
from ._links import HostLink, LayerLink, Shape


class Storage:
    """A buffer as compute has it, and as wgpu does. It is freed once wgpu has let go of it."""

    def __init__(self, ours: VulkanBuffer, theirs: Any) -> None:
        self.ours = ours
        self.theirs = theirs
        self.on_arrival: weakref.WeakMethod[Callable[[], None]] | None = None
        """Called in graphics' turn after a change."""


class Turns:
    """The first access after a draw begins compute's turn, and the next draw ends it."""

    def __init__(self, link: LayerLink | HostLink) -> None:
        self.link = link
        self.open_blocks = 0
        """The ``with`` blocks in which the application has a view."""
        self._buffers: list[VulkanBuffer] = []
        self._views: dict[int, View] = {}  # of those in compute's turn, by id
        self._drawn: list[VulkanBuffer] = []  # those in graphics' turn
        self._changed: weakref.WeakSet[Storage] = weakref.WeakSet()

    def create(self, shape: Shape, dtype: str) -> Storage:
        """New storage of zeros, which joins the next turn."""
        self._free_unused()
        storage = Storage(*self.link.create(shape, dtype))
        self._buffers.append(storage.ours)
        return storage

    def to_compute(self, storage: Storage) -> View:
        """Begin compute's turn unless it is on, and give the view of that storage."""
        if id(storage.ours) not in self._views:
            if self._drawn:
                self.link.vulkan.end(*self._drawn)
                self._drawn = []
            joining = [ours for ours in self._buffers if id(ours) not in self._views]
            self._views.update(zip(map(id, joining), acquire(*joining), strict=True))
        return self._views[id(storage.ours)]

    def note_change(self, storage: Storage) -> None:
        self._changed.add(storage)

    def to_graphics(self) -> None:
        """Order all that wgpu submits from now on after compute's work so far."""
        if self.open_blocks:
            raise make_error(
                OwnershipError,
                "pygfx cannot draw while one of its buffers or textures is acquired",
                "leave the with block of acquire() first",
            )
        self._free_unused()
        if self._views:
            release(*(ours for ours in self._buffers if id(ours) in self._views))
            self._views = {}
        if len(self._drawn) < len(self._buffers):
            joining = self._buffers[len(self._drawn) :]
            self.link.vulkan.begin(*joining)
            self._drawn += joining
        for storage in list(self._changed):
            self.link.push(storage.ours, storage.theirs)
            if storage.on_arrival and (arrive := storage.on_arrival()):
                arrive()
            self._changed.discard(storage)

    def _free_unused(self) -> None:
        for ours in self.link.unused(self._buffers):
            self._buffers = [other for other in self._buffers if other is not ours]
            self._drawn = [other for other in self._drawn if other is not ours]
            if self._views.pop(id(ours), None) is not None:
                ours.release()
            ours.close()
