"""Colours from numbers, looked up in the vertex shader."""

import functools
from typing import Any

from vispy import gloo
from vispy.color import get_colormap
from vispy.visuals.shaders import Function

from ._inputs import invalid

_FRACTION = """
float fraction_of_limits(float value) {
    if (!(value <= 0.0 || value >= 0.0)) return value;  // NaN has a colour of its own
    return $span == 0.0 ? 0.0 : clamp((value - $low) / $span, 0.0, 1.0);
}
"""


_named = functools.lru_cache(get_colormap)  # one object for a name, so that its shader is kept


def color_map_of(cmap: Any) -> Any:
    try:
        return _named(cmap) if isinstance(cmap, str) else get_colormap(cmap)
    except (KeyError, TypeError, ValueError):
        raise invalid(f"{cmap!r} is not a colour map") from None


def limits_of(clim: Any) -> tuple[float, float] | None:
    """None for "auto"."""
    if isinstance(clim, str) and clim == "auto":
        return None
    try:
        low, high = clim
        return float(low), float(high)
    except (TypeError, ValueError):
        raise invalid(f"clim is {clim!r}", 'give two numbers, or "auto"') from None


class ColorLookup:
    """New limits change two uniforms, and need no new shader."""

    def __init__(self) -> None:
        self._fraction = Function(_FRACTION)
        self._limits: tuple[float, float] | None = None

    def set_limits(self, low: float, high: float) -> None:
        if (low, high) != self._limits:
            self._limits = low, high
            self._fraction["low"], self._fraction["span"] = low, high - low

    def expression(self, program: Any, cmap: Any, values: Any) -> Any:
        """The colour of ``values``. It gives the program the map's table, if that has one."""
        if (table := cmap.texture_lut()) is not None:
            program["texture2D_LUT"] = gloo.Texture2D(
                cmap.texture_map_data,
                interpolation=table.interpolation,
                internalformat="rgba32f",  # vispy's own table has 8 bits
            )
        return Function(cmap.glsl_map)(self._fraction(values))
