"""Lines."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from vispy import scene

from ..adapter import ArrayInfo, on_host
from . import _derived, _inputs, _private
from ._attribute import Attribute, with_edits
from ._inputs import invalid
from ._programs import Inputs
from ._slots import GlooBuffer
from ._subclass import documented_as
from ._visual import Geometry


def _pairs(connect: Any, points: int) -> ArrayInfo:
    found = _inputs.look_at("connect", connect)
    if found.dtype == "bool" and len(found.shape) == 1:
        connect = _derived.joined_pairs(found.array, points)
    return _inputs.rows_of("connect", connect, (2,))


@documented_as(scene.visuals.Line)
class Line(_private.GeometryBounds, scene.visuals.Line):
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
        self._baked_from: list[Any] | None = None  # for "agg", the host's positions and colours
        self._shader_inputs = Inputs()
        slots = {name: GlooBuffer() for name in ("pos", "color")}
        slots["connect"] = GlooBuffer(indices=True)
        self._attributes = {name: Attribute(slot) for name, slot in slots.items()}
        self._geometry: Geometry = Geometry(self, slots, "pos", self._bind)
        self._geometry.derive = self._take_edits
        self.freeze()
        Line.set_data(self, pos, color, None, connect)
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
                self._note_change(given)
                self.update()
                return
        self._geometry.refuse_capture(pos, color, connect)
        given = {"pos": pos, "color": color, "connect": connect}
        given = {name: with_edits(name, value) for name, value in given.items()}
        pos, color, connect = given.values()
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
        self._highest_index = highest
        super().set_data(None, color, width, connect)
        self._note_change({name: given[name] for name in arrays})
        for name, array in arrays.items():
            self._set_attribute(name, given[name], array)

    def _set_attribute(self, name: str, value: Any, array: ArrayInfo | None) -> None:
        """Give vispy's own attribute what is no GPU array. It has any string or single colour."""
        if array is None and name != "pos":
            return
        if _inputs.is_foreign(value):
            value = np.empty((0, 2), "int32") if name == "connect" else None
        else:
            stored = np.asarray(value if array is None else array.array)
            value = self._attributes[name].take_numpy(
                np.asarray(value) if isinstance(value, np.ndarray) else stored,
                stored.astype("int32" if name == "connect" else "float32"),
            )
        _private.set_line_array(self, name, value)

    def _note_change(self, given: dict[str, Any]) -> None:
        self._baked_from = None
        for name, value in given.items():
            self._attributes[name].take(value)

    def _take_edits(self) -> None:
        """vispy reads an array at the draw, so it shows the edits that were made until then."""
        if self._geometry.may_be_edited:
            self._geometry.may_be_edited = False
            pos, color, connect = edits = [one.early_edit() for one in self._attributes.values()]
            if any(array is not None for array in edits):
                Line.set_data(self, pos, color, None, connect)

    @contextlib.contextmanager
    def acquire(self, name: str) -> Iterator[Any]:
        """For a ``with`` block: a float32 view of ``pos`` or ``color``, to compute on in place."""
        self._take_edits()
        with self._geometry.acquire_one_of(("pos", "color"), name) as view:
            self._note_change({name: None})
            try:
                yield view
            finally:
                self._note_change({name: None})  # a copy from inside the block is out of date

    def _attribute(self, name: str, in_vispy: Any) -> Any:
        canvas, attribute = self._geometry.canvas, self._attributes[name]
        value = attribute.get(in_vispy, None if canvas is None else canvas.graphics.device)
        self._geometry.may_be_edited |= attribute.is_watched
        return value

    @property
    def pos(self) -> Any:
        """The positions. After editing them, pass them to ``set_data``.

        For ``from_dlpack`` it is a float32 copy on the line's device, and the same copy until
        other positions are set. If the line was given a NumPy array, it is also a view of that.
        """
        return self._attribute("pos", super().pos)

    @property
    def color(self) -> Any:
        """A name, a colour map, one RGBA tuple, or an array as for ``pos``."""
        return self._attribute("color", super().color)

    @property
    def connect(self) -> Any:
        """``"strip"``, ``"segments"``, or an array as for ``pos``."""
        return self._attribute("connect", super().connect)

    def _bind(self, own: Callable[[], bool]) -> bool:
        self._take_edits()
        for attribute in self._attributes.values():
            attribute.note_draw()
        pos, color, connect = self._geometry.buffers.values()
        if pos.shape is None or self._highest_index == -1:
            return False
        # Checked only now, because set_data may be given one array at a time.
        if color.rows not in (0, pos.rows):
            raise invalid(f"the line has {pos.rows} points, but {color.rows} colours")
        if (self._highest_index or 0) >= pos.rows:
            raise invalid(f"the line has {pos.rows} points, but connects {self._highest_index}")
        if self.method != "gl":
            if connect.shape is not None:
                raise NotImplementedError('a line with the method "agg" can only be a strip')
            if self._baked_from is None:
                self._baked_from = [one.shape and on_host(one.read()) for one in (pos, color)]
            _private.bake_line_from(self, *self._baked_from)
            return own()
        indices = connect.shape and connect.bind(self)
        shader = _private.line_part(self, color.shape is not None, indices).view_program.vert
        self._shader_inputs.set_points(shader, pos.bind(self), pos.columns)
        if color.shape is None:
            self._shader_inputs.forget(shader, "color")
        else:
            self._shader_inputs.set_colors(shader, "color", color.bind(self), color.columns)
        return own()
