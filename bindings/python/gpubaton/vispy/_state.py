"""The ``CanvasState`` of each vispy canvas."""

import contextlib
import weakref
from collections.abc import Iterator
from typing import Any

from vispy import gloo

from .. import GL
from ..adapter import CanvasState
from . import _private


class VispyCanvas(CanvasState):
    """It lives until vispy closes the canvas."""

    graphics: GL

    def __init__(self, canvas: Any, gl: GL) -> None:
        super().__init__(gl)
        self.canvas = canvas
        self.framebuffers: dict[Any, Any] = {}  # what `render` draws into, the latest last
        _states[id(canvas)] = self
        # The lambda is what keeps this alive: vispy holds methods weakly.
        canvas.events.close.connect(lambda event: self.close())

    def close(self) -> None:
        _states.pop(id(self.canvas), None)
        super().close()

    @contextlib.contextmanager
    def switch_context(self) -> Iterator[None]:
        """Afterwards the context is again that of the canvas which vispy takes to be current."""
        _private.make_current(self.canvas)
        try:
            yield
        finally:
            before = gloo.get_current_canvas()
            if before not in (None, self.canvas) and hasattr(before, "set_current"):
                _private.make_current(before)


_states: weakref.WeakValueDictionary[int, VispyCanvas] = weakref.WeakValueDictionary()


def find_state(canvas: Any) -> VispyCanvas | None:
    return _states.get(id(canvas))


def state_of(canvas: Any) -> VispyCanvas:
    """Makes the state if the canvas has none. Its context must be current."""
    return find_state(canvas) or VispyCanvas(canvas, GL())
