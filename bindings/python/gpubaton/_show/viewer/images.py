"""An image, or a batch of them as a grid."""

import math
from typing import Any

import numpy as np
from vispy.visuals.transforms import STTransform

from ... import Allocation, empty, min_max, wrap_pointer
from ...adapter import restride
from ...vispy import Image
from .canvas import Canvas
from .plot import Limits, Plot, Point, as_text, limits_for, range_of, spread
from .source import Frame

_GAP = 2
_MOST_TAPS = 32
_LEAST_PIXELS = 8


class _Image(Image):
    """With two of vispy's private shader functions replaced."""

    _func_templates = Image._func_templates | {
        # Some drivers compile vispy's own test for NaN away.
        "clim_float": """
            float apply_clim(float data) {
                if (data != data) discard;
                return clamp((data - $clim.x) / ($clim.y - $clim.x), 0.0, 1.0);
            }""",
        # The mean over the pixel, so that a thin line does not vanish from a shrunken image.
        "texture_lookup": """
            vec4 texture_lookup(vec2 middle) {
                vec2 pixel = fwidth(middle);
                vec4 mean = vec4(0.0);
                for (float y = 0.5; y < $taps.y; y += 1.0) {
                    for (float x = 0.5; x < $taps.x; x += 1.0) {
                        vec2 at = middle + (vec2(x, y) / $taps - 0.5) * pixel;
                        mean += texture2D($texture, at) / ($taps.x * $taps.y);
                    }
                }
                return mean;
            }""",
    }

    def follow_scale(self) -> None:
        taps = np.clip(np.ceil(1 / self.transform.scale[:2] - 1e-3), 1, _MOST_TAPS)
        self._interpolation_fun["nearest"]["taps"] = tuple(taps.tolist())


def _color_range(grid: Allocation) -> Limits:
    """Colours within the usual range stay as they are. Alpha has no say."""
    if grid.dtype == "uint8":
        return 0, 255
    low, high = min_max(restride(grid, lambda whole: whole[..., :3]), finite=True)
    return (0, 1) if 0 <= low <= high <= 1 else spread(low, high)


class ImagePlot(Plot):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas, _Image(clim=(0, 1), texture_format="auto", parent=canvas.scene))
        self.node.transform = STTransform()
        self._grid: Allocation | None = None
        self._form: tuple[Any, ...] = ()
        self._parts: list[Allocation] = []  # closing one would wait for its copy
        self._cmap_in_use: str | None = None
        self._count = self._height = self._width = self._channels = self._columns = 1

    def load(self, frame: Frame) -> None:
        array, axes = frame.arrays[0], frame.description.axes
        lengths = dict(zip(axes, array.shape, strict=True))
        self._count, self._height, self._width, self._channels = (lengths.get(a, 1) for a in "bhwc")
        self._columns = math.ceil(math.sqrt(self._count))
        grid = self._grid_for(array)
        self._fill(grid, array, axes)
        self.node.set_data(grid, channels_first=False)
        is_grey = self._channels == 1
        self.limits = limits_for(frame, lambda: range_of(array) if is_grey else _color_range(grid))
        self.cmap = (frame.description.cmap or "grays") if is_grey else None
        self.node.clim = self.limits
        if is_grey and self._cmap_in_use != self.cmap:  # a change compiles the shader again
            self.node.cmap = self._cmap_in_use = self.cmap

    def _grid_for(self, array: Allocation) -> Allocation:
        """The gaps are NaN, which is not drawn. Integer colours stay so, for their alpha's sake."""
        form = self._count, self._height, self._width, self._channels, array.dtype
        if self._grid is None or form != self._form:
            keeps_type = self._channels > 1 and array.dtype in ("uint8", "uint16")
            rows = -(-self._count // self._columns)
            height = rows * (self._height + _GAP) - _GAP
            width = self._columns * (self._width + _GAP) - _GAP
            dtype = array.dtype if keeps_type else "float32"
            self._grid = empty((height, width, self._channels), dtype, device=array.device)
            self._grid.fill(0 if keeps_type else math.nan)
            self.is_steered &= form[:3] == self._form[:3]
            self._form = form
        return self._grid

    def _fill(self, grid: Allocation, array: Allocation, axes: str) -> None:
        """With one copy for the full rows, and one for the rest."""
        tile = tuple(n for axis, n in zip(axes, array.shape, strict=True) if axis != "b")
        full, rest = divmod(self._count, self._columns)
        self._parts.clear()
        for first, rows, columns in (0, full, self._columns), (full, 1, rest):

            def tiles(whole: Any, first: int = first, shape: Any = (rows, columns, *tile)) -> Any:
                steps = dict(zip("hwc", whole.strides, strict=True))
                down, across = steps["h"] * (self._height + _GAP), steps["w"] * (self._width + _GAP)
                strides = down, across, *(steps[axis] for axis in axes if axis != "b")
                below = whole[first * (self._height + _GAP) :]
                return np.lib.stride_tricks.as_strided(below, shape, strides)

            if columns:
                start = array.ptr + first * self._columns * (array.nbytes // self._count)
                part = wrap_pointer(start, (rows, columns, *tile), array.dtype, device=array.device)
                part.read(restride(grid, tiles), cast=True)
                self._parts.append(part)

    def fit(self) -> None:
        """In the middle. It is enlarged by a whole factor only, so that its pixels are alike.

        A thin one is not shrunk to nothing.
        """
        size, room = np.array(self.node.size), np.array(self.canvas.size)
        scale = min(room / size)
        scale = math.floor(scale) or scale
        scale = np.maximum(scale, np.minimum(_LEAST_PIXELS / size, 1 if scale < 1 else 0))
        self.node.transform.scale = scale
        self.node.transform.translate = (room - size * scale) // 2
        self.node.follow_scale()

    def drag(self, start: Point, end: Point, other: bool) -> None:
        self.node.transform.move(np.subtract(end, start))

    def zoom(self, at: Point, factor: float) -> None:
        if 1e-4 < self.node.transform.scale[0] * factor < 1e3:
            self.node.transform.zoom((factor, factor), at)
            self.node.follow_scale()

    def value_at(self, frame: Frame, at: Point) -> str:
        x, y = map(math.floor, self.node.transform.imap(np.add(at, 0.5))[:2])
        (row, y), (column, x) = divmod(y, self._height + _GAP), divmod(x, self._width + _GAP)
        place = {"b": row * self._columns + column, "h": y, "w": x}
        is_on_a_tile = 0 <= column < self._columns and 0 <= place["b"] < self._count
        if not (is_on_a_tile and y < self._height and x < self._width):
            return ""
        axes = frame.description.axes
        indices = [tuple(place.get(axis, c) for axis in axes) for c in range(self._channels)]
        where = ", ".join(str(place.get(axis, ":")) for axis in axes)
        return f"[{where}] = {as_text(frame.values(0, indices))}"
