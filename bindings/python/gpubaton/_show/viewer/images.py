"""An image, or a batch of them as a grid.

GL's compute shaders draw it from the frame's own bytes. A texture would need CUDA to fill it, and
each change between CUDA and GL takes a third of a millisecond from the job.
"""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from OpenGL import GL as gl

from ..description import Description
from .canvas import BACKGROUND, Canvas, Pixels
from .frame import Frame
from .plot import Limits, Plot, Point, as_text, color_table, limits_for, spread
from .readback import Readback

_GAP = 2
_MOST_TAPS = 16
_LEAST_PIXELS = 8
_RANGE_GROUPS = 512
_RANGES_BYTES = 16 * _RANGE_GROUPS
_SOURCE = Path(__file__).with_suffix(".glsl").read_text()
_ELEMENTS = {
    "bool": ("float", "unsigned_at(i, 8)"),
    "uint8": ("float", "unsigned_at(i, 8)"),
    "int8": ("float", "signed_at(i, 8)"),
    "uint16": ("float", "unsigned_at(i, 16)"),
    "int16": ("float", "signed_at(i, 16)"),
    "float16": ("float", "unpackHalf2x16(unsigned_at(i, 16)).x"),
    "bfloat16": ("float", "uintBitsToFloat(unsigned_at(i, 16) << 16)"),
    "float32": ("float", "uintBitsToFloat(words[i])"),
    "uint32": ("double", "words[i]"),
    "int32": ("double", "int(words[i])"),
    "uint64": ("double", "words[2 * i + 1] * 4294967296.0lf + words[2 * i]"),
    "int64": ("double", "int(words[2 * i + 1]) * 4294967296.0lf + words[2 * i]"),
    "float64": ("double", "packDouble2x32(uvec2(words[2 * i], words[2 * i + 1]))"),
}


def _compile(dtype: str, finds_range: bool, needs_double: bool) -> int:
    real, element = _ELEMENTS[dtype]
    real = "double" if needs_double else real
    head = f"#version 430\n#define real {real}\n#define ELEMENT {element}\n"
    shader, program = gl.glCreateShader(gl.GL_COMPUTE_SHADER), gl.glCreateProgram()
    gl.glShaderSource(shader, head + "#define FINDS_RANGE\n" * finds_range + _SOURCE)
    gl.glCompileShader(shader)
    gl.glAttachShader(program, shader)
    gl.glLinkProgram(program)
    if not gl.glGetProgramiv(program, gl.GL_LINK_STATUS):
        raise RuntimeError(f"a shader does not compile: {gl.glGetShaderInfoLog(shader)!r}")
    gl.glDeleteShader(shader)
    return int(program)


