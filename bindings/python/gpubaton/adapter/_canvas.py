"""One canvas's side of the hand-off: compute holds its objects from a change to the next draw."""

import contextlib
import threading
import weakref
from collections.abc import Iterator
from typing import Any, Protocol

from vispy import gloo

from .. import _native as c
from .._base.errors import error
from .._compute.streams import LEGACY, StreamOrder
from .._graphics.gl import GL
from .._turns.compute import begin_turn, end_turn
from .._turns.shared import Shared, handles_of
from ..vispy import _private


class Resident(Protocol):
    def leave(self) -> None:
        """Take everything out of the canvas's context."""


class Stage:
    """The turn runs on the legacy stream, because the caller's may be gone before the draw."""

    def __init__(self, canvas: Any, gl: GL) -> None:
        self.canvas, self.gl = canvas, gl
        self.thread = threading.get_ident()
        self.residents: weakref.WeakSet[Resident] = weakref.WeakSet()
        self.objects: weakref.WeakSet[Shared] = weakref.WeakSet()
        self.open_views = 0
        self.framebuffer: Any = None
        self._held: weakref.WeakSet[Shared] = weakref.WeakSet()
        self._loans: weakref.WeakSet[Shared] = weakref.WeakSet()  # held too
        self._changed: weakref.WeakSet[Shared] = weakref.WeakSet()
        self._is_unsure = False  # from a hand-off until those sets say what it did
        _stages[id(canvas)] = self
        # The lambda is what keeps this alive: vispy holds methods weakly.
        canvas.events.close.connect(lambda event: self._close())

    def _close(self) -> None:
        _stages.pop(id(self.canvas), None)
        self.open_views = 0
        with contextlib.ExitStack() as each_in_any_case:
            each_in_any_case.callback(self.gl.close)
            for resident in self.residents:
                each_in_any_case.callback(resident.leave)

    @property
    def on_thread(self) -> bool:
        return self.thread == threading.get_ident()

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        """Has the context current, and afterwards that of the canvas which vispy takes to be."""
        if self.gl.is_current:
            yield
            return
        if not self.on_thread:
            raise error(
                c.GPB_ERROR_CONTEXT,
                "the visual's data is in a GL context of another thread",
                "make this call on the thread that draws; set_data works on any",
            )
        _private.make_current(self.canvas)
        try:
            yield
        finally:
            before = gloo.get_current_canvas()
            if before not in (None, self.canvas) and hasattr(before, "set_current"):
                _private.make_current(before)

    def _catch_up(self) -> None:
        """After a hand-off that was interrupted or refused, ask the objects who holds them."""
        if self._is_unsure:
            known = [*self.objects, *self._loans]
            held = {one for one in known if not one.closed and one.owner == "compute"}
            self._held = weakref.WeakSet(one for one in self.objects if one in held)
            self._loans.intersection_update(held)
            self._is_unsure = False

    def hold(self, wanted: Shared) -> None:
        """Have compute hold ``wanted``, and in the same hand-off whatever may change next."""
        if wanted not in self.objects:
            self.take_back(wanted)
            return
        self._catch_up()
        if wanted not in self._held:
            # Where a turn copies, only what changed in the last frame is worth taking along.
            likely = self.objects if self.gl.route in ("shared", "host") else self._changed
            batch = [one for one in {wanted, *likely} if one not in self._held and not one.closed]
            handles = handles_of(batch)
            self._is_unsure = True
            begin_turn(batch, handles, self.gl.device.index, LEGACY, with_current=False)
            if not self._held:
                self._changed.clear()
            self._held.update(batch)
            self._is_unsure = False
        self._changed.add(wanted)

    def take_back(self, loan: Shared) -> None:
        """Have the frameworks' streams wait until a borrowed array has been drawn."""
        self._catch_up()
        if loan not in self._loans:
            self._is_unsure = True
            self._loans.add(loan)
            begin_turn((loan,), loan._handles, loan._index, LEGACY, with_current=False)
            self._is_unsure = False
        with StreamOrder(self.gl.device.index, None) as stream:
            c.gpb_stream_wait_stream(self.gl.device._handle, stream, LEGACY)

    def refuse_open_views(self, what: str) -> None:
        if self.open_views:
            raise error(
                c.GPB_ERROR_HELD,
                f"cannot {what} inside an acquire block on the same canvas",
                "leave the block first",
            )

    def hand_over(self, loans: list[Shared]) -> None:
        """Before the draw of a visual with those borrowed arrays.

        A borrowed array may change at any time, so compute has it between all of its draws.
        """
        self._catch_up()
        held = list(self._held)
        if any(loan in self._loans for loan in loans):
            with StreamOrder(self.gl.device.index, None) as stream:
                c.gpb_stream_wait_stream(self.gl.device._handle, LEGACY, stream)
            held += self._loans
        if held:
            self.refuse_open_views("draw")
            batch = [one for one in held if not one.closed]
            self._is_unsure = True
            end_turn(batch, handles_of(batch), self.gl.device.index, with_current=False)
            self._held.clear()
            self._loans.difference_update(held)
            self._is_unsure = False


_stages: weakref.WeakValueDictionary[int, Stage] = weakref.WeakValueDictionary()


def find_stage(canvas: Any) -> Stage | None:
    return _stages.get(id(canvas))


def stage_of(canvas: Any) -> Stage:
    """Its context must be current."""
    return find_stage(canvas) or Stage(canvas, GL())
