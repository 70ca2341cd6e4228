"""Lines."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from vispy import scene

from ..adapter import ArrayInfo
from . import _derived, _inputs, _private
from ._inputs import invalid
from ._programs import Inputs
from ._slots import GlooBuffer, to_numpy
from ._visual import Geometry


def _pairs(connect: Any, points: int) -> ArrayInfo:
    found = _inputs.look_at("connect", connect)
    if found.dtype == "bool" and len(found.shape) == 1:
        connect = _derived.joined_pairs(found.array, points)
    return _inputs.rows_of("connect", connect, (2,))


class Line(scene.visuals.Line):
    """``vispy.scene.Line``, whose positions, colours and connections may be GPU arrays.

    With ``method="agg"`` vispy builds the geometry on the CPU, so each change goes through the
    host.
    """

    def __init__(
        self,
        pos: Any = None,
        color: Any = (0.5, 0.5, 0.5, 1),
        width: float = 1,
        connect: Any = "strip",
        *arguments: Any,
        parent: Any = None,
        **options: Any,
    ) -> None:
        super().__init__(None, (0.5, 0.5, 0.5, 1), width, "strip", *arguments, **options)
        self.unfreeze()
        self._highest_index: int | None = None  # None while connect is a string
        self._host_is_stale = True
        self._shader_inputs = Inputs()
        slots = {name: GlooBuffer() for name in ("pos", "color")}
        slots["connect"] = GlooBuffer(indices=True)
        self._geometry = Geometry(self, slots, "pos", self._bind)
        self.freeze()
        self.set_data(pos, color, None, connect)
        self.parent = parent

    def set_data(
        self, pos: Any = None, color: Any = None, width: float | None = None, connect: Any = None
    ) -> None:
        """Copy each array once. As in vispy, what is left out stays as it is.

        An array of connections is checked, which blocks.
        """
        if width is None and connect is None:
            given = {"pos": pos} if color is None else {"pos": pos, "color": color}
            if self._geometry.refill(given):
                self._host_is_stale = True
                self.update()
                return
        self._geometry.refuse_capture(pos, color, connect)
        arrays: dict[str, ArrayInfo | None] = {}
        highest = self._highest_index
        if pos is not None:
            arrays["pos"] = _inputs.positions("pos", pos, any_axes=True)
        if isinstance(color, str) or callable(color):  # these may be colour maps
            arrays["color"] = None
        elif color is not None:
            color = _inputs.colors("color", color, None)
            arrays["color"], color = (
                (color, None) if isinstance(color, ArrayInfo) else (None, color)
            )
        if isinstance(connect, str):
            if connect not in ("strip", "segments"):
                raise invalid(f"connect is {connect!r}", 'use "strip", "segments" or an array')
            arrays["connect"] = highest = None
        elif connect is not None:
            points = arrays.get("pos", self._geometry.buffers["pos"])
            count = math.prod(points.shape[:-1]) if points and points.shape else 0
            pairs = arrays["connect"] = _pairs(connect, count)
            highest, connect = _inputs.highest_index("connect", pairs), None
        self._geometry.set(arrays)
        self._highest_index, self._host_is_stale = highest, True
        super().set_data(None, color, width, connect)

    def acquire(self, name: str) -> AbstractContextManager[Any]:
        """For a ``with`` block: a float32 view of ``pos`` or ``color``, to compute on in place."""
        self._host_is_stale = True
        return self._geometry.acquire_one_of(("pos", "color"), name)

    def _copy_of(self, name: str, otherwise: Any) -> Any:
        slot = self._geometry.buffers[name]
        return otherwise if slot.shape is None else slot.read()

    @property
    def pos(self) -> Any:
        """A copy of the positions, for ``from_dlpack``."""
        return self._copy_of("pos", None)

    @property
    def color(self) -> Any:
        """The colour, or a copy of the array of colours."""
        return self._copy_of("color", super().color)

    @property
    def connect(self) -> Any:
        """``"strip"``, ``"segments"``, or a copy of the pairs of indices."""
        none = super().connect if self._highest_index is None else np.empty((0, 2), "int32")
        return self._copy_of("connect", none)

    def _bind(self, own: Callable[[], bool]) -> bool:
        pos, color, connect = self._geometry.buffers.values()
        if pos.shape is None or self._highest_index == -1:
            return False
        # Checked only now, because set_data may be given one array at a time.
        if color.rows not in (0, pos.rows):
            raise invalid(f"the line has {pos.rows} points, but {color.rows} colours")
        if (self._highest_index or 0) >= pos.rows:
            raise invalid(f"the line has {pos.rows} points, but connects {self._highest_index}")
        if self.method != "gl":
            if self._host_is_stale:
                on_host = [one.shape and to_numpy(one) for one in (pos, color, connect)]
                super().set_data(on_host[0], on_host[1], None, on_host[2])
                self._host_is_stale = False
            return own()
        indices = connect.shape and connect.bind(self)
        shader = _private.line_part(self, color.shape is not None, indices).view_program.vert
        self._shader_inputs.set_points(shader, pos.bind(self), pos.columns)
        if color.shape is None:
            self._shader_inputs.forget(shader, "color")
        else:
            self._shader_inputs.set_colors(shader, "color", color.bind(self), color.columns)
        return own()
