"""One canvas's side of the hand-off: compute holds its objects from a change to the next draw."""

import contextlib
import ctypes
import threading
import weakref
from collections.abc import Iterable, Iterator
from typing import Protocol

from .. import _native as c
from .._base.errors import ContextError, InvalidArgumentError, error
from .._compute.streams import LEGACY, StreamOrder
from .._graphics.gl import GL
from .._graphics.vulkan import Vulkan
from .._turns.buffer import Buffer
from .._turns.compute import begin_turn, end_turn
from .._turns.image import Image
from .._turns.shared import Shared, handles_of
from ._packs import Packs


class _Visual(Protocol):
    def leave(self) -> None: ...


def _open(objects: Iterable[Shared]) -> list[Shared]:
    return [one for one in objects if one._handle.value]


class CanvasState:
    """Gathers the changes to all visuals of one canvas into one hand-off, at the next draw.

    Make it on the thread that draws. It takes ``graphics`` over, and closes it when it is closed.

    Attributes:
        graphics: The ``GL`` or ``Vulkan`` that the canvas draws with.
    """

    def __init__(self, graphics: GL | Vulkan) -> None:
        self.graphics = graphics
        self._index = graphics.device.index
        self._is_shared = graphics.route == "shared"
        self._thread = threading.get_ident()
        self._visuals: weakref.WeakSet[_Visual] = weakref.WeakSet()
        self._open_views = 0
        self._packs = Packs(graphics)
        self._storage: weakref.WeakSet[Shared] = weakref.WeakSet()  # all that the slots allocated
        self._held: weakref.WeakSet[Shared] = weakref.WeakSet()  # what compute holds
        self._changed: weakref.WeakSet[Shared] = weakref.WeakSet()  # written in the last turn
        self._loans: weakref.WeakSet[Shared] = weakref.WeakSet()  # all that the slots borrowed
        self._lent: weakref.WeakSet[Shared] = weakref.WeakSet()  # the loans that graphics holds
        self._checked: weakref.WeakSet[Shared] = weakref.WeakSet()  # by `check_context`
        self._is_unsure = False  # from the start of a hand-off until those sets reflect it
        self._is_in_frame = False
        self._has_drawn_loans = False  # in this frame
        self._is_parked = False  # whether graphics has given up the storage, with the loans

    def close(self) -> None:
        """Have every visual ``leave``, which keeps its data, and close ``graphics``."""
        self._open_views = 0
        with contextlib.ExitStack() as each_in_any_case:
            each_in_any_case.callback(self.graphics.close)
            each_in_any_case.callback(self._free_packs)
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

    def check_context(self, shared: Buffer | Image) -> None:
        """Raise ``ContextError`` if a caller's GL object is of another share group than this."""
        if shared in self._checked:
            return
        # A download checks the context before the size, so one of no bytes moves nothing.
        nowhere = ctypes.c_char()
        try:
            with self.current(), contextlib.suppress(InvalidArgumentError):
                if isinstance(shared, Buffer):
                    c.gpb_buffer_download(shared._handle, ctypes.addressof(nowhere), 0)
                else:
                    c.gpb_image_download(shared._handle, 0, ctypes.addressof(nowhere), 0)
        except ContextError:
            raise error(
                c.GPB_ERROR_CONTEXT,
                f"{shared!r} belongs to another GL context than the canvas",
                "make it with the canvas's own GL",
            ) from None
        self._checked.add(shared)

    @contextlib.contextmanager
    def frame(self) -> Iterator[None]:
        """For a ``with`` block around the draws of one frame, in which no array is changed.

        The borrowed arrays of all visuals then go over together, and come back when it ends.
        """
        if self._is_in_frame:
            yield
            return
        self._take_back(self._lent)  # nothing, unless the last frame was interrupted
        self._is_in_frame, self._has_drawn_loans = True, False
        try:
            yield
        finally:
            self._is_in_frame = False
            self._take_back(self._lent, park=self._has_drawn_loans)

    def _free_packs(self) -> None:
        if self._packs:
            with self.current():
                self._packs.free_unused()

    def _acquire(self, batch: list[Shared]) -> None:
        """On the legacy stream alone, because the caller's may be gone before the draw."""
        self._take_back(self._lent.intersection(batch) if self._lent else ())
        # Parking marks a turn for GL too, which an interrupt can leave open.
        is_marked = isinstance(self.graphics, Vulkan) or self._is_parked
        if is_marked and (drawn := [one for one in batch if one.owner == "graphics"]):
            self.graphics.end(*drawn)
        begin_turn(batch, handles_of(batch), self._index, LEGACY, with_current=False)

    def _begin_graphics_turn(self, released: list[Shared], loans: list[Shared]) -> None:
        """GL may draw storage that compute has released. All else needs a turn that is marked."""
        if isinstance(self.graphics, Vulkan):
            loans = [*loans, *(one for one in released if one in self._storage)]
        if loans:
            self.graphics.begin(*loans)

    def _catch_up(self) -> None:
        """After a hand-off that was interrupted or refused, ask the objects who holds them."""
        if self._is_unsure:
            owners = {one: one.owner for one in _open([*self._storage, *self._loans])}
            self._held = weakref.WeakSet(one for one in owners if owners[one] == "compute")
            self._lent.intersection_update(one for one in owners if owners[one] == "graphics")
            self._begin_graphics_turn([one for one in owners if owners[one] is None], [])
            self._is_unsure = False

    def _hold(self, *wanted: Shared, alone: bool = False) -> None:
        """Have compute hold ``wanted``, and in the same hand-off whatever may change next.

        ``alone`` says that the draw is next, so that nothing else will change.
        """
        self._catch_up()
        if missing := [one for one in wanted if one not in self._held]:
            # Where a turn copies, only what changed in the last frame is worth taking along.
            likely = self._storage if self.graphics.route in ("shared", "host") else self._changed
            batch = {*missing} if alone and not self._is_parked else {*missing, *likely}
            if missing[0] in self._loans:
                batch.update(self._loans - self._lent)
            to_acquire = _open(batch.difference(self._held))
            self._is_unsure = True
            if to_acquire:
                self._acquire(to_acquire)
            if not self._held:
                self._changed.clear()
            self._held.update(to_acquire)
            self._is_unsure = False
        self._changed.update(wanted)

    def _take_back(self, loans: Iterable[Shared], *, park: bool = False) -> None:
        """Have the frameworks' streams wait until those borrowed arrays have been drawn.

        With ``park`` graphics' signal covers the storage too, so the next change needs no other.
        """
        if not (lent := [loan for loan in loans if loan in self._lent]):
            return
        with self.current():
            owners = {one: one.owner for one in _open([*lent, *(self._storage if park else ())])}
            self._is_parked |= park
            if unmarked := [one for one in owners if owners[one] is None]:
                self.graphics.begin(*unmarked)
            if drawn := [one for one in owners if owners[one] != "compute"]:
                self.graphics.end(*drawn)
                if drawn[0] in self._loans:  # one stands for all, since they share that signal
                    c.gpb_end_borrow(drawn[0]._handle, (LEGACY,))
        with StreamOrder(self._index, None) as stream:
            c.gpb_stream_wait_stream(self.graphics.device._handle, stream, LEGACY)
        self._lent.difference_update(lent)

    def _hand_over(self, loans: list[Shared]) -> None:
        """Release all that compute holds, before the draw of a visual with those borrowed arrays.

        A borrowed array may change at any time, so it is lent anew for each frame.
        """
        self._catch_up()
        if self._is_parked:
            self._hold(*self._storage)
            self._is_parked = False
        if loans:
            self._has_drawn_loans = True
            if not self._is_in_frame:
                self._take_back(loans)
        if not self._held and self._lent.issuperset(loans):
            return
        self.refuse_open_views("draw")
        held = _open(self._held)
        offered = self._loans if self._is_in_frame else loans
        loans = [loan for loan in _open(offered) if loan not in self._lent]
        self._is_unsure = True
        if loans:
            with StreamOrder(self._index, None) as stream:
                c.gpb_stream_wait_stream(self.graphics.device._handle, LEGACY, stream)
            self._lent.update(loans)
            c.gpb_lend(handles_of([*{*held, *loans}]), LEGACY)
        else:
            end_turn(held, handles_of(held), self._index, with_current=False)
        self._begin_graphics_turn(held, loans)
        self._held.clear()
        self._is_unsure = False
        self._free_packs()