class ImagePlot(Plot):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._programs: dict[tuple[str, bool, bool], int] = {}
        self._ranges = Readback()
        self._ranges_of: Description | None = None  # of the frame that is anticipated
        self._lengths = dict.fromkeys("bhwc", 1)
        self._origin, self._scale = np.zeros(2), np.ones(2)

    def remove(self) -> None:
        self._ranges.close()
        for program in self._programs.values():
            gl.glDeleteProgram(program)

    @property
    def _columns(self) -> int:
        return math.ceil(math.sqrt(self._lengths["b"]))

    @property
    def _pitch(self) -> np.ndarray[Any, Any]:
        return np.array([self._lengths[axis] + _GAP for axis in "wh"])

    @contextlib.contextmanager
    def _pass(self, frame: Frame, result: int, limits: Limits | None) -> Iterator[None]:
        """Sets what both passes need, and gives vispy its program back afterwards.

        The pass that finds the range has no ``limits``.
        """
        part, axes = frame.description.parts[0], frame.description.axes
        nbytes = -(-(part.end - part.offset) // 4) * 4
        if nbytes > (most := int(gl.glGetInteger64v(gl.GL_MAX_SHADER_STORAGE_BLOCK_SIZE))):
            raise ValueError(f"it has {nbytes} bytes, and this OpenGL can draw from {most}")
        needs_double = limits is not None and not 1e-30 < limits[1] - limits[0] < 1e30
        if (key := (part.dtype, limits is None, needs_double)) not in self._programs:
            self._programs[key] = _compile(*key)
        before = gl.glGetIntegerv(gl.GL_CURRENT_PROGRAM)
        gl.glUseProgram(self._programs[key])
        start, storage = frame.held.offset + part.offset, gl.GL_SHADER_STORAGE_BUFFER
        gl.glBindBufferRange(storage, 0, frame.held.name, start, nbytes)
        gl.glBindBufferBase(storage, 1, result)
        strides = {axis: math.prod(part.shape[place + 1 :]) for place, axis in enumerate(axes)}
        gl.glUniform4ui(0, *self._lengths.values())
        gl.glUniform4ui(1, *(strides.get(axis, 1) for axis in "bhwc"))
        try:
            yield
        finally:
            gl.glUseProgram(before)

    def load(self, frame: Frame) -> None:
        style = frame.description
        given = dict(zip(style.axes, style.parts[0].shape, strict=True))
        lengths = {axis: given.get(axis, 1) for axis in "bhwc"}
        self.is_steered &= all(lengths[axis] == self._lengths[axis] for axis in "bhw")
        self._lengths = lengths
        self.cmap = (style.cmap or "grays") if lengths["c"] == 1 else None
        is_found = self._ranges_of == style
        self.limits = limits_for(frame, lambda: self._own_limits(frame, is_found))

    def _is_bytes_of_color(self, frame: Frame) -> bool:
        return self._lengths["c"] > 1 and frame.description.parts[0].dtype == "uint8"

    def _queue_ranges(self, frame: Frame) -> None:
        with self._pass(frame, self._ranges.buffer(_RANGES_BYTES), None):
            gl.glDispatchCompute(_RANGE_GROUPS, 1, 1)

    def anticipate(self, last: Frame | None) -> None:
        self._ranges_of = None
        if last and None in last.description.clim and not self._is_bytes_of_color(last):
            self._queue_ranges(last)
            self._ranges_of = last.description

    def _own_limits(self, frame: Frame, is_found: bool) -> Limits:
        """Colours within the usual range stay as they are. Alpha has no say."""
        if self._is_bytes_of_color(frame):
            return 0, 255
        if not is_found:
            self._queue_ranges(frame)
        read = self._ranges.peek if is_found else self._ranges.wait
        ranges = read(_RANGES_BYTES).view("float64").reshape(-1, 2)
        if not (ranges := ranges[ranges[:, 0] <= ranges[:, 1]]).size:
            return 0, 1
        low, high = float(ranges.min()), float(ranges.max())
        return (0, 1) if self._lengths["c"] > 1 and 0 <= low <= high <= 1 else spread(low, high)

    def draw(self, frame: Frame) -> Pixels:
        self.canvas.set_current()
        width, height = self.canvas.size
        opaque = {"uint8": 255, "uint16": 65535}.get(frame.description.parts[0].dtype, 1)
        taps = np.clip(np.ceil(1 / self._scale - 1e-3), 1, _MOST_TAPS).astype(int)
        with self._pass(frame, frame.readback.buffer(4 * width * height), self.limits):
            gl.glUniform2d(2, *self.limits or ())
            gl.glUniform4f(3, *self._origin, *self._scale)
            gl.glUniform4ui(4, width, height, self._columns, _GAP)
            gl.glUniform2ui(5, *taps.tolist())
            gl.glUniform4f(6, *np.divide(BACKGROUND, 255), opaque)
            gl.glUniform1uiv(7, 256, color_table(self.cmap or "grays").view("<u4"))
            gl.glDispatchCompute(-(-width // 32), -(-height // 8), 1)
        return frame.readback.wait(4 * width * height).reshape(height, width, 4)

    def fit(self) -> None:
        """In the middle. It is enlarged by a whole factor only, so that its pixels are alike.

        A thin one is not shrunk to nothing.
        """
        tiles = self._columns, -(-self._lengths["b"] // self._columns)
        size, room = self._pitch * tiles - _GAP, np.array(self.canvas.size)
        scale = min(room / size)
        self._scale = np.maximum(math.floor(scale) or scale, np.minimum(_LEAST_PIXELS / size, 1))
        self._origin = (room - size * self._scale) // 2

    def drag(self, start: Point, end: Point, other: bool) -> None:
        self._origin = self._origin + np.subtract(end, start)

    def zoom(self, at: Point, factor: float) -> None:
        if 1e-6 < self._scale[0] * factor < 1e3:
            self._origin, self._scale = at + (self._origin - at) * factor, self._scale * factor

    def value_at(self, frame: Frame, at: Point) -> str:
        on_grid = np.floor((np.add(at, 0.5) - self._origin) / self._scale).astype(int)
        (column, row), (x, y) = (one.tolist() for one in np.divmod(on_grid, self._pitch))
        place = {"b": row * self._columns + column, "h": y, "w": x}
        is_inside = all(0 <= index < self._lengths[axis] for axis, index in place.items())
        if not (is_inside and 0 <= column < self._columns):
            return ""
        axes, channels = frame.description.axes, range(self._lengths["c"])
        indices = [[place.get(axis, channel) for axis in axes] for channel in channels]
        where = ", ".join(str(place.get(axis, ":")) for axis in axes)
        return f"[{where}] = {as_text(frame.values(0, indices))}"
