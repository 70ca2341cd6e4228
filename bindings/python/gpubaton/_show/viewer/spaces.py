"""Volumes and points, which the user orbits."""

import math
from typing import Any

import numpy as np
from vispy import scene
from vispy.visuals.filters import MarkerPickingFilter

from ... import Allocation, min_max
from ...vispy import Markers, Volume
from .canvas import Canvas, Pixels
from .frame import Frame, converted
from .plot import Limits, Plot, Point, as_text, limits_for, range_of

_DEGREES_A_PIXEL = 0.5


class _Space(Plot):
    """The camera has no perspective, and z is up."""

    def __init__(self, canvas: Canvas, visual: Any) -> None:
        super().__init__(canvas)
        self.node = scene.ViewBox(parent=canvas.scene)
        self.node.size = canvas.size  # as an argument, it would not reach the clipping
        self.node.camera = self.camera = scene.TurntableCamera(fov=0)
        self.visual, visual.parent = visual, self.node.scene
        self.is_flat = False
        canvas.events.resize.connect((self, "_follow_canvas"))

    def _follow_canvas(self, event: Any) -> None:
        self.node.size = event.size

    def remove(self) -> None:
        self.node.parent = None

    def draw(self, frame: Frame) -> Pixels:
        return self.canvas.pixels()

    def _bounds(self) -> np.ndarray[Any, Any]:
        """The least and the greatest x, y and z."""
        return np.array(np.nan_to_num([self.visual.bounds(axis) for axis in range(3)]), float).T

    def fit(self) -> None:
        low, high = self._bounds()
        self.camera.center = tuple((low + high) / 2)
        self.camera.scale_factor = across = 1.05 * float(np.linalg.norm(high - low)) or 1
        self.camera.depth_value = 1000 * across
        self.camera.azimuth, self.camera.elevation = (0, 90) if self.is_flat else (30, 30)

    def _in_space(self, at: Point, depth: float = 0) -> np.ndarray[Any, Any]:
        found = self.node.scene.transform.imap([*at, depth])
        return np.array(found[:3] / found[3])

    def _shift(self, by: np.ndarray[Any, Any]) -> None:
        self.camera.center = tuple(by + self.camera.center)

    def drag(self, start: Point, end: Point, other: bool) -> None:
        if other or self.is_flat:
            self._shift(self._in_space(start) - self._in_space(end))
        else:
            across, down = np.subtract(end, start) * _DEGREES_A_PIXEL
            self.camera.orbit(-across, down)

    def zoom(self, at: Point, factor: float) -> None:
        before = self._in_space(at)
        self.camera.scale_factor /= factor
        self._shift(before - self._in_space(at))


class VolumePlot(_Space):
    """Each pixel has the greatest value along its ray."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas, Volume(clim=(0, 1), texture_format="auto", cmap="grays"))
        self.visual.interpolation, self.cmap = "nearest", "grays"

    @property
    def ranges(self) -> list[Limits]:
        return [self.limits] if self.limits else []

    def load(self, frame: Frame) -> None:
        cmap = frame.description.cmap or "grays"
        with frame.arrays() as (array,):
            self.visual.set_data(array)
            self.limits = self.visual.clim = limits_for(frame, lambda: range_of(array))
        if self.cmap != cmap:
            self.visual.cmap = self.cmap = cmap

    def value_at(self, frame: Frame, at: Point) -> str:
        shape, middle = np.array(frame.description.parts[0].shape), (at[0] + 0.5, at[1] + 0.5)
        start, end = (self._in_space(middle, depth)[::-1] for depth in (0, 1))
        along, reach = (end - start) / np.linalg.norm(end - start), np.linalg.norm(shape) / 2
        nearest = start + along * np.dot((shape - 1) / 2 - start, along)
        ray = np.rint(nearest + np.arange(-reach, reach, 0.5)[:, None] * along).astype(int)
        ray = np.unique(ray[((ray >= 0) & (ray < shape)).all(axis=1)], axis=0)
        if not len(ray):
            return ""
        values = frame.values(0, ray.tolist())
        best = int(np.argmax(np.nan_to_num(values, nan=-math.inf)))
        return f"{ray[best].tolist()} = {values[best]!s}"


class PointsPlot(_Space):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas, Markers(antialias=0))
        self._picker: Any = None

    @property
    def ranges(self) -> list[Limits]:
        low, high = self._bounds()
        size, span = np.abs([low, high]).max(), (high - low).max()
        return [(size, size + span / 100)] if span else []  # a pixel is finer than a level

    def load(self, frame: Frame) -> None:
        with frame.arrays() as (positions, *own):
            self._load(frame, positions, own)

    def _load(self, frame: Frame, positions: Allocation, own: list[Allocation]) -> None:
        style, self.is_flat = frame.description, positions.shape[1] == 2
        colors: dict[str, Any] = {"face_color": own[0] if own else style.color or "white"}
        self.limits = self.cmap = None
        if own and own[0].shape[1:] in ((), (1,)):
            self.limits, self.cmap = (
                limits_for(frame, lambda: range_of(own[0])),
                style.cmap or "viridis",
            )
            colors = {"face_values": own[0], "cmap": self.cmap, "clim": self.limits}
        elif own and "float" not in (
            dtype := style.parts[1].dtype
        ):  # from 0 to 255, unless they are all 0 or 1
            if (most := 255 if dtype == "uint8" else min_max(own[0])[1]) > 255:
                raise ValueError(f"color goes up to {most:.0f}; give 0 to 255, or floats up to 1")
            colors = {"face_color": converted(own[0], "uint8" if most > 1 else "float32")}
        self.visual.set_data(positions, size=style.size, edge_width=0, **colors)

    def value_at(self, frame: Frame, at: Point) -> str:
        """Draws each point in a colour that is its number, from 1."""
        if self._picker is None:
            self._picker = MarkerPickingFilter()
            self.visual.attach(self._picker)
        self._picker.enabled = True
        self.visual.update_gl_state(blend=False)
        try:
            index = int(self.canvas.pixels((int(at[0]), int(at[1]))).view("<u4")[0]) - 1
        finally:
            self._picker.enabled = False
            self.visual.update_gl_state(blend=True)
        if not 0 <= index < frame.description.parts[0].shape[0]:
            return ""
        rows = [
            frame.values(which, [(index, *rest) for rest in np.ndindex(part.shape[1:])])
            for which, part in enumerate(frame.description.parts)
        ]
        return f"[{index}] = {', color '.join(map(as_text, rows))}"

    def unhover(self) -> None:
        """The numbers are sent to the GPU again at each change of their count."""
        if self._picker is not None:
            self.visual.detach(self._picker)
            self._picker = None
