"""Markers."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from vispy import scene

from ..adapter import ArrayInfo, on_host
from . import _inputs, _private
from ._color_map import ColorLookup, color_map_of, limits_of
from ._inputs import invalid
from ._programs import Inputs
from ._slots import GlooBuffer
from ._subclass import documented_as
from ._visual import Geometry

_DEFAULTS = {
    "pos": None,
    "size": 10.0,
    "edge_width": None,
    "edge_width_rel": None,
    "edge_color": "black",
    "face_color": "white",
    "symbol": "o",
    "face_values": None,
    "cmap": "viridis",
    "clim": "auto",
}
_ARRAYS = ("pos", "size", "edge_width", "edge_color", "face_color", "face_values", "symbol")
_SYMBOL_TYPE = f"U{max(map(len, _private.SYMBOL_CODES))}"  # so that an edit is not cut short


def _symbols(symbol: Any, count: int) -> ArrayInfo | float:
    names = ["o"] if symbol is None else [symbol] if isinstance(symbol, str) else symbol
    try:
        codes = [_private.SYMBOL_CODES[name] for name in names]
    except (KeyError, TypeError):
        raise invalid("a symbol is unknown", f"use {', '.join(_private.SYMBOL_CODES)}") from None
    return _inputs.numbers("symbol", codes[0] if len(codes) == 1 else codes, count)


def _face_values(values: Any, count: int) -> ArrayInfo | None:
    found = None if values is None else _inputs.look_at("face_values", values)
    if found is not None and found.shape not in ((count,), (count, 1)):
        raise invalid(f"face_values has the shape {found.shape}, not ({count},) or ({count}, 1)")
    return found


def _is_per_point(name: str, value: Any) -> bool:
    if name in ("cmap", "clim"):
        return False
    shape = _inputs.look_at(name, value).shape if _inputs.is_foreign(value) else np.shape(value)
    return len(shape) > (1 if name.endswith("color") else 0)


def _edge_width(absolute: Any, relative: Any, count: int) -> ArrayInfo | float:
    if absolute is not None and relative is not None:
        raise invalid("give edge_width or edge_width_rel, not both")
    given = relative if absolute is None else absolute
    width = _inputs.numbers("edge_width", 1.0 if given is None else given, count)
    on_host = isinstance(width, ArrayInfo) and isinstance(width.array, np.ndarray)
    if width < 0 if isinstance(width, float) else on_host and np.any(width.array < 0):
        raise invalid("an edge width cannot be negative")
    return width


@documented_as(scene.visuals.Markers)
class Markers(_private.MarkersNode):
    """``vispy.scene.Markers``, whose positions, colours, sizes and edge widths may be GPU arrays.

    A value that all points share takes no memory.
    """

    def __init__(self, *arguments: Any, parent: Any = None, **options: Any) -> None:
        data = {name: options.pop(name) for name in _DEFAULTS if name in options}
        super().__init__(*arguments, **options)
        divisor = 1 if _private.is_instanced(self) else None
        self.unfreeze()
        self._shared_values: dict[str, Any] = {}
        self._symbol_names: Any = None  # what `symbol` has handed out
        self._shader_inputs = Inputs()
        self._lookup = ColorLookup()
        self._was_mapped = False
        slots = {name: GlooBuffer(divisor=divisor) for name in _ARRAYS}
        self._geometry: Geometry = Geometry(self, slots, "pos", self._bind)
        self.freeze()
        Markers.update_data(self, **_DEFAULTS)  # so that each has a shared value to fall back on
        if data:
            self.set_data(**data)
        self.parent = parent

    def set_data(
        self,
        pos: Any = None,
        size: Any = 10.0,
        edge_width: Any = None,
        edge_width_rel: Any = None,
        edge_color: Any = "black",
        face_color: Any = "white",
        symbol: Any = "o",
        *,
        face_values: Any = None,
        cmap: Any = "viridis",
        clim: Any = "auto",
    ) -> None:
        """Copy each array once. As in vispy, what is left out goes back to its default.

        ``face_values`` has a number for each point, and takes the place of ``face_color``. The
        shader looks it up in ``cmap``, between the limits ``clim``. ``"auto"`` finds those from
        each array that is given, which blocks.
        """
        self.update_data(
            pos=pos,
            size=size,
            edge_width=edge_width,
            edge_width_rel=edge_width_rel,
            edge_color=edge_color,
            face_color=face_color,
            symbol=symbol,
            face_values=face_values,
            cmap=cmap,
            clim=clim,
        )

    def update_data(self, **changed: Any) -> None:
        """As ``set_data``, but what is left out stays as it is."""
        if unknown := changed.keys() - _DEFAULTS.keys():
            raise TypeError(f"update_data() got an unexpected keyword argument {min(unknown)!r}")
        self._geometry.refuse_capture(*changed.values())
        buffers = self._geometry.buffers
        values: dict[str, Any] = {}
        count = count_before = buffers["pos"].rows
        if "pos" in changed:
            points = values["pos"] = _inputs.positions("pos", changed["pos"])
            count = 0 if points is None else points.shape[0]
            if points is None:  # with no points, drop the arrays of per-point values
                changed = {
                    name: _DEFAULTS[name] if _is_per_point(name, value) else value
                    for name, value in changed.items()
                }
        if "size" in changed:
            values["size"] = _inputs.numbers("size", changed["size"], count)
        if changed.keys() & {"edge_width", "edge_width_rel"}:
            relative = changed.get("edge_width_rel")
            values["edge_width"] = _edge_width(changed.get("edge_width"), relative, count)
            values["relative"] = int(relative is not None)
        for name in changed.keys() & {"edge_color", "face_color"}:
            values[name] = _inputs.colors(name, changed[name], count)
        if "symbol" in changed:
            values["symbol"] = _symbols(changed["symbol"], count)
        if "face_values" in changed or "face_color" in changed:
            values["face_values"] = _face_values(changed.get("face_values"), count)
        if "cmap" in changed:
            values["cmap"] = color_map_of(changed["cmap"])
        if "clim" in changed:
            values["clim"] = limits_of(changed["clim"])
        for name in _ARRAYS:
            if name not in values and count and buffers[name].rows not in (0, count):
                raise invalid(f"there are {count} points, but {name} has {buffers[name].rows}")

        arrays = {name: value for name, value in values.items() if isinstance(value, ArrayInfo)}
        touched = [
            one for one in _ARRAYS if one in values and (one in arrays or buffers[one].shape)
        ]
        self._geometry.set({name: arrays.get(name) for name in touched})
        self._shared_values |= {name: values[name] for name in values.keys() - arrays.keys()}
        if buffers["face_values"].shape and values.keys() & {"face_values", "clim"}:
            self._lookup.set_limits(*self._shared_values["clim"] or self._range_of_values())
        if count != count_before or "symbol" in changed:
            self._symbol_names = None
        if count != count_before:
            _private.set_marker_count(self, count)
        self.events.data_updated()
        self.update()

    def _range_of_values(self) -> tuple[float, float]:
        (low,), (high,) = self._geometry.bounds("face_values") or ((math.nan,), (math.nan,))
        return (0.0, 1.0) if math.isnan(low) else (low, high)

    def acquire(self, name: str) -> AbstractContextManager[Any]:
        """For a ``with`` block: a float32 view of an array that is drawn, to compute on in place.

        ``name`` is ``pos``, ``size``, ``edge_width``, ``edge_color``, ``face_color`` or
        ``face_values``.
        """
        return self._geometry.acquire_one_of(_ARRAYS[:-1], name)

    @property
    def symbol(self) -> Any:
        """The name of each point's symbol. After editing the array, assign it."""
        buffers = self._geometry.buffers
        if self._symbol_names is None and buffers["pos"].shape is not None:
            by_code = {code: name for name, code in _private.SYMBOL_CODES.items()}
            names = np.array([by_code[code] for code in range(len(by_code))], _SYMBOL_TYPE)
            if buffers["symbol"].shape is not None:
                codes = on_host(buffers["symbol"].read())
            else:
                codes = np.full(buffers["pos"].rows, self._shared_values["symbol"])
            self._symbol_names = names[codes.astype(int)]
        return self._symbol_names

    @symbol.setter
    def symbol(self, symbol: Any) -> None:
        self.update_data(symbol=symbol)

    def _bind(self, own: Callable[[], bool]) -> bool:
        if self._geometry.buffers["pos"].shape is None:
            return False
        shader = self.shared_program.vert
        buffers = self._geometry.buffers
        is_mapped = buffers["face_values"].shape is not None
        if is_mapped != self._was_mapped:
            self._was_mapped = is_mapped
            self._shader_inputs.forget(shader, "gpb_face_color")
        for name, slot in buffers.items():
            if name != "face_values" and not (is_mapped and name == "face_color"):
                value = self._shared_values[name] if slot.shape is None else slot.bind(self)
                self._shader_inputs.set(shader, f"gpb_{name}", value)
        if is_mapped:
            given = self._shared_values["cmap"], buffers["face_values"].bind(self)
            self._shader_inputs.set_code(
                shader,
                "gpb_face_color",
                given,
                lambda: self._lookup.expression(self.shared_program, *given),
            )
        self._shader_inputs.set(shader, "gpb_relative", self._shared_values["relative"])
        return own()
