"""Lines."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from vispy import scene

from ..adapter import ArrayInfo
from . import _derived, _inputs, _private
from ._inputs import invalid
from ._programs import Inputs
from ._slots import GlooBuffer, to_numpy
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
        # For each array that vispy's own attribute does not hold: the copy that was handed out.
        self._copies: dict[str, Any] = {}
        self._undrawn: set[str] = set()
        self._handed_out: set[str] = set()  # of those
        self._shader_inputs = Inputs()
        slots = {name: GlooBuffer() for name in ("pos", "color")}
        slots["connect"] = GlooBuffer(indices=True)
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
        given = {"pos": pos, "color": color, "connect": connect}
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
        self._highest_index = highest
        super().set_data(None, color, width, connect)
        self._note_change(arrays)
        for name, array in arrays.items():
            if not _inputs.is_foreign(value := given[name]):
                if array is not None and isinstance(value, list | tuple):
                    value = array.array
                elif name == "color" and array is None and getattr(value, "dtype", None) == "uint8":
                    value = color  # vispy reads a single colour itself
                _private.set_line_array(self, name, value)
                del self._copies[name]
            elif array is None or array.is_empty:
                del self._copies[name]
                if name != "color":
                    none = None if name == "pos" else np.empty((0, 2), "int32")
                    _private.set_line_array(self, name, none)

    def _note_change(self, names: Iterable[str]) -> None:
        self._baked_from = None
        for name in names:
            self._copies[name] = None
            self._undrawn.add(name)
            self._handed_out.discard(name)

    def _take_edits(self) -> None:
        """vispy reads an array at the draw, so it shows the edits that were made until then."""
        self._geometry.may_be_edited = False
        if names := self._handed_out:
            arrays, copies = {name: getattr(self, name) for name in names}, dict(self._copies)
            self._handed_out = set()
            Line.set_data(self, **arrays)
            self._copies.update({name: copies[name] for name in arrays.keys() & copies.keys()})
            self._geometry.may_be_edited = False

    @contextlib.contextmanager
    def acquire(self, name: str) -> Iterator[Any]:
        """For a ``with`` block: a float32 view of ``pos`` or ``color``, to compute on in place."""
        self._take_edits()
        with self._geometry.acquire_one_of(("pos", "color"), name) as view:
            self._note_change([name])
            try:
                yield view
            finally:
                self._note_change([name])  # a copy from inside the block is out of date

    def _attribute(self, name: str, on_host: Any) -> Any:
        slot = self._geometry.buffers[name]
        if slot.shape is None:
            return on_host
        if slot.borrowed is not None:
            return slot.borrowed
        if name in self._copies and self._copies[name] is None:
            self._copies[name] = slot.read()
        if name in self._undrawn:
            self._handed_out.add(name)
            self._geometry.may_be_edited = True
        return self._copies.get(name, on_host)

    @property
    def pos(self) -> Any:
        """The positions. After editing them, pass them to ``set_data``.

        A NumPy array, or one that is drawn where it lies, is the very array that was given. Any
        other is a copy for ``from_dlpack``, and the same copy until the positions are next set.
        """
        return self._attribute("pos", super().pos)

    @property
    def color(self) -> Any:
        """The colour, or an array of colours as for ``pos``."""
        return self._attribute("color", super().color)

    @property
    def connect(self) -> Any:
        """``"strip"``, ``"segments"``, or an array as for ``pos``."""
        return self._attribute("connect", super().connect)

    def _bind(self, own: Callable[[], bool]) -> bool:
        if self._handed_out:
            self._take_edits()
        self._undrawn.clear()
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
                self._baked_from = [one.shape and to_numpy(one) for one in (pos, color)]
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
