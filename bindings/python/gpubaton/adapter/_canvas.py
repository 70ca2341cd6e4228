"""One canvas's side of the hand-off: compute holds its objects from a change to the next draw."""

import contextlib
import threading
import weakref
from collections.abc import Iterator
from typing import Protocol

from .. import _native as c
from .._base.errors import error
from .._compute.streams import LEGACY, StreamOrder
from .._graphics.gl import GL
from .._graphics.vulkan import Vulkan
from .._turns.compute import begin_turn, end_turn
from .._turns.shared import Shared, handles_of


class _Visual(Protocol):
    def leave(self) -> None: ...


class CanvasState:
    """Gathers the changes to all visuals of one canvas into one hand-off, at the next draw.

    Make it on the thread that draws. It takes ``graphics`` over, and closes it when it is closed.

    Attributes:
        graphics: The ``GL`` or ``Vulkan`` that the canvas draws with.
    """

    def __init__(self, graphics: GL | Vulkan) -> None:
        self.graphics = graphics
        self._index = graphics.device.index
        self._thread = threading.get_ident()
        self._visuals: weakref.WeakSet[_Visual] = weakref.WeakSet()
        self._open_views = 0
        self._storage: weakref.WeakSet[Shared] = weakref.WeakSet()  # all that the slots allocated
        self._held: weakref.WeakSet[Shared] = weakref.WeakSet()  # the storage that compute holds
        self._changed: weakref.WeakSet[Shared] = weakref.WeakSet()  # written in the last turn
        self._loans: weakref.WeakSet[Shared] = weakref.WeakSet()  # borrowed, and held by compute
        self._is_unsure = False  # from the start of a hand-off until those sets reflect it

    def close(self) -> None:
        """Have every visual ``leave``, which keeps its data, and close ``graphics``."""
        self._open_views = 0
        with contextlib.ExitStack() as each_in_any_case:
            each_in_any_case.callback(self.graphics.close)
            for visual in self._visuals:
                each_in_any_case.callback(visual.leave)

    @property
    def on_thread(self) -> bool:
        """Whether this is the thread that draws."""
        return self._thread == threading.get_ident()

    def switch_context(self) -> contextlib.AbstractContextManager[object]:
        """Override it to make the canvas's GL context current for a ``with`` block.

        It is called only on the thread that draws, and only if that context is not current.
        """
        return contextlib.nullcontext()

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        """For a ``with`` block: have the GL context current, or raise ``ContextError``."""
        if not isinstance(self.graphics, GL) or self.graphics.is_current:
            yield
            return
        if not self.on_thread:
            raise error(
                c.GPB_ERROR_CONTEXT,
                "the visual's data is in a GL context of another thread",
                "make this call on the thread that draws; set_data works on any",
            )
        with self.switch_context():
            yield

    def refuse_open_views(self, action: str) -> None:
        """Raise ``OwnershipError`` inside the block of a view. ``action`` is such as "draw"."""
        if self._open_views:
            raise error(
                c.GPB_ERROR_HELD,
                f"cannot {action} inside an acquire block on the same canvas",
                "leave the block first",
            )

    def _acquire(self, batch: list[Shared]) -> None:
        """On the legacy stream alone, because the caller's may be gone before the draw."""
        if isinstance(self.graphics, Vulkan) and (
            drawn := [one for one in batch if one.owner == "graphics"]
        ):
            self.graphics.end(*drawn)
        begin_turn(batch, handles_of(batch), self._index, LEGACY, with_current=False)

    def _begin_graphics_turn(self, released: list[Shared]) -> None:
        """GL may draw what compute has released. Vulkan's queue has to be made to wait for it."""
        if isinstance(self.graphics, Vulkan) and released:
            self.graphics.begin(*released)

    def _catch_up(self) -> None:
        """After a hand-off that was interrupted or refused, ask the objects who holds them."""
        if self._is_unsure:
            owners = {one: one.owner for one in [*self._storage, *self._loans] if not one.closed}
            held = {one for one, owner in owners.items() if owner == "compute"}
            self._held = weakref.WeakSet(one for one in self._storage if one in held)
            self._loans.intersection_update(held)
            self._begin_graphics_turn([one for one, owner in owners.items() if owner is None])
            self._is_unsure = False

    def _hold(self, wanted: Shared) -> None:
        """Have compute hold ``wanted``, and in the same hand-off whatever may change next."""
        if wanted not in self._storage:
            self._take_back(wanted)
            return
        self._catch_up()
        if wanted not in self._held:
            # Where a turn copies, only what changed in the last frame is worth taking along.
            likely = self._storage if self.graphics.route in ("shared", "host") else self._changed
            batch = [one for one in {wanted, *likely} if one not in self._held and not one.closed]
            self._is_unsure = True
            if batch:
                self._acquire(batch)
            if not self._held:
                self._changed.clear()
            self._held.update(batch)
            self._is_unsure = False
        self._changed.add(wanted)

    def _take_back(self, loan: Shared) -> None:
        """Have the frameworks' streams wait until a borrowed array has been drawn."""
        self._catch_up()
        if loan not in self._loans:
            self._is_unsure = True
            self._loans.add(loan)
            self._acquire([loan])
            self._is_unsure = False
        with StreamOrder(self._index, None) as stream:
            c.gpb_stream_wait_stream(self.graphics.device._handle, stream, LEGACY)

    def _hand_over(self, loans: list[Shared]) -> None:
        """Release all that compute holds, before the draw of a visual with those borrowed arrays.

        A borrowed array may change at any time, so compute has it between all of its draws.
        """
        self._catch_up()
        held = list(self._held)
        if any(loan in self._loans for loan in loans):
            with StreamOrder(self._index, None) as stream:
                c.gpb_stream_wait_stream(self.graphics.device._handle, LEGACY, stream)
            held += self._loans
        if held:
            self.refuse_open_views("draw")
            batch = [one for one in held if not one.closed]
            self._is_unsure = True
            end_turn(batch, handles_of(batch), self._index, with_current=False)
            self._begin_graphics_turn(batch)
            self._held.clear()
            self._loans.difference_update(held)
            self._is_unsure = False
