"""Every use of fastplotlib's private names, so that its graphics take GPU arrays.

Importing fastplotlib starts wgpu and a GUI toolkit, so it is changed only when the application
imports it. Each replacement leaves all other data to fastplotlib's own function.
"""

import functools
import importlib.machinery
import sys
import warnings
from typing import Any

import numpy as np

from .. import InvalidArgumentError, UnsupportedError, empty
from ..adapter import ArrayInfo, make_error
from ._data import GpuData, is_on_gpu
from ._resources import Buffer, Contents, Texture

TESTED = "0.7"


class _Finder:
    """Finds fastplotlib as Python would, and adapts it once it has loaded."""

    def find_spec(self, name: str, *where: Any) -> importlib.machinery.ModuleSpec | None:
        if name != "fastplotlib":
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, (finder.find_spec(name, *where) for finder in others)), None)
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_adapt(module: Any) -> None:
                load(module)
                if module.__name__ == name:  # a loader may serve many modules
                    _adapt(module)

            spec.loader.exec_module = load_and_adapt
        return spec  # type: ignore[no-any-return]


@functools.cache
def adapt_when_imported() -> None:
    if (fastplotlib := sys.modules.get("fastplotlib")) is not None:
        _adapt(fastplotlib)
    else:
        sys.meta_path.insert(0, _Finder())


@functools.cache
def _adapt(fastplotlib: Any) -> None:
    if not fastplotlib.__version__.startswith(f"{TESTED}."):
        # No error, since the application may give its GPU arrays to pygfx alone.
        message = (
            f"gpubaton.pygfx is for fastplotlib {TESTED}, so the graphics of "
            f"{fastplotlib.__version__} do not take GPU arrays"
        )
        warnings.warn(message, RuntimeWarning, stacklevel=3)
        return
    _adapt_positions(fastplotlib.graphics.features.VertexPositions)
    _adapt_textures(fastplotlib.graphics.features.TextureArray, fastplotlib.utils.ColorspacesRGB)
    _adapt_images(fastplotlib.graphics.image)


def _is_ours(data: Any) -> bool:
    return isinstance(data, Contents) or is_on_gpu(data)


def _columns(shape: tuple[int, ...]) -> int | slice:
    """Where an array goes among x, y and z."""
    if len(shape) == 1:
        return 1
    if shape[1:] not in ((2,), (3,)):
        cause = f"positions have shape (N,), (N, 2) or (N, 3), and not {shape}"
        raise make_error(InvalidArgumentError, cause)
    return slice(2 if shape[1] == 2 else None)


def _as_positions(data: Any) -> Buffer:
    if isinstance(data, Contents):
        if not (isinstance(data, Buffer) and data.format == "3xf4"):
            raise make_error(InvalidArgumentError, "positions must be a Buffer of (N, 3) float32")
        return data
    shape = ArrayInfo.of(data).shape
    columns = _columns(shape)
    with empty((shape[0], 3), "float32") as zeros:
        zeros.fill(0)
        buffer = Buffer(zeros)
    if len(shape) == 1:
        buffer.data[:, 0] = np.arange(shape[0])
    buffer.data[:, columns] = data
    return buffer


def _adapt_positions(kind: Any) -> None:
    own_init, own_set = kind.__init__, kind.set_value

    def init(self: Any, data: Any, property_name: str = "data") -> None:
        if type(self) is kind and _is_ours(data):
            super(kind, self).__init__(_as_positions(data), property_name=property_name)
        else:
            own_init(self, data, property_name)

    def set_value(self: Any, graphic: Any, value: Any) -> None:
        if type(self) is not kind or not _is_ours(value):
            own_set(self, graphic, value)
            return
        shape = None if isinstance(value, Contents) else ArrayInfo.of(value).shape
        if isinstance(self.value, GpuData) and shape and shape[0] == len(self):
            self.value[:, _columns(shape)] = value
        else:
            graphic.world_object.geometry.positions = self._fpl_buffer = _as_positions(value)
            if getattr(graphic, "cmap_transform", None) is not None:  # it has a value a point
                graphic.cmap_transform = graphic.cmap_transform
        self._emit_event(self._property_name, slice(None), value)

    kind.__init__, kind.set_value = init, set_value


def _hold(tiles: Any, data: Any) -> None:
    """Make a ``TextureArray`` one tile, which has that data."""
    texture = data
    if not isinstance(data, Contents):
        given = ArrayInfo.of(data)
        as_stored = given.copy("float32") if given.dtype in ("int64", "uint64") else data
        texture = Texture(as_stored, dim=2, colorspace=tiles._colorspace)
    if not (isinstance(texture, Texture) and texture.dim == 2):
        raise make_error(InvalidArgumentError, "an image must be a Texture with dim=2")
    tiles._value, tiles._shape, tiles._cpu_buffer = texture.data, texture.data.shape, True
    tiles._texture_limit_2d = max(texture.size)
    tiles._row_indices = tiles._col_indices = np.zeros(1, int)
    tiles._buffer, tiles._iter = np.full((1, 1), texture, object), None


def _adapt_textures(kind: Any, colorspaces: Any) -> None:
    own_init = kind.__init__

    def init(self: Any, data: Any, property_name: str = "data", *rest: Any, **more: Any) -> None:
        if not _is_ours(data):
            own_init(self, data, property_name, *rest, **more)
            return
        super(kind, self).__init__(property_name=property_name)
        self._colorspace = colorspaces(getattr(data, "colorspace", more.get("colorspace", "srgb")))
        _hold(self, data)

    kind.__init__ = init


def _replace_image(graphic: Any, data: Any) -> None:
    shape = data.data.shape if isinstance(data, Contents) else ArrayInfo.of(data).shape
    if len(shape) != len(graphic.data.shape):
        cause = f"an image of shape {graphic.data.shape} cannot take a GPU array of shape {shape}"
        raise make_error(UnsupportedError, cause, "add a new image to go between grey and colour")
    _hold(graphic.data, data)
    graphic._remove_group_graphic_map(graphic.world_object)
    graphic.world_object.clear()
    graphic.world_object.add(*graphic._create_tiles())
    graphic._add_group_graphic_map(graphic.world_object)
    event = sys.modules["fastplotlib"].GraphicFeatureEvent
    graphic.data._call_event_handlers(event("data", {"key": slice(None), "value": data}))


def _adapt_images(module: Any) -> None:
    own_data, own_limits = module.ImageGraphic.data, module.quick_min_max

    def set_data(self: Any, data: Any) -> None:
        held = self.data.value
        fits = isinstance(held, GpuData) and held.shape == tuple(getattr(data, "shape", ()))
        if _is_ours(data) and not fits:
            _replace_image(self, data)
        else:
            own_data.fset(self, data)

    def limits(data: Any, *rest: Any, **more: Any) -> Any:
        return data.limits() if isinstance(data, GpuData) else own_limits(data, *rest, **more)

    module.ImageGraphic.data, module.quick_min_max = own_data.setter(set_data), limits
