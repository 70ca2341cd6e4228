"""The shapes that the arrays of one mesh may have together."""

import math

from ._inputs import invalid


def check_shapes(shapes: dict[str, tuple[int, ...]]) -> None:
    def require(name: str, *allowed: tuple[int, ...]) -> None:
        if name in shapes and shapes[name] not in allowed:
            wanted = " or ".join(map(str, dict.fromkeys(allowed)))
            raise invalid(f"{name} has the shape {shapes[name]}, not {wanted}")

    points = shapes["vertices"][:-1]
    rows = points[:1] if "faces" in shapes or len(points) < 2 else (points[0], 3)
    require("vertices", (*(rows or (1,)), 2), (*(rows or (1,)), 3))
    indices = shapes.get("faces")
    if indices is not None and len(indices) not in (1, 2):
        raise invalid(f"faces has the shape {indices}, not (N, 3), (N, 2) or (N,)")
    faces = indices[0] if indices and indices[1:] else math.prod(indices or points) // 3
    corners = (faces, 3) if indices == (faces, 3) else points
    require("texcoords", (*points, 2))
    require("normals", (*points, 3))
    require("vertex_colors", *((*rows, n) for rows in (points, corners) for n in (3, 4)))
    require("vertex_values", points, (*points, 1), corners)
    require("face_colors", (faces, 3), (faces, 4), (faces, 3, 3), (faces, 3, 4))
