"""What a frame holds. Each slot of a view's ring starts with this, and has the arrays after it."""

import functools
import json
import math
from typing import Any, NamedTuple, Self

import numpy as np

from .. import InvalidArgumentError
from ..adapter import make_error

HEADER_BYTES = 1024
_ALIGNMENT = 256

Shape = tuple[int, ...]
Layout = tuple[Shape, str]

_READINGS = {
    "hw": ("image", "a grey image"),
    "hwc": ("image", "an image with its channels last"),
    "chw": ("image", "an image with its channels first"),
    "bhw": ("batch", "a batch of grey images"),
    "bhwc": ("batch", "a batch with its channels last"),
    "bchw": ("batch", "a batch with its channels first"),
    "dhw": ("volume", "a volume"),
    "nx": ("points", "points"),
}
"""By their axes: batch, channels, depth, height and width, or a number of points and xyz."""
_LENGTHS = {"c": (1, 3, 4), "x": (2, 3)}
_SHAPES = {
    "image": "(H, W), (H, W, C) or (C, H, W), with 1, 3 or 4 channels",
    "batch": "(B, H, W), (B, H, W, C) or (B, C, H, W), with 1, 3 or 4 channels",
    "volume": "(D, H, W)",
    "points": "(N, 2) or (N, 3)",
}


def invalid(cause: str, remedy: str = "") -> Exception:
    return make_error(InvalidArgumentError, cause, remedy)


class Part(NamedTuple):
    """An array in a slot."""

    shape: Shape
    dtype: str
    offset: int

    @property
    def itemsize(self) -> int:
        return np.dtype(self.dtype.replace("bfloat", "float")).itemsize

    @property
    def end(self) -> int:
        return self.offset + math.prod(self.shape) * self.itemsize


class Description(NamedTuple):
    axes: str
    parts: tuple[Part, ...]
    """The array, and then the points' colours or values, if each has its own."""
    color: str | tuple[float, ...] | None
    cmap: str | None
    clim: tuple[float | None, ...]
    size: float
    frames_before: int = 0
    """Those of the view's earlier rings."""

    @property
    def kind(self) -> str:
        return _READINGS[self.axes][0]

    def header(self, frames_before: int) -> np.ndarray[Any, Any]:
        text = json.dumps([*self[:-1], frames_before])
        return np.frombuffer(text.encode().ljust(HEADER_BYTES), "uint8")

    @classmethod
    def parse(cls, header: bytes) -> Self:
        axes, parts, *options = json.loads(header)
        return cls(axes, tuple(Part(tuple(shape), *rest) for shape, *rest in parts), *options)


def _fits(axes: str, shape: Shape, channels_first: bool | None) -> bool:
    if "c" in axes and channels_first == axes.endswith("c"):
        return False
    pairs = zip(axes, shape, strict=False)
    return len(axes) == len(shape) and all(n in _LENGTHS.get(axis, (n,)) for axis, n in pairs)


def _axes_of(shape: Shape, kind: str | None, channels_first: bool | None) -> str:
    if kind is not None and kind not in _SHAPES:
        raise invalid(f"{kind!r} is not a kind", f"use one of {', '.join(_SHAPES)}")
    found = [
        axes
        for axes, (its_kind, _) in _READINGS.items()
        if kind in (None, its_kind) and _fits(axes, shape, channels_first)
    ]
    # Four planes are as often a batch or a network's channels as they are RGBA.
    if not (
        channels_first is None and shape[:1] == (4,) and "hwc" not in found and len(shape) == 3
    ):
        found = [axes for axes in found if "c" in axes] or found
    if not found:
        said = "" if channels_first is None else f" with channels_first={channels_first}"
        wanted = "; ".join(f"{one}: {_SHAPES[one]}" for one in _SHAPES if kind in (None, one))
        raise invalid(f"an array of shape {shape} cannot be shown{said}", f"give {wanted}")
    if len(found) > 1:
        options = [
            f"channels_first={not axes.endswith('c')}"
            if "c" in axes
            else f'kind="{_READINGS[axes][0]}"'
            for axes in found
        ]
        meanings = " or ".join(_READINGS[axes][1] for axes in found)
        raise invalid(f"the shape {shape} could be {meanings}", f"pass {' or '.join(options)}")
    return found[0]


def _parts_of(layouts: tuple[Layout, ...]) -> tuple[Part, ...]:
    parts: list[Part] = []
    for shape, dtype in layouts:
        if dtype.startswith("complex"):
            raise invalid(f"{dtype} cannot be shown", "show its real part, or its absolute value")
        start = parts[-1].end if parts else HEADER_BYTES
        parts.append(Part(shape, dtype, -(-start // _ALIGNMENT) * _ALIGNMENT))
    return tuple(parts)


@functools.lru_cache(maxsize=256)
def describe(
    layouts: tuple[Layout, ...],
    kind: str | None,
    channels_first: bool | None,
    color: str | tuple[float, ...] | None,
    cmap: str | None,
    clim: tuple[float | None, ...],
    size: float,
) -> Description:
    """Checks all that can be checked without the viewer. The arguments are those of ``show``."""
    shape = layouts[0][0]
    if color is not None or len(layouts) > 1:
        if kind not in (None, "points"):
            raise invalid(f"color is for points, and not for kind={kind!r}", "use cmap")
        kind = "points"
    axes = _axes_of(shape, kind, channels_first)
    for colors, _ in layouts[1:]:
        if colors[:1] != shape[:1] or colors[1:] not in ((), (1,), (3,), (4,)):
            cause = f"there are {shape[0]} points, but color has the shape {colors}"
            raise invalid(cause, "give (N,), (N, 3) or (N, 4), or one colour as a name or a tuple")
    given = [end for end in clim if end is not None]
    if len(clim) != 2 or not all(map(math.isfinite, given)) or given != sorted(set(given)):
        raise invalid(
            f"clim is {clim}", "give two finite numbers, the lower first, or None for one"
        )
    if not 0 < size < math.inf:
        raise invalid(f"size is {size}", "give the points' diameter in pixels")
    if len(json.dumps([color, cmap])) > HEADER_BYTES // 2:
        raise invalid("the name of the colour or colour map is too long")
    return Description(axes, _parts_of(layouts), color, cmap, clim, size)
