"""Meshes. vispy's own repeats each vertex for every face on the CPU; this draws by index."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from vispy import scene
from vispy.color import Color
from vispy.visuals import filters
from vispy.visuals.shaders import Function, FunctionChain

from .. import min_max
from ..adapter import ArrayInfo, on_host
from . import _derived, _inputs, _private
from ._inputs import invalid
from ._mesh_data import COLORS, HostMesh, SeenByFilter
from ._mesh_shapes import check_shapes
from ._mesh_texture import MeshTexture
from ._programs import Inputs
from ._slots import GlooBuffer
from ._subclass import documented_as
from ._texels import texels_of
from ._visual import Geometry

_GIVEN = ("vertices", "faces", "normals", *COLORS, "texcoords")
_DERIVED = (
    "corners",
    "corner_colors",
    "corner_values",
    "computed_normals",
    "corner_normals",
    "corner_texcoords",
)
_NEED_CORNERS = (filters.TextureFilter, filters.WireframeFilter, filters.FacePickingFilter)
_COUNT_FACES = (filters.WireframeFilter, filters.FacePickingFilter)
_AS_IT_IS = "vec4 as_it_is(vec4 color) { return color; }"
_BETWEEN_LIMITS = "float between_limits(float value) { return (value - $low) / ($high - $low); }"


@documented_as(scene.visuals.Mesh)
class Mesh(_private.GeometryBounds, scene.visuals.Mesh):
    """``vispy.scene.Mesh``, whose vertices, faces, colours, values and normals may be GPU arrays.

    Smooth shading without ``normals`` computes them after each change, and face colours need a
    copy of each face's vertices. On a GPU both take CuPy or PyTorch.
    """

    def __init__(
        self,
        vertices: Any = None,
        faces: Any = None,
        vertex_colors: Any = None,
        face_colors: Any = None,
        color: Any = (0.5, 0.5, 1, 1),
        vertex_values: Any = None,
        meshdata: Any = None,
        shading: str | None = None,
        mode: str = "triangles",
        *,
        normals: Any = None,
        texture: Any = None,
        texcoords: Any = None,
        parent: Any = None,
        **options: Any,
    ) -> None:
        self._buffers = {
            name: GlooBuffer(indices=name == "faces", scalars=name.endswith("values"))
            for name in _GIVEN + _DERIVED
        }
        self._host_mesh: HostMesh | None = None
        self._mesh_texture = MeshTexture()
        self._has_no_faces = False
        self._highest_index = -1
        self._derived_for: tuple[bool, bool] | None = None
        self._value_range: tuple[float, float] | None = None
        self._is_announced = False
        self._shader_inputs = Inputs()
        self._limits = Function(_BETWEEN_LIMITS)
        super().__init__(color=color, shading=shading, mode=mode, **options)
        self.unfreeze()
        self._geometry: Geometry = Geometry(
            self, self._buffers, "vertices", self._bind, texture=self._mesh_texture
        )
        self._geometry.derive = self._catch_up
        self.freeze()
        given = vertices, faces, vertex_colors, face_colors, None, vertex_values, meshdata, normals
        Mesh.set_data(self, *given, texture=texture, texcoords=texcoords)
        self.parent = parent

    def set_data(
        self,
        vertices: Any = None,
        faces: Any = None,
        vertex_colors: Any = None,
        face_colors: Any = None,
        color: Any = None,
        vertex_values: Any = None,
        meshdata: Any = None,
        normals: Any = None,
        *,
        texture: Any = None,
        texcoords: Any = None,
    ) -> None:
        """Copy each array once. As in vispy, an array that is left out is dropped.

        The faces are checked, which blocks. With both a ``texture`` and ``texcoords``, which has a
        row for each vertex, the mesh's colour is multiplied by the texture.
        """
        given = vertices, faces, normals, vertex_colors, face_colors, vertex_values, texcoords
        arrays = dict(zip(_GIVEN, given, strict=True))
        host_mesh = self._host_mesh
        if meshdata is None:
            host_mesh = None
        else:
            if host_mesh is None or host_mesh.meshdata is not meshdata:
                host_mesh = HostMesh(meshdata)
            arrays = {"normals": normals, "texcoords": texcoords, **host_mesh.read()}
        color = None if color is None else Color(color)
        self.update_data(**arrays, texture=texture)
        if color is not None:
            self.color = color
        self._host_mesh = host_mesh

    def update_data(self, **changed: Any) -> None:
        """As ``set_data`` for the arrays, but what is left out stays as it is."""
        if unknown := changed.keys() - {*_GIVEN, "texture"}:
            raise TypeError(f"update_data() got an unexpected keyword argument {min(unknown)!r}")
        self._geometry.refuse_capture(*changed.values())
        if self._host_mesh is not None and not changed.keys() >= set(_GIVEN):
            self._take_edits(keep=False)
        arrays: dict[str, ArrayInfo | None] = {
            name: None if value is None else _inputs.look_at(name, value)
            for name, value in changed.items()
            if name != "texture"
        }
        for name in ("vertex_colors", "face_colors"):
            # vispy draws a NumPy array of any type as fractions, so that picture stays.
            if (colors := arrays.get(name)) and _inputs.is_foreign(colors.array):
                arrays[name] = _inputs.require_fractions(name, _inputs.as_fractions(colors))
        if "texture" in changed:
            arrays["texture"] = texels_of("texture", changed["texture"], 2)
            if len(arrays) == 1:  # nothing that is derived from the others has changed
                self._geometry.set(arrays)
                self.update()
                return
        highest = self._check(arrays)
        self._geometry.set(arrays)
        if "faces" in arrays:
            self._has_no_faces = arrays["faces"] is not None and arrays["faces"].is_empty
        self._highest_index = highest
        self._note_change()

    def _check(self, arrays: dict[str, ArrayInfo | None]) -> int:
        """Gives the highest index of the faces that the mesh would then have."""
        both = [arrays.get(name, self._buffers[name]) for name in _GIVEN]
        shapes = {
            name: one.shape
            for name, one in zip(_GIVEN, both, strict=True)
            if one is not None and one.shape is not None
        }
        if self._has_no_faces and "faces" not in arrays:
            shapes["faces"] = 0, 3
        faces = arrays.get("faces")
        highest = _inputs.highest_index("faces", faces) if faces else self._highest_index
        if "vertices" in shapes and not any(0 in shapes.get(name, ()) for name in _GIVEN[:2]):
            check_shapes(shapes)
            if "faces" in shapes and highest >= shapes["vertices"][0]:
                raise invalid(
                    f"a face has the index {highest}, of {shapes['vertices'][0]} vertices"
                )
        return highest

    def _note_change(self) -> None:
        self._host_mesh = self._derived_for = self._value_range = None
        self._is_announced = self._geometry.may_be_edited = False
        canvas = self._geometry.canvas
        if canvas is not None and canvas.on_thread:
            self._derive()  # now, so that it goes over in this frame's one hand-off
        self.update()

    @contextlib.contextmanager
    def acquire(self, name: str) -> Iterator[Any]:
        """For a ``with`` block: a float32 view of an array that is drawn, to compute on in place.

        ``name`` is that of any array but ``faces`` and ``texture``.
        """
        allowed = ("vertices", "normals", *COLORS, "texcoords")
        self._take_edits(keep=False)
        with (
            contextlib.ExitStack() as afterwards,
            self._geometry.acquire_one_of(allowed, name) as view,
        ):
            afterwards.callback(self._note_change)
            yield view

    def attach(self, filt: Any, view: Any = None) -> None:
        """Attach a filter, as in vispy."""
        if type(filt) in _COUNT_FACES:
            _private.attach_through(filt, lambda mesh: SeenByFilter(mesh, self._count_faces))
        elif isinstance(filt, filters.ShadingFilter):
            _private.attach_through(filt, lambda mesh: SeenByFilter(mesh, None))
        super().attach(filt, view)

    def detach(self, filt: Any, view: Any = None) -> None:
        """Detach a filter, as in vispy."""
        super().detach(filt, view)
        _private.attach_directly(filt)

    @property
    def mesh_data(self) -> Any:
        """A copy of the mesh on the host. After changing it, call ``mesh_data_changed``."""
        if self._host_mesh is None:
            given = {name: self._buffers[name] for name in ("vertices", "faces", *COLORS)}
            arrays = {name: on_host(one.read()) for name, one in given.items() if one.shape}
            self._host_mesh = HostMesh.of(arrays)
        if not self._is_announced:  # vispy reads it at the draw, and so shows edits until then
            self._geometry.may_be_edited = True
        return self._host_mesh.hand_out()

    def mesh_data_changed(self) -> None:
        """Take up changes to ``mesh_data``, and tell the filters."""
        if (host_mesh := self._host_mesh) is not None:
            self._take_edits(keep=True)
            self._geometry.may_be_edited = host_mesh.is_handed_out
        self._is_announced = False
        self.update()

    def _take_edits(self, *, keep: bool) -> None:
        """Without ``keep``, ``mesh_data`` is about to go, and counts only if it was handed out."""
        host_mesh = self._host_mesh
        if (
            host_mesh is not None
            and (keep or host_mesh.is_handed_out)
            and not host_mesh.is_unedited
        ):
            self._host_mesh = None
            try:
                Mesh.update_data(self, **host_mesh.read())
            finally:
                self._host_mesh = host_mesh

    def _catch_up(self) -> None:
        if self._geometry.may_be_edited:
            self._geometry.may_be_edited = False
            self._take_edits(keep=True)
        self._derive()

    def _count_faces(self) -> int:
        faces, vertices = self._buffers["faces"], self._buffers["vertices"]
        return 0 if self._has_no_faces else (faces.rows or vertices.rows) // 3

    def _is_by_corner(self, name: str) -> bool:
        """Whether those colours or values have a row for each corner of each face."""
        shape = self._buffers[name].shape or ()
        return shape[1:] == (3,) if name == "vertex_values" else len(shape) == 3

    def _first_of(self, *names: str) -> str | None:
        return next((name for name in names if self._buffers[name].shape is not None), None)

    def _derive(self) -> None:
        attached = _private.filters_of(self)
        colors, buffers = self._first_of(*COLORS), self._buffers
        by_corner = any(isinstance(one, _NEED_CORNERS) for one in attached)
        by_corner |= colors is not None and (colors == "face_colors" or self._is_by_corner(colors))
        smooth = any(
            isinstance(one, filters.ShadingFilter) and one.shading == "smooth" for one in attached
        )
        if self._has_no_faces or self._derived_for == (by_corner, smooth):
            return
        self._geometry.refuse_capture()
        made: dict[str, Any] = dict.fromkeys(_DERIVED)
        with contextlib.ExitStack() as stack:

            @functools.cache
            def view(name: str) -> Any:
                return buffers[name].shape and stack.enter_context(buffers[name].view())

            vertices, faces = buffers["vertices"], buffers["faces"]
            are_triangles = vertices.columns == 3 and (faces.rows or vertices.rows) % 3 == 0
            if smooth and are_triangles and buffers["normals"].shape is None:
                made["computed_normals"] = _derived.vertex_normals(view("vertices"), view("faces"))
            if by_corner and vertices.shape and faces.shape:
                made["corners"] = _derived.at_corners(view("vertices"), view("faces"))
                normals = view("normals") if smooth else None
                if (
                    normals := made["computed_normals"] if normals is None else normals
                ) is not None:
                    made["corner_normals"] = _derived.at_corners(normals, view("faces"))
                if buffers["texcoords"].shape:
                    made["corner_texcoords"] = _derived.at_corners(view("texcoords"), view("faces"))
                if colors and colors != "face_colors" and not self._is_by_corner(colors):
                    name = colors.replace("vertex", "corner")
                    made[name] = _derived.at_corners(view(colors), view("faces"))
            if vertices.shape and colors == "face_colors" and not self._is_by_corner(colors):
                made["corner_colors"] = _derived.for_each_corner(view(colors))
            for name, array in made.items():
                buffers[name].set(None if array is None else _inputs.look_at(name, array))
        self._derived_for = by_corner, smooth

    def _bind_colors(self, shader: Any) -> None:
        inputs, given = self._shader_inputs, self._first_of(*COLORS)
        if given is None:
            inputs.set_code(shader, "base_color", "one", lambda: self.color.rgba)
            shader["base_color"] = self.color.rgba
        else:
            colors = self._buffers[self._first_of("corner_colors", "corner_values") or given]
            inputs.set_colors(shader, "base_color", colors.bind(self), colors.columns)
        if given != "vertex_values":
            inputs.set_code(shader, "color_transform", "none", lambda: Function(_AS_IT_IS))
            return
        if self.clim == "auto" and self._value_range is None:
            slot = self._buffers[given]
            with contextlib.nullcontext(slot.read()) if slot.frame else slot.view() as values:
                self._value_range = min_max(values)
        low, high = self._value_range or (0, 1) if self.clim == "auto" else self.clim
        self._limits["low"], self._limits["high"] = float(low), float(high)

        def color_map() -> Any:
            self.shared_program["texture2D_LUT"] = self.cmap.texture_lut()
            return FunctionChain(None, [self._limits, Function(self.cmap.glsl_map)])

        inputs.set_code(shader, "color_transform", self.cmap, color_map)

    def _bind(self, own: Callable[[], bool]) -> bool:
        buffers, shader = self._buffers, self.shared_program.vert
        self._catch_up()
        if buffers["vertices"].shape is None or self._has_no_faces:
            return False
        points = buffers[self._first_of("corners") or "vertices"]
        self._shader_inputs.set_points(shader, points.bind(self), points.columns)
        indexed = points is buffers["vertices"] and buffers["faces"].shape is not None
        _private.set_indices(self, buffers["faces"].bind(self) if indexed else None)
        self._bind_colors(shader)
        texcoords = self._first_of("corner_texcoords", "texcoords")
        self._mesh_texture.apply(self, texcoords and buffers[texcoords].bind(self))
        normals = self._first_of("corner_normals", "computed_normals", "normals")
        fit = normals is not None and buffers[normals].rows == points.rows
        for one in _private.filters_of(self):
            if isinstance(one, filters.ShadingFilter):
                normal = buffers[normals].bind(self) if normals and fit else (0.0, 0.0, 1.0)
                self._shader_inputs.set(one.vshader, "normal", normal)
        if not self._is_announced:
            self._is_announced = True
            self.events.data_updated()
        _private.skip_mesh_upload(self)
        return own()
