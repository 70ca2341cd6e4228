"""A mesh on the host: vispy's ``MeshData``, and what its filters are shown in place of one."""

from collections.abc import Callable
from typing import Any

import numpy as np
from vispy.geometry import MeshData

from . import _private
from ._inputs import is_same

COLORS = ("vertex_colors", "face_colors", "vertex_values")  # in vispy's order of precedence
_NAMES = ("vertices", *COLORS)
_NO_NORMALS = np.zeros((0, 3), "float32")


def _at_corners(name: str, array: Any, faces: Any) -> Any:
    return np.repeat(array[:, None], 3, 1) if name == "face_colors" else array[faces]


class HostMesh:
    """A ``MeshData`` that the caller may edit.

    It holds each array in up to two forms: plain, and with a row for each corner of each face.
    An edit to either counts, so once it is handed out, a record of its contents tells which it was.
    """

    def __init__(self, meshdata: Any) -> None:
        self.meshdata = meshdata
        self._record: dict[str, Any] | None = None
        self._recorded_corners: dict[str, Any] = {}

    @classmethod
    def of(cls, arrays: dict[str, Any]) -> "HostMesh":
        """From the arrays of ``Mesh.set_data``, on the host."""
        vertices, faces = arrays.get("vertices"), arrays.get("faces")
        meshdata = MeshData(vertices, faces)
        for name in COLORS if vertices is not None else ():
            if (array := arrays.get(name)) is None:
                continue
            if name == "vertex_values":
                array = array[..., 0] if array.shape[-1] == 1 and array.ndim > 1 else array
            elif array.shape[-1] == 3:
                array = np.concatenate([array, np.ones_like(array[..., :1])], -1)
            by_corner = array.ndim == (2 if name == "vertex_values" else 3)
            getattr(meshdata, f"set_{name}")(array, "faces" if by_corner else None)
        return cls(meshdata)

    def hand_out(self) -> Any:
        """With the colours of the corners there to edit, as after one of vispy's own draws."""
        meshdata = self.meshdata
        for name in COLORS if meshdata.get_faces() is not None else ():
            if _private.mesh_forms(meshdata, name)[0] is not None:
                getattr(meshdata, f"get_{name}")("faces")
        if self._record is None:
            self._keep_record()
        return meshdata

    @property
    def is_handed_out(self) -> bool:
        return self._record is not None

    def _plain(self) -> dict[str, Any]:
        plain = {name: _private.mesh_forms(self.meshdata, name)[0] for name in _NAMES}
        return {**plain, "faces": self.meshdata.get_faces()}

    def _keep_record(self) -> None:
        def copy(array: Any) -> Any:
            return None if array is None else np.array(array)

        self._record = {name: copy(array) for name, array in self._plain().items()}
        self._recorded_corners = {name: copy(self._chosen_corners(name)) for name in _NAMES}

    def _chosen_corners(self, name: str) -> Any:
        """The array's corners, if they say more than its plain form. Merges the edits to both."""
        plain, corners = _private.mesh_forms(self.meshdata, name)
        faces, record = self.meshdata.get_faces(), self._record
        if plain is None or corners is None:
            return corners
        if faces is None or record is None:
            return None
        now = _at_corners(name, plain, faces)
        if now.shape != corners.shape:
            return None
        if record[name] is not None and record["faces"] is not None:
            before = _at_corners(name, record[name], record["faces"])
            if before.shape == now.shape and not is_same(before, now):
                np.copyto(corners, now, where=corners == before)
        return None if is_same(corners, now) else corners

    @property
    def is_unedited(self) -> bool:
        """Whether it is known to be as it was when it was last read."""
        record = self._record
        return (
            record is not None
            and all(is_same(record[name], array) for name, array in self._plain().items())
            and all(is_same(self._recorded_corners[n], self._chosen_corners(n)) for n in _NAMES)
        )

    def read(self) -> dict[str, Any]:
        """The arrays for ``Mesh.update_data``."""
        arrays = self._plain()
        corners = {name: self._chosen_corners(name) for name in _NAMES}
        if corners["vertices"] is not None:
            for name in ("vertex_colors", "vertex_values"):
                if arrays[name] is not None and arrays["faces"] is not None:
                    arrays[name] = arrays[name][arrays["faces"]]
            arrays["faces"] = None
        if self._record is not None:
            self._keep_record()
        return arrays | {name: array for name, array in corners.items() if array is not None}


class _Outline:
    """As much of a ``MeshData`` as vispy's own filters need, which takes no download."""

    def __init__(self, mesh: Any, faces: int | None) -> None:
        self._mesh, self._faces = mesh, faces

    def get_vertex_normals(self, indexed: str | None = None) -> Any:
        """None, because the filter is given ours at the draw."""
        return _NO_NORMALS

    def is_empty(self) -> bool:
        return self._mesh.mesh_data.is_empty() if self._faces is None else not self._faces

    def get_faces(self) -> Any:
        if self._faces is None:
            return self._mesh.mesh_data.get_faces()
        return np.broadcast_to(np.uint32(0), (self._faces, 3))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._mesh.mesh_data, name)


class SeenByFilter:
    """A mesh as a filter sees it. ``count_faces`` is None if the filter needs the real faces."""

    def __init__(self, mesh: Any, count_faces: Callable[[], int] | None) -> None:
        self._mesh, self._count_faces = mesh, count_faces

    @property
    def mesh_data(self) -> _Outline:
        return _Outline(self._mesh, self._count_faces() if self._count_faces else None)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._mesh, name)
