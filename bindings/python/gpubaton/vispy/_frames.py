"""The start and the end of each frame of a scene, where all of its visuals are seen at once."""

import contextlib
import weakref
from collections.abc import Iterator
from typing import Any

from ..adapter import VisualArrays
from . import _private
from ._state import find_state, state_of


def _is_shown(node: Any, canvas: Any) -> bool:
    while node is not None and node.visible:
        if node is canvas.scene:
            return True
        node = node.parent
    return False


class _Frames:
    """It lives as long as its canvas, and needs no GL context until there is something to draw."""

    def __init__(self, canvas: Any) -> None:
        self._canvas = canvas
        self.visuals: weakref.WeakSet[Any] = weakref.WeakSet()  # each one's `VispyArrays`
        _private.draw_scenes_within(canvas, self._frame)

    @contextlib.contextmanager
    def _frame(self) -> Iterator[None]:
        canvas = self._canvas
        state = find_state(canvas)
        arriving = [
            arrays
            for arrays in self.visuals
            if arrays.is_waiting and arrays.canvas in (None, state)
            if _is_shown(arrays.visual, canvas)
        ]
        if arriving:
            canvas.set_current()
            state = state_of(canvas)
            VisualArrays.move_all(arriving, state)
        with contextlib.nullcontext() if state is None else state.frame():
            yield


_frames: weakref.WeakValueDictionary[int, _Frames] = weakref.WeakValueDictionary()


def join_frames(arrays: VisualArrays, canvas: Any) -> None:
    """Have a visual's arrays go over with the others of a scene. ``canvas`` may be None."""
    if canvas is not None:
        frames = _frames.get(id(canvas)) or _frames.setdefault(id(canvas), _Frames(canvas))
        frames.visuals.add(arrays)
