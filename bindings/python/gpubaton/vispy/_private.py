"""Every use of vispy's private names. Importing this checks that they are all there."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

try:
    import vispy
except ImportError as missing:
    raise ImportError("gpubaton.vispy needs vispy; pip install 'gpubaton[vispy]'") from missing

from vispy import gloo, scene, visuals
from vispy.gloo import glir

from .. import GL

_TESTED = "0.16.2 and 0.17"
_NEEDED = {
    "app.Canvas": "_backend _closed _vispy_set_current",
    "scene.SceneCanvas": "_draw_scene draw_visual",
    "scene.cameras.perspective.PerspectiveCamera": "_projection",
    "gloo.globject.GLObject": "_glir _GLIR_TYPE",
    "gloo.Program": "_user_variables _pending_variables _code_variables",
    "gloo.texture.BaseTexture": "_internalformat",
    "gloo.glir.GlirQueue": "_shared _commands",
    "gloo.glir.GlirObject": "_handle",
    "visuals.shaders.ModularProgram": "_need_build _variables",
    "visuals.Visual": "_prepare_draw _compute_bounds _index_buffer _vshare _filters",
    "visuals.filters.ShadingFilter": "_attach",
    "visuals.BaseVisual": "_bounds_changed",
    "visuals.CompoundVisual": "_subvisuals",
    "visuals.MarkersVisual": "_shaders _data _method _symbol_shader_values",
    "visuals.ImageVisual": "_texture _data",
    "visuals.ComplexImageVisual": "_data_is_complex",
    "visuals.VolumeVisual": "_texture _last_data",
    "visuals.LineVisual": "_line_visual _changed _pos _color _connect _interpret_color",
    "visuals.line.line._AggLineVisual": "_parent",
    "visuals.MeshVisual": "_data_changed",
    "geometry.MeshData": "_vertices _vertices_indexed_by_faces _vertex_colors_indexed_by_faces "
    "_face_colors_indexed_by_faces _vertex_values_indexed_by_faces",
    "visuals.line.line._GLLineVisual": "_connect _connect_ibo",
    "visuals._scalable_textures.CPUScaledTextureMixin": "_clim _data_limits _data_dtype",
}


def _misfit(what: str) -> ImportError:
    return ImportError(
        f"gpubaton.vispy does not fit vispy {vispy.__version__}, which has no {what}; "
        f"it is tested with vispy {_TESTED}"
    )


def _check_names() -> None:
    """Instance attributes show only as names in the code of a class's methods."""
    for path, names in _NEEDED.items():
        found: Any = vispy
        for part in path.split("."):
            found = getattr(found, part, None)
        if found is None:
            raise _misfit(path)
        known = set(dir(found))
        for _, method in inspect.getmembers(found, inspect.isfunction):
            known |= set(method.__code__.co_names)
        if absent := sorted(set(names.split()) - known):
            raise _misfit(f"{path}.{absent[0]}")


_check_names()


# ---- Canvases ------------------------------------------------------------------------------------


def is_closed(canvas: Any) -> bool:
    return bool(canvas._closed)


def make_current(canvas: Any) -> None:
    """Unlike ``set_current``, it leaves vispy's record of framebuffers alone."""
    canvas._backend._vispy_set_current()


def draw_scene(canvas: Any) -> None:
    canvas._draw_scene()


def draw_scenes_within(canvas: Any, block: Callable[[], AbstractContextManager[None]]) -> None:
    """Have a ``SceneCanvas`` draw its visuals inside ``with block()``, for a window or a render."""
    own = canvas.draw_visual

    def draw_visual(*arguments: Any, **options: Any) -> None:
        with block():
            own(*arguments, **options)

    canvas.draw_visual = draw_visual


def projection_of(camera: Any) -> Any:
    """The 4 by 4 projection of a 3D camera, for row vectors. None for anything else."""
    is_3d = isinstance(camera, scene.cameras.perspective.PerspectiveCamera)
    return camera._projection.matrix if is_3d else None


def _driver_object(thing: Any, canvas: Any) -> Any:
    canvas.context.glir.associate(thing.glir)
    canvas.context.flush_commands()
    return canvas.context.shared.parser.get_object(thing.id)


def gl_name(thing: Any, canvas: Any) -> int | None:
    """Runs the object's queued commands first. None if it belongs to another context."""
    mine = thing.glir._shared is canvas.context.glir._shared
    unborn = ("CREATE", thing.id, thing._GLIR_TYPE) in (
        command for command in thing.glir._shared._commands if command[0] == "CREATE"
    )
    if not (mine or unborn or canvas.context.shared.parser.get_object(thing.id)):
        return None
    return int(_driver_object(thing, canvas).handle)


# ---- gloo objects over our storage ---------------------------------------------------------------


def _ignore(*arguments: object) -> None:
    pass


def _parts(visual: Any) -> Iterator[Any]:
    if isinstance(visual, visuals.CompoundVisual):
        for part in visual._subvisuals:
            yield from _parts(part)
    else:
        yield visual


