"""The texture of an image or a volume. vispy's own code runs on a stand-in array."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from vispy import visuals

from .. import min_max
from ..adapter import ArrayInfo, min_max_mean, on_host
from . import _derived, _inputs, _private
from ._derived import FLOAT32_MAX
from ._private import Bounds
from ._slots import GlooTexture
from ._texels import Texels, stored_type, texels_of
from ._visual import VispyArrays

Limits = tuple[float, float]


def finite_range(array: Any) -> Limits:
    low, high = min_max(array, finite=True)
    return (0.0, 0.0) if math.isnan(low) else (low, high)


def _scale_for(low: float, high: float) -> Limits:
    """What 8 bits are to span. vispy scales in float32, and this follows its overflows."""
    if low == high:
        return 0.0, 1.0
    if math.isinf(high - low):  # nothing is above 0
        return 2 * FLOAT32_MAX, 4 * FLOAT32_MAX
    if abs(low) > FLOAT32_MAX:  # one step is left, just beyond the end of float32
        step = math.copysign(FLOAT32_MAX * (1 + 1e-8), low)
        return step, math.nextafter(step, math.copysign(math.inf, high - low))
    return low, high


class Feed:
    """Stands in for the uploads of one Image or Volume."""

    def __init__(
        self, visual: Any, own_set_data: Callable[..., None], channels_first: bool | None = None
    ) -> None:
        self._channels_first = channels_first
        self._visual, self._own_set_data = visual, own_set_data
        self._axes = 2 if isinstance(visual, visuals.ImageVisual) else 3
        is_complex = isinstance(visual, visuals.ComplexImageVisual)
        self._allowed = (1, 2, 3, 4) if is_complex else (1, 3, 4)  # numbers of channels
        self._texture = _private.ScaledTexture(visual, self._resolve)
        self._slot = GlooTexture(self._texture.gloo, self._axes)
        self._arrays = VispyArrays(visual, {"data": self._slot}, self._bind, self._bounds)
        self._arrays.derive = self._find_range
        self._stand_in: Any = None
        self._dtype = "float32"
        self._channels = 0
        self._clim: Limits | None = None  # as last resolved
        # With 8 bits: the caller's grey array, its range, and the range that the texture spans.
        self._source: Texels | None = None
        self._source_range: Limits | None = None  # also of float64, from before it was clipped
        self._stored: Limits = (0.0, 1.0)
        self.before_draw: Callable[[], object] = lambda: None

    def refuse_capture(self, array: Any = None) -> None:
        self._arrays.refuse_capture(array, self._source and self._source.array)

    def set_image(
        self, image: Any, copy: bool = False, *, channels_first: bool | None = None
    ) -> None:
        self.set_volume(image, None, copy, channels_first=channels_first)

    def set_volume(
        self, vol: Any, clim: Any = None, copy: bool = False, *, channels_first: bool | None = None
    ) -> None:
        if channels_first is None:
            channels_first = self._channels_first
        self.refuse_capture(None if vol is self._stand_in else vol)
        # When the limits change, vispy calls this again with the stand-in that it was given.
        told = self._stand_in
        is_new = vol is None or vol is not self._stand_in
        given = (
            texels_of("the data", vol, self._axes, channels_first, self._allowed)
            if is_new
            else None
        )
        if given is not None:
            self._arrays.check_device("the data", given)
        if clim is not None:
            self._texture.gloo.set_clim(clim)
        if given is not None:
            self._take(given)
            if copy and self._source is not None:
                self._source = replace(given, array=given.copy())
        elif is_new:
            self._slot.clear()
            self._clim = None
            self._source = None
        # Skip vispy's `set_data` when the shape and the limits are unchanged.
        same = is_new and clim is None and self._stand_in is told
        same = same and self._texture.gloo.clim == self._clim
        if self._slot.shape is not None and not same:
            self._own_set_data(self._stand_in)
        _private.forget_bounds(self._visual)
        self._visual.update()

    def _take(self, given: Texels) -> None:
        channels = (*given.stored_shape[self._axes :], 1)[0]
        if _inputs.is_frame(given):
            self._slot.set(given)
            self._source = self._source_range = None
            self._stored = 0.0, float(np.iinfo(given.dtype).max) if "int" in given.dtype else 1.0
        elif not self._texture.eight_bit:
            is_auto = channels == 1 and isinstance(self._texture.gloo.clim, str)
            found = finite_range(given.array) if is_auto and given.dtype == "float64" else None
            clipped = _derived.within_float32(given)
            self._slot.set(clipped, stored_type(given.dtype), channels_first=given.channels_first)
            self._source_range = found
        elif channels > 1:
            high = float(np.iinfo(given.dtype).max) if "int" in given.dtype else 1.0
            self._write_scaled(given, (0.0, high))
            self._source = None
        else:
            self._source_range = None
            self._write_scaled(given, self._limits_of(given))
            self._source = given
        if min(channels, 3) != min(self._channels, 3):
            self._visual.cmap = self._visual.cmap  # has vispy choose between grey and colour again
        shape = given.stored_shape
        if self._axes == 3 and channels == 1:
            shape = shape[:3]  # vispy 0.16 refuses a volume with an axis for one channel
        if self._stand_in is None or (self._stand_in.shape, self._dtype) != (shape, given.dtype):
            self._stand_in = np.broadcast_to(np.zeros((), stored_type(given.dtype)), shape)
        self._dtype, self._channels = given.dtype, channels

    def _limits_of(self, source: ArrayInfo) -> Limits:
        clim = self._texture.gloo.clim
        if not isinstance(clim, str):
            return float(clim[0]), float(clim[1])
        self._source_range = self._source_range or finite_range(source.array)
        return self._source_range

    def _write_scaled(self, given: Texels, limits: Limits) -> None:
        scale = _scale_for(*limits)
        if (given.dtype, scale) == ("uint8", (0, 255)):
            self._slot.set(given, "uint8", channels_first=given.channels_first)
        else:
            self._slot.set(given, "uint8", channels_first=given.channels_first, limits=scale)
        self._stored = limits

    def _was_clipped(self, bound: float) -> bool:
        return self._dtype == "float64" and abs(bound) == FLOAT32_MAX

    def _range_of_texture(self) -> Limits:
        """What was clipped counts as infinite."""
        found = finite_range(self._slot.read())
        if not any(map(self._was_clipped, found)):
            return found
        texels = on_host(self._slot.read())
        return finite_range(np.where(np.abs(texels) < FLOAT32_MAX, texels, np.nan))

    def _find_range(self) -> None:
        """While the data waits, because reading it from the texture would take a hand-off."""
        is_auto = isinstance(self._texture.gloo.clim, str) and self._channels == 1
        if is_auto and self._source is None and self._source_range is None:
            self._source_range = self._range_of_texture()

    def _resolve(self) -> None:
        """Turn "auto" into numbers, and have 8 bits span the limits."""
        self.refuse_capture()
        clim = self._texture.gloo.clim
        if self._source is not None:
            clim = self._limits_of(self._source)
            if clim != self._stored:
                self._write_scaled(self._source, clim)
        elif isinstance(clim, str) and self._channels == 1:
            clim = self._source_range or self._range_of_texture()
        elif isinstance(clim, str):
            clim = 0, np.iinfo(self._dtype).max if "int" in self._dtype else 1
        self._clim = float(clim[0]), float(clim[1])
        self._texture.describe(stored_type(self._dtype), self._channels, self._clim, self._stored)

    @property
    def shape(self) -> tuple[int, ...] | None:
        return self._slot.shape

    def read(self) -> Any:
        return self._slot.read()

    def mean(self) -> float | None:
        if self._slot.shape is None:
            return None
        array = self._slot.read() if self._source is None else self._source.array
        low, high, mean = min_max_mean(array)
        return mean + sum(bound * math.inf for bound in (low, high) if self._was_clipped(bound))

    def _bind(self, own: Callable[[], bool]) -> bool:
        if self._slot.shape is None:
            return False
        self.before_draw()
        draws = own()
        self._slot.bind(self._visual)
        return draws

    def _bounds(self, axis: int, own: Callable[[], Bounds]) -> Bounds:
        return None if self._slot.shape is None else own()
