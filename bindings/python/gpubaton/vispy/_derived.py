"""The arrays that vispy would derive on the CPU, computed where the data lies."""

import importlib
import sys
from typing import Any

import numpy as np

from .. import _native as c
from .._arrays import device_index_of
from .._errors import error


def library_for(array: Any, purpose: str) -> Any:
    """NumPy, CuPy or PyTorch; of the last two, one that is imported already."""
    if device_index_of(array) < 0:
        return np
    for name in sorted(("cupy", "torch"), key=lambda name: name not in sys.modules):
        try:
            return importlib.import_module(name)
        except ImportError:
            continue
    raise error(c.GPB_ERROR_UNAVAILABLE, f"{purpose} needs CuPy or PyTorch", "install either")


def _take(xp: Any, array: Any) -> Any:
    return xp.from_dlpack(array) if hasattr(array, "__dlpack__") else xp.asarray(array)


def at_corners(values: Any, faces: Any) -> Any:
    """Each face's own copy of what its vertices have."""
    xp = library_for(values, "a mesh with face colours or filters")
    corners = _take(xp, values)[_take(xp, faces)]
    return corners if corners.ndim == 3 else corners[..., None]


def for_each_corner(face_colors: Any) -> Any:
    xp = library_for(face_colors, "a mesh with face colours")
    count, channels = face_colors.shape
    return xp.broadcast_to(_take(xp, face_colors)[:, None], (count, 3, channels))


def vertex_normals(vertices: Any, faces: Any) -> Any:
    """The mean of the normals of the faces around each vertex, weighted by their areas."""
    xp = library_for(vertices, "smooth shading without normals")
    points = _take(xp, vertices).reshape(-1, 3)
    corners = points.reshape(-1, 3, 3) if faces is None else points[_take(xp, faces)]
    a, b = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    of_faces = xp.roll(a, -1, 1) * xp.roll(b, -2, 1) - xp.roll(a, -2, 1) * xp.roll(b, -1, 1)
    normals = xp.zeros_like(points)
    for corner in range(3):
        if faces is None:
            normals[corner::3] = of_faces
        elif hasattr(normals, "index_add_"):
            normals.index_add_(0, _take(xp, faces)[:, corner], of_faces)
        else:
            xp.add.at(normals, _take(xp, faces)[:, corner], of_faces)
    return normals / xp.sqrt((normals * normals).sum(1)).clip(1e-30)[:, None]


def joined_pairs(connect: Any, points: int) -> Any:
    """(i, i + 1) wherever a boolean array is true, unless i is the last point. Blocks."""
    xp = library_for(connect, "a boolean connect array")
    starts = xp.where(_take(xp, connect)[: points - 1 if points else None])[0]
    return xp.stack((starts, starts + 1), 1)