def point_at(thing: Any, name: int, visual: Any, canvas: Any) -> None:
    """Make a gloo buffer or texture of ``visual`` stand for a GL name that stays ours."""
    driver = _driver_object(thing, canvas)
    driver.delete()
    driver._handle = name
    driver.delete = driver.set_size = driver.set_data = _ignore
    if isinstance(thing, gloo.texture.BaseTexture):
        thing.interpolation, thing.wrapping = thing.interpolation, thing.wrapping
    for part in _parts(visual):  # a program remembers the name that it was given
        for program in part.shared_program:
            for variable, value in list(program._user_variables.items()):
                if value is thing:
                    program[variable] = thing


def _gloo_objects(visual: Any) -> list[Any]:
    found: list[Any] = []
    for part in _parts(visual):
        found += [part._index_buffer, *vars(part).values()]
        for program in part.shared_program:
            found += [program, *program._user_variables.values()]
            found += [*program._pending_variables.values()]
            found += [variable.value for variable in program._variables]
        for attached in filters_of(part):
            found += vars(attached).values()
    things = (getattr(one, "base", one) for one in found if isinstance(one, gloo.globject.GLObject))
    return list({thing.id: thing for thing in things}.values())


def _contents(thing: Any, name: int, gl: GL) -> list[tuple[Any, ...]]:
    """The commands that give a new object the contents of this one."""
    if isinstance(thing, gloo.texture.BaseTexture):
        with gl.wrap_texture(name) as texture:
            texels = texture.download().reshape(thing.shape)
        size = "SIZE", thing.id, thing.shape, thing.format, thing.internalformat
        return [size, ("DATA", thing.id, (0,) * (texels.ndim - 1), texels)]
    if not getattr(thing, "nbytes", 0):
        return []
    with gl.wrap_buffer(name) as buffer:
        return [("SIZE", thing.id, thing.nbytes), ("DATA", thing.id, 0, buffer.download())]


def uproot(visual: Any, canvas: Any, gl: GL) -> None:
    """Make the visual's programs, tables and quads as new, so that any context can create them.

    vispy sends each object's contents once and forgets them, so they are read back.
    """
    canvas.context.flush_commands()
    saved = []
    for thing in _gloo_objects(visual):
        driver = canvas.context.shared.parser.get_object(thing.id)
        if isinstance(driver, glir.GlirObject):
            ours = driver.delete is _ignore
            saved.append((thing, [] if ours else _contents(thing, int(driver.handle), gl)))
    for thing, commands in saved:
        canvas.context.glir.command("DELETE", thing.id)
        thing._glir = glir.GlirQueue()
        for command in [("CREATE", thing.id, thing._GLIR_TYPE), *commands]:
            thing.glir.command(*command)
        if isinstance(thing, gloo.texture.BaseTexture):
            thing.interpolation, thing.wrapping = thing.interpolation, thing.wrapping
        elif isinstance(thing, visuals.shaders.ModularProgram):
            thing._pending_variables.update(thing._user_variables)
            thing._user_variables, thing._code_variables, thing._need_build = {}, {}, True
    canvas.context.flush_commands()


# ---- Visuals -------------------------------------------------------------------------------------

Bounds = tuple[Any, Any] | None


def intercept(
    visual: Any,
    prepare: Callable[[Callable[[], bool]], bool],
    after_draw: Callable[[], None],
    bounds: Callable[[int, Callable[[], Bounds]], Bounds],
) -> None:
    """Replace the visual's preparation for a draw, and its bounds. Each is passed the original."""
    own_prepare, own_draw, own_bounds = visual._prepare_draw, visual.draw, visual._compute_bounds

    def draw() -> None:
        try:
            own_draw()
        finally:
            after_draw()

    visual.draw = draw
    visual._prepare_draw = lambda view=None: prepare(lambda: own_prepare(view) is not False)
    visual._compute_bounds = lambda axis, view: bounds(axis, lambda: own_bounds(axis, view))


class GeometryBounds:
    """A mixin, so that a subclass which overrides vispy's method finds ours through ``super``."""

    _geometry: Any

    def _compute_bounds(self, axis: int, view: Any) -> Bounds:
        found: Bounds = self._geometry.bounds_along(axis)
        return found


def forget_bounds(visual: Any) -> None:
    visual._bounds_changed()


def filters_of(visual: Any) -> list[Any]:
    return [*visual._vshare.filters, *visual._filters]


def set_indices(visual: Any, indices: Any) -> None:
    visual._index_buffer = indices


_MARKER_INPUTS = {
    "a_position": "gpb_point($gpb_pos)",
    "a_fg_color": "gpb_color($gpb_edge_color)",
    "a_bg_color": "gpb_color($gpb_face_color)",
    "a_size": "$gpb_size",
    "a_edgewidth": "$gpb_edge_width * ($gpb_relative == 1 ? a_size : 1.0)",
    "a_symbol": "$gpb_symbol",
}
_MARKER_HELPERS = """
vec3 gpb_point(vec2 point) { return vec3(point, 0.0); }
vec3 gpb_point(vec3 point) { return point; }
vec4 gpb_color(vec3 color) { return vec4(color, 1.0); }
vec4 gpb_color(vec4 color) { return color; }
"""


