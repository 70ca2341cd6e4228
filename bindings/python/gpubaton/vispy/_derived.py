"""The arrays that vispy would derive on the CPU, computed where the data lies."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from .. import UnavailableError, min_max
from ..adapter import ArrayInfo, device_index, make_error, on_host, order_current_streams

Info = TypeVar("Info", bound=ArrayInfo)

FLOAT32_MAX = float(np.finfo("float32").max)


def _gpu_library(purpose: str) -> Any:
    for name in sorted(("cupy", "torch"), key=lambda name: name not in sys.modules):
        try:
            return importlib.import_module(name)
        except ImportError:
            continue
    raise make_error(UnavailableError, f"{purpose} needs CuPy or PyTorch", "install either")


@contextlib.contextmanager
def _library_for(array: Any, purpose: str) -> Iterator[Any]:
    """NumPy, CuPy or PyTorch, whichever is imported already, with the array's device current."""
    index = device_index(array)
    if index < 0:
        yield np
        return
    xp = _gpu_library(purpose)
    with (xp.cuda.Device if xp.__name__ == "cupy" else xp.cuda.device)(index):
        yield xp


def _take(xp: Any, array: Any) -> Any:
    if xp is np and isinstance(array, np.ndarray):  # before 2.1, a read-only one has no DLPack
        return array
    return xp.from_dlpack(array) if hasattr(array, "__dlpack__") else xp.asarray(array)


@contextlib.contextmanager
def _callers(array: Any, purpose: str) -> Iterator[tuple[Any, Any]]:
    """A library, and the caller's array as one of its own, ready for the current stream."""
    order_current_streams(array)
    torch = sys.modules.get("torch")
    is_tensor = isinstance(array, getattr(torch, "Tensor", ()))
    if is_tensor:
        yield torch, array.detach()
        return
    with _library_for(array, purpose) as xp:
        yield xp, array if isinstance(array, getattr(xp, "ndarray", ())) else _take(xp, array)


def fractions(colors: Any) -> Any:
    """uint8 as float32 from 0 to 1."""
    with _callers(colors, "an array of uint8 colours") as (_, array):
        return (array.float() if hasattr(array, "float") else array.astype("float32")) / 255


def as_pairs(numbers: Any) -> Any:
    """Complex numbers with their two parts on a last axis."""
    with _callers(numbers, "a complex image") as (xp, array):
        return xp.stack((xp.real(array), xp.imag(array)), -1)


def part_of(pairs: Any, mode: str) -> Any:
    """The real numbers that a ``ComplexImage`` shows in that mode."""
    with _callers(pairs, "a complex image") as (xp, array):
        real, imaginary = array[..., 0], array[..., 1]
        if mode in ("real", "imaginary"):
            return real if mode == "real" else imaginary
        return xp.hypot(real, imaginary) if mode == "magnitude" else xp.arctan2(imaginary, real)


def within_float32(given: Info) -> Info:
    """Clipped as vispy clips a float64 texture. A filter would turn an infinity into NaN."""
    if given.dtype != "float64":
        return given
    array, index = given.array, device_index(given.array)
    if not hasattr(array, "clip"):
        if not any(abs(bound) > FLOAT32_MAX for bound in min_max(array)):
            return given
        array, index = on_host(given.copy()), -1
    order_current_streams(array)
    is_cupy = index >= 0 and type(array).__module__.partition(".")[0] == "cupy"
    with array.device if is_cupy else contextlib.nullcontext():
        return replace(given, array=array.clip(-FLOAT32_MAX, FLOAT32_MAX))


def at_corners(values: Any, faces: Any) -> Any:
    """Each face's own copy of what its vertices have."""
    with _library_for(values, "a mesh with face colours or filters") as xp:
        return _take(xp, values)[_take(xp, faces)]


def for_each_corner(face_colors: Any) -> Any:
    with _library_for(face_colors, "a mesh with face colours") as xp:
        colors = _take(xp, face_colors)
        count, channels = colors.shape
        return xp.broadcast_to(colors[:, None], (count, 3, channels))


def vertex_normals(vertices: Any, faces: Any) -> Any:
    """The mean of the normals of the faces around each vertex, weighted by their areas."""
    with _library_for(vertices, "smooth shading without normals") as xp:
        points = _take(xp, vertices).reshape(-1, 3)
        faces = None if faces is None else _take(xp, faces).reshape(-1, 3)
        corners = points.reshape(-1, 3, 3) if faces is None else points[faces]
        a, b = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        of_faces = xp.roll(a, -1, 1) * xp.roll(b, -2, 1) - xp.roll(a, -2, 1) * xp.roll(b, -1, 1)
        normals = xp.zeros_like(points)
        for corner in range(3):
            if faces is None:
                normals[corner::3] = of_faces
            elif hasattr(normals, "index_add_"):
                normals.index_add_(0, faces[:, corner], of_faces)
            else:
                xp.add.at(normals, faces[:, corner], of_faces)
        return normals / xp.sqrt((normals * normals).sum(1)).clip(1e-30)[:, None]


def joined_pairs(connect: Any, points: int) -> Any:
    """(i, i + 1) wherever a boolean array is true, unless i is the last point. Blocks."""
    with _library_for(connect, "a boolean connect array") as xp:
        starts = xp.where(_take(xp, connect)[: points - 1 if points else None])[0]
        return xp.stack((starts, starts + 1), 1)
