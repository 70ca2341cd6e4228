"""Who has the buffers. All change sides together, so that a frame takes one hand-off."""

import weakref
from collections.abc import Callable
from typing import Any

from .. import OwnershipError, View, VulkanBuffer, acquire, release
from ..adapter import join_current_streams, make_error
from ._links import HostLink, LayerLink, Shape

MOST_USES = 100
"""A turn keeps each stream that it has seen. So it is renewed if no draw comes for long."""


class Storage:
    """A buffer as compute has it, and as wgpu does. It is freed once wgpu has let go of it."""

    def __init__(self, ours: VulkanBuffer, theirs: Any) -> None:
        self.ours = ours
        self.theirs = theirs
        self.on_arrival: weakref.WeakMethod[Callable[[], None]] | None = None
        """Called in graphics' turn after a change."""


class Turns:
    """The first access after a draw begins compute's turn, and the next draw ends it.

    Ctrl-C may come between any two calls, so each buffer is asked who holds it.
    """

    def __init__(self, link: LayerLink | HostLink) -> None:
        self.link = link
        self.open_blocks = 0
        """The ``with`` blocks in which the application has a view."""
        self._buffers: list[VulkanBuffer] = []
        self._views: dict[int, View] = {}  # of those in compute's turn, by id
        self._is_drawing = False  # whether graphics is known to hold them all
        self._uses = 0
        self._changed: weakref.WeakSet[Storage] = weakref.WeakSet()
        self._dispatched: weakref.WeakSet[Storage] = weakref.WeakSet()

    def _held_by(self, side: str | None) -> list[VulkanBuffer]:
        return [ours for ours in self._buffers if ours.owner == side]

    def create(self, shape: Shape, dtype: str) -> Storage:
        """New storage of zeros, which joins the next turn."""
        self._free_unused()
        storage, self._is_drawing = Storage(*self.link.create(shape, dtype)), False
        self._buffers.append(storage.ours)
        return storage

    def to_compute(self, storage: Storage) -> View:
        """Begin compute's turn unless it is on, and give the view of that storage."""
        self._is_drawing = False
        self._uses += 1
        if self._uses > MOST_USES + 4 * len(self._buffers) and not self.open_blocks:
            self._end_compute()
        if id(storage.ours) not in self._views:
            for written in list(self._dispatched):
                self.link.pull(written.ours, written.theirs)
                self._dispatched.discard(written)
            if drawn := self._held_by("graphics"):
                self.link.vulkan.end(*drawn)
            joining = [ours for ours in self._buffers if id(ours) not in self._views]
            if interrupted := [ours for ours in joining if ours.owner]:
                release(*interrupted)
            self._views.update(zip(map(id, joining), acquire(*joining), strict=True))
        return self._views[id(storage.ours)]

    def join(self, storage: Storage) -> View:
        """``to_compute``, for work that gpubaton does not see, on the current streams."""
        view = self.to_compute(storage)
        join_current_streams(storage.ours)
        return view

    def note_change(self, storage: Storage) -> None:
        self._changed.add(storage)

    def note_dispatch(self, storage: Storage) -> None:
        """In graphics' turn: a compute shader of wgpu's may write to it."""
        self._dispatched.add(storage)

    def _end_compute(self) -> None:
        self._views, self._uses = {}, 0
        if held := self._held_by("compute"):
            release(*held)

    def to_graphics(self) -> None:
        """Order all that wgpu submits from now on after compute's work so far."""
        if self.open_blocks:
            raise make_error(
                OwnershipError,
                "pygfx cannot draw while one of its buffers or textures is acquired",
                "leave the with block of acquire() first",
            )
        self._free_unused()
        if not self._is_drawing:
            self._end_compute()
            if joining := self._held_by(None):
                self.link.vulkan.begin(*joining)
            self._is_drawing = True
        for storage in list(self._changed):
            self.link.push(storage.ours, storage.theirs)
            if storage.on_arrival and (arrive := storage.on_arrival()):
                arrive()
            self._changed.discard(storage)

    def _free_unused(self) -> None:
        for ours in self.link.unused(self._buffers):
            self._buffers = [other for other in self._buffers if other is not ours]
            self._views.pop(id(ours), None)
            ours.close()