def _marker_shaders() -> dict[str, str]:
    """vispy's own, with each attribute set from a template variable: an array or one value."""
    vertex = visuals.MarkersVisual._shaders["vertex"]
    for name in _MARKER_INPUTS:
        vertex, found = re.subn(rf"attribute (\w+ {name};)", r"\1", vertex)
        if not found:
            raise _misfit(f"marker attribute {name}")
    inputs = "".join(f"\n    {name} = {value};" for name, value in _MARKER_INPUTS.items())
    vertex, found = re.subn(r"void main ?\(\w*\) ?\{", rf"{_MARKER_HELPERS}\g<0>{inputs}", vertex)
    if not found or re.search(r"^attribute ", vertex, re.MULTILINE):
        raise _misfit("marker shader of the known form")
    return {**visuals.MarkersVisual._shaders, "vertex": vertex}


class MarkersNode(GeometryBounds, scene.visuals.Markers):
    _shaders = _marker_shaders()


SYMBOL_CODES: dict[str, int] = visuals.MarkersVisual._symbol_shader_values


def set_marker_count(markers: Any, count: int) -> None:
    """vispy draws only with ``_data``, and its picking filter takes the count from there."""
    markers._data = {"a_position": np.broadcast_to(np.float32(0), (count, 3))} if count else None


def is_instanced(markers: Any) -> bool:
    return bool(markers._method == "instanced")


def attach_through(filt: Any, wrap: Callable[[Any], Any]) -> None:
    """From now on, the filter is given ``wrap(visual)`` whenever vispy attaches it to a visual."""
    filt._attach = lambda visual: type(filt)._attach(filt, wrap(visual))


def attach_directly(filt: Any) -> None:
    """Undo ``attach_through``."""
    vars(filt).pop("_attach", None)


def line_part(line: Any, own_color: bool, indices: Any) -> Any:
    """The visual that draws a GL line, told to leave alone what we bind."""
    part = line._line_visual
    line._changed["pos"] = False
    line._changed["color"] &= not own_color
    if indices is not None:
        line._changed["connect"] = False
        part._connect, part._connect_ibo = np.empty((0, 2)), indices
    return part


def set_line_array(line: Any, name: str, value: Any) -> None:
    """Set what vispy's ``pos``, ``color`` or ``connect`` gives, and have nothing uploaded."""
    setattr(line, f"_{name}", value)


class _LineOnHost:
    def __init__(self, line: Any, pos: Any, color: Any) -> None:
        self._line, self._pos = line, pos
        self._interpret_color = lambda: line._interpret_color(color)
        self._changed = {"pos": True, "color": True, "connect": True}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._line, name)


def bake_line_from(line: Any, pos: Any, color: Any) -> None:
    """Have an "agg" line drawn from these host arrays. With None for ``color``, it has its own."""
    line._line_visual._parent = _LineOnHost(line, pos, color)


def skip_mesh_upload(mesh: Any) -> None:
    vars(mesh)["_data_changed"] = False


def mesh_forms(meshdata: Any, name: str) -> tuple[Any, Any]:
    """An array of a ``MeshData``, and its form with a row for each corner. Either may be None."""
    return getattr(meshdata, f"_{name}"), getattr(meshdata, f"_{name}_indexed_by_faces")


def set_complex(image: Any, is_complex: bool) -> None:
    image._data_is_complex = is_complex


def host_data(visual: Any) -> Any:
    """What an Image or a Volume was last given."""
    return visual._data if isinstance(visual, visuals.ImageVisual) else visual._last_data


def allow_any_format(visual: Any) -> None:
    """Our texture takes the format of its data, so vispy need not hold the data to its own."""
    texture = visual._texture
    texture.check_data_format = _ignore
    if texture.internalformat is not None:
        texture._internalformat = "rgba"[: texture.shape[-1]] + "32f"


class ScaledTexture:
    """The texture of an Image or a Volume. Where vispy would upload to it, it calls ``resolve``.

    Attributes:
        eight_bit: Whether vispy would scale the data between the limits, and store 8 bits of it.
    """

    def __init__(self, visual: Any, resolve: Callable[[], None]) -> None:
        self.gloo = texture = visual._texture
        self.eight_bit = isinstance(texture, visuals._scalable_textures.CPUScaledTextureMixin)
        own_set_clim = texture.set_clim
        texture.set_clim = lambda clim: own_set_clim(clim) or isinstance(clim, str)
        texture.scale_and_set_data = lambda *arguments, **options: resolve()
        allow_any_format(visual)

    def describe(
        self, dtype: str, channels: int, clim: tuple[float, float], stored: tuple[float, float]
    ) -> None:
        """``stored`` is the two values that 8 bits span."""
        self.gloo._clim, self.gloo._data_dtype = clim, np.dtype(dtype)
        if self.eight_bit:
            self.gloo._data_limits = stored
        else:
            bits = {"uint8": "8", "uint16": "16"}.get(dtype, "32f")
            self.gloo._internalformat = "rgba"[:channels] + bits
