"""What the kinds of view have in common."""

import abc
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from vispy.color import get_colormap

from ... import min_max
from .canvas import Canvas, Pixels
from .frame import Frame

Point = tuple[float, float]
Limits = tuple[float, float]


def spread(low: float, high: float) -> Limits:
    """Limits for values of that range. One value alone is shown beside 0 and 1."""
    if math.isnan(low):
        return 0, 1
    return (low, high) if low < high else (min(low, 0), max(high, 1))


def limits_for(frame: Frame, own: Callable[[], Limits]) -> Limits:
    """Those that were given, and otherwise the frame's own."""
    low, high = frame.description.clim
    if low is not None and high is not None:
        return low, high
    least, most = own()
    if low is not None:
        return low, most if most > low else low + max(abs(low), 1)
    if high is not None:
        return least if least < high else high - max(abs(high), 1), high
    return least, most


def range_of(values: Any) -> Limits:
    return spread(*min_max(values, finite=True))


@functools.lru_cache(maxsize=16)
def color_table(cmap: str) -> Pixels:
    """256 colours, as RGBA."""
    return np.array(np.rint(255 * get_colormap(cmap)[np.linspace(0, 1, 256)].rgba), "uint8")


def as_text(values: np.ndarray[Any, Any]) -> str:
    """With the digits that tell each apart in its own type."""
    return str(values[0]) if len(values) == 1 else f"({', '.join(map(str, values))})"


class Plot(abc.ABC):
    """One kind of array on a canvas, with its camera. Points are in pixels, from the top left."""

    def __init__(self, canvas: Canvas) -> None:
        self.canvas = canvas
        self.limits: Limits | None = None
        self.cmap: str | None = None
        """With ``limits``, what the colour bar shows."""
        self.is_steered = False
        """Until the user moves the camera, it follows the data."""

    @property
    def ranges(self) -> list[Limits]:
        """Of the values that are drawn as float32, and must be told apart."""
        return []

    @abc.abstractmethod
    def load(self, frame: Frame) -> None: ...

    @abc.abstractmethod
    def draw(self, frame: Frame) -> Pixels:
        """As RGBA, whose alpha means nothing."""

    @abc.abstractmethod
    def remove(self) -> None:
        """Free what it has on the canvas."""

    @abc.abstractmethod
    def fit(self) -> None:
        """Have the camera show all of it."""

    @abc.abstractmethod
    def drag(self, start: Point, end: Point, other: bool) -> None:
        """``other`` is for another button, or Shift."""

    @abc.abstractmethod
    def zoom(self, at: Point, factor: float) -> None: ...

    @abc.abstractmethod
    def value_at(self, frame: Frame, at: Point) -> str: ...

    def anticipate(self, last: Frame | None) -> None:  # noqa: B027
        """The next frame is on its way, into the memory of ``last``. It is probably like that."""

    def unhover(self) -> None:  # noqa: B027
        """The pointer has left."""
