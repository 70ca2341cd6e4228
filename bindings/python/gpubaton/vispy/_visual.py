"""Connects a visual's arrays to vispy's draws, bounds and changes of canvas."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from vispy import gloo

from .. import min_max
from ..adapter import ArrayInfo, VisualArrays
from . import _private
from ._frames import join_frames
from ._inputs import invalid, is_frame
from ._private import Bounds
from ._slots import GlooBuffer, GlooSlot
from ._state import VispyCanvas, find_state, state_of


class VispyArrays(VisualArrays):
    """``bind`` runs before each draw. It gets vispy's own preparation, and says whether to draw."""

    canvas: VispyCanvas | None
    slots: Mapping[str, GlooSlot]

    def __init__(
        self,
        visual: Any,
        slots: Mapping[str, GlooSlot],
        bind: Callable[[Callable[[], bool]], bool],
        bounds: Callable[[int, Callable[[], Bounds]], Bounds],
    ) -> None:
        super().__init__(slots)
        self.visual, self._bind = visual, bind
        self.derive: Callable[[], None] = lambda: None  # what `bind` would compute from the data
        self.may_be_edited = False  # whether `derive` has to look at arrays that were handed out
        _private.intercept(visual, self._prepare, self.after_draw, bounds)
        if hasattr(visual.events, "canvas_change"):
            visual.events.canvas_change.connect(self._on_canvas_change)
            join_frames(self, visual.canvas)

    @property
    def is_waiting(self) -> bool:
        return self.may_be_edited or super().is_waiting

    def before_move(self) -> None:
        self.derive()

    def check_device(self, name: str, given: ArrayInfo) -> None:
        if not is_frame(given):
            super().check_device(name, given)

    def expected_canvas(self) -> VispyCanvas | None:
        return find_state(getattr(self.visual, "canvas", None))

    def leave(self) -> None:
        """Also takes vispy's own programs and buffers out of the context."""
        if (state := self.canvas) is not None:
            with state.current():
                super().leave()
                for slot in self.slots.values():
                    slot.unbind()
                _private.uproot(self.visual, state.canvas, state.graphics)

    def _state_shared_with(self, canvas: Any) -> VispyCanvas | None:
        """The present state, if its objects can be drawn on ``canvas`` too."""
        state = self.canvas
        return state if state and state.canvas.context.shared is canvas.context.shared else None

    def _on_canvas_change(self, event: Any) -> None:
        """Leave now, because switching contexts in the middle of a draw upsets some toolkits."""
        if event.new is not None and self._state_shared_with(event.new) is None:
            self.leave()
        join_frames(self, event.new)

    def _prepare(self, own: Callable[[], bool]) -> bool:
        canvas = gloo.get_current_canvas()
        state = self._state_shared_with(canvas) or state_of(canvas)
        self.move_to(state)
        for slot in self.slots.values():
            if slot.frame is not None:
                state.check_context(slot.storage)
        draws = self._bind(own)
        self.before_draw()
        return draws


class Geometry(VispyArrays):
    """For a visual that is drawn from buffers. The one named ``points`` gives its bounds."""

    def __init__(
        self,
        visual: Any,
        slots: Mapping[str, GlooBuffer],
        points: str,
        bind: Callable[[Callable[[], bool]], bool],
        **textures: GlooSlot,
    ) -> None:
        super().__init__(visual, {**slots, **textures}, bind, lambda axis, own: own())
        self.buffers, self._points = slots, points

    def bounds(self, name: str) -> tuple[tuple[float, ...], tuple[float, ...]] | None:
        if (slot := self.buffers[name]).frame is None:
            return super().bounds(name)
        return min_max(slot.read().reshape(-1, slot.columns), columns=True, finite=True)

    def bounds_along(self, axis: int) -> Bounds:
        if (box := self.bounds(self._points)) is None:
            return None
        low, high = box
        if axis >= len(low):
            return 0, 0
        # In float32, as vispy's own are, so that a camera comes to the very same place.
        return None if math.isnan(low[axis]) else (np.float32(low[axis]), np.float32(high[axis]))

    def on_change(self, name: str) -> None:
        if name == self._points:
            _private.forget_bounds(self.visual)

    @contextlib.contextmanager
    def acquire_one_of(self, allowed: tuple[str, ...], name: str) -> Iterator[Any]:
        """``acquire``, and then ask for a redraw."""
        if name not in allowed:
            raise invalid(f"cannot acquire {name!r}", f"use one of {allowed}")
        with contextlib.ExitStack() as afterwards, self.acquire(name) as view:
            afterwards.callback(self.visual.update)
            yield view
