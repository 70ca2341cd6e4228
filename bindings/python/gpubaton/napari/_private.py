"""Every use of napari's private names: the functions that are replaced, and what they read.

Each replacement gets napari's own function first, and leaves all but GPU arrays to it. napari
and vispy are imported by name when they are needed, so this module loads without them.
"""

import dataclasses
import functools
import importlib
import itertools
import math
import pkgutil
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import UnavailableError, UnsupportedError
from ..adapter import make_error
from . import _labels, _summaries
from ._slice import GpuSlice, is_on_gpu

TESTED = "0.10"
REMEDY = "install gpubaton[napari]"

FIELD = "layers._scalar_field.scalar_field"
REQUEST = "layers._scalar_field._slice:_ScalarFieldSliceRequest"
LABELS = "layers.labels.labels:Labels"
HISTOGRAM = "components.histogram:HistogramModel"

Own = Callable[..., Any]
_replacements: list[tuple[str, Own]] = []
_adopted: weakref.WeakSet[Any] = weakref.WeakSet()


def _find(path: str) -> Any:
    return pkgutil.resolve_name(f"napari.{path}")


def _replaces(*paths: str) -> Callable[[Own], Own]:
    def note(replacement: Own) -> Own:
        _replacements.extend((path, replacement) for path in paths)
        return replacement

    return note


def _bound(replacement: Own, own: Own) -> Own:
    @functools.wraps(own)
    def call(*arguments: Any, **options: Any) -> Any:
        return replacement(own, *arguments, **options)

    return call


def _check_release() -> None:
    try:
        version = importlib.import_module("napari").__version__
    except ImportError as error:
        raise make_error(UnavailableError, f"napari cannot be imported: {error}", REMEDY) from error
    if not version.startswith(f"{TESTED}."):
        cause = f"gpubaton works with napari {TESTED}.x, and this is {version}"
        raise make_error(UnsupportedError, cause, REMEDY)
    try:
        importlib.import_module("qtpy")
    except ImportError as error:
        raise make_error(UnavailableError, "napari has no Qt", "install PyQt6") from error


@functools.cache
def install() -> None:
    """Replace all of the functions, or none if one is missing."""
    _check_release()
    found = []
    for path, replacement in _replacements:
        module, _, dotted = path.partition(":")
        owner, _, name = dotted.rpartition(".")
        try:
            found.append((_find(f"{module}:{owner}"), name, _bound(replacement, _find(path))))
        except (ImportError, AttributeError) as error:
            raise make_error(UnsupportedError, f"this napari has no {path}", REMEDY) from error
    for target, name, function in found:
        setattr(target, name, function)


# ---- Taking the data. napari expects NumPy's `size`, `ndim` and `dtype` of it. ----


def _levels(layer: Any) -> list[Any]:
    return list(layer.data) if layer.multiscale else [layer.data]


@_replaces(
    f"{FIELD}:guess_multiscale",
    "layers.labels.labels:guess_multiscale",
    "layers.utils.stack_utils:guess_multiscale",
)
def _guess_multiscale(own: Own, data: Any) -> Any:
    if is_on_gpu(data):
        return False, data
    if isinstance(data, list | tuple) and len(data) > 1 and any(map(is_on_gpu, data)):
        sizes = [math.prod(level.shape) for level in data]
        if any(finer <= coarser for finer, coarser in itertools.pairwise(sizes)):
            raise ValueError(f"each level must be smaller than the last, but the sizes are {sizes}")
        return True, _find("layers._multiscale_data:MultiScaleData")(data)
    return own(data)


@_replaces("layers._multiscale_data:assert_protocol")
def _check_level(own: Own, level: Any, *arguments: Any) -> None:
    if not is_on_gpu(level):
        own(level, *arguments)


@_replaces("layers.utils.stack_utils:slice_from_axis")
def _take_channel(own: Own, array: Any, *, axis: int, element: int) -> Any:
    if not is_on_gpu(array):
        return own(array, axis=axis, element=element)
    return array[(slice(None),) * (axis % len(array.shape)) + (element,)]


@_replaces(f"{LABELS}._ensure_int_labels")
def _take_masks_as_bytes(own: Own, layer: Any, data: Any) -> Any:
    def convert(level: Any) -> Any:
        is_mask = is_on_gpu(level) and GpuSlice(level).dtype == bool
        return GpuSlice(level).view("uint8").array if is_mask else level

    taken = own(layer, data)
    return list(map(convert, taken)) if isinstance(taken, list) else convert(taken)


# ---- Slicing ----


@_replaces(f"{FIELD}:_make_level_materializer")
def _keep_levels_on_gpu(own: Own, levels: Any) -> Any:
    to_host = own(levels)
    if not any(map(is_on_gpu, levels)):
        return to_host
    return lambda level: levels[level] if is_on_gpu(levels[level]) else to_host(level)


@_replaces(f"{REQUEST}._project_thick_slice")
def _cut(own: Own, request: Any, data: Any, data_slice: Any, disp_slice: Any = None) -> Any:
    if not is_on_gpu(data):
        return own(request, data, data_slice, disp_slice)
    shown, mode = request.slice_input.displayed, str(request.projection_mode)
    if mode == "none":
        key = request._point_to_slices(data_slice.point)
    else:
        key = request._data_slice_to_slices(data_slice, shown)
    if disp_slice is not None:
        key = tuple(disp_slice[axis] if axis in shown else one for axis, one in enumerate(key))
    cut = GpuSlice(data[key])
    return cut if mode == "none" else cut.project(mode, tuple(request.slice_input.not_displayed))


@_replaces(f"{REQUEST}.__call__")
def _respond(own: Own, request: Any) -> Any:
    response = own(request)
    whole = response.thumbnail.raw
    if not isinstance(whole, GpuSlice):
        return response
    small = _summaries.thumbnail(whole, whole.ndim - request.rgb)
    return dataclasses.replace(response, thumbnail=response.thumbnail.from_view(small))


# ---- Contrast limits and the histogram ----


@_replaces("layers.image.image:calc_data_range")
def _find_range(own: Own, data: Any, rgb: bool = False, dtype: Any = None) -> Any:
    data = GpuSlice(data) if is_on_gpu(data) else data
    if not isinstance(data, GpuSlice) or "uint8" in (str(dtype), str(data.dtype)):
        return own(data, rgb=rgb, dtype=dtype)  # of uint8 it reads no value
    return _summaries.value_range(data)


@_replaces(f"{FIELD}:ScalarFieldBase._post_init")
def _set_first_limits(own: Own, layer: Any) -> None:
    """From the whole array, as for NumPy's. napari would look at the first slice alone."""
    if layer._should_calc_clims and is_on_gpu(layer.data):
        layer._should_calc_clims = False
        has_default_threshold = layer.iso_threshold == sum(layer.contrast_limits_range) / 2
        low, high = layer.contrast_limits_range = layer._calc_data_range()
        layer.contrast_limits = low, high
        if has_default_threshold:
            layer.iso_threshold = low + (high - low) / 2
    own(layer)


@_replaces(f"{HISTOGRAM}._get_data")
def _choose_samples(own: Own, model: Any) -> Any:
    layer = model._layer
    if not isinstance(layer, _find("layers:Image")):
        return own(model)
    data = layer._slice.image.raw if model.mode == "canvas" else _levels(layer)[-1]
    data = GpuSlice(data) if is_on_gpu(data) else data
    if not isinstance(data, GpuSlice):
        return own(model)
    return _summaries.thin_out(data, model.max_samples, data.ndim - layer.rgb)


@_replaces(f"{HISTOGRAM}._rgb_to_luminance")
def _find_luminance(own: Own, model: Any, data: Any) -> Any:
    return _summaries.luminance(data) if isinstance(data, GpuSlice) else own(model, data)


@_replaces(f"{HISTOGRAM}._calc_histogram")
def _count(own: Own, model: Any, data: Any, range_min: float, range_max: float) -> Any:
    if not isinstance(data, GpuSlice):
        return own(model, data, range_min, range_max)
    edges, _ = own(model, np.zeros(0, data.dtype), range_min, range_max)
    counts = _summaries.histogram(data, edges)
    return edges, (np.log10(counts + 1) if model.log_scale else counts).astype("float32")


# ---- Labels ----


@_replaces(f"{LABELS}._raw_to_displayed")
def _number_colors(own: Own, layer: Any, raw: Any, data_slice: Any = None) -> Any:
    if not isinstance(raw, GpuSlice):
        return own(layer, raw, data_slice)
    if layer.contour and raw.ndim == 2:
        return own(layer, raw.fetch_for("finds the contours of labels"), data_slice)
    if raw.dtype.itemsize <= 2:
        return raw.view(f"uint{8 * raw.dtype.itemsize}")
    colormap = layer.colormap
    if isinstance(colormap, _find("utils.colormaps:DirectLabelColormap")):
        table = colormap._values_mapping_to_minimum_values_set()[0]
        codes = _labels.look_up(raw, {key: code for key, code in table.items() if key is not None})
    elif colormap.use_selection:
        selected = np.array([colormap.selection])
        codes = _labels.look_up(raw, {selected.item(): colormap._data_to_texture(selected).item()})
    else:
        codes = _labels.cycle(raw, len(colormap.colors) - 1, colormap.background_value)
    return codes.astype(layer._slice_dtype())


@_replaces(f"{LABELS}._reset_editable")
def _disable_tools(own: Own, layer: Any) -> None:
    if is_on_gpu(layer.data):
        layer.editable = False
    else:
        own(layer)


@_replaces(*(f"{LABELS}.{name}" for name in ("paint", "paint_polygon", "fill", "data_setitem")))
def _refuse_edit(own: Own, layer: Any, *arguments: Any, **options: Any) -> Any:
    if any(map(is_on_gpu, _levels(layer))):
        raise make_error(
            UnsupportedError,
            f"Labels.{own.__name__} cannot edit a GPU array",
            "change the array and call refresh(), or give the layer a NumPy array",
        )
    return own(layer, *arguments, **options)


# ---- Saving ----


class _Saved:
    """A layer as a writer sees it. With a GPU array, that would empty the file and then fail."""

    def __init__(self, layer: Any) -> None:
        self._layer = layer

    def as_layer_data_tuple(self) -> tuple[Any, ...]:
        data, state, kind = self._layer.as_layer_data_tuple()
        levels = [
            GpuSlice(level).fetch() if is_on_gpu(level) else level for level in _levels(self._layer)
        ]
        return type(data)(levels) if self._layer.multiscale else levels[0], state, kind


@_replaces("plugins._npe2:write_layers")
def _save_from_host(own: Own, path: Any, layers: Any, *arguments: Any, **options: Any) -> Any:
    def has_gpu_data(layer: Any) -> bool:
        return isinstance(layer, _find(f"{FIELD}:ScalarFieldBase")) and any(
            map(is_on_gpu, _levels(layer))
        )

    layers = [_Saved(layer) if has_gpu_data(layer) else layer for layer in layers]
    return own(path, layers, *arguments, **options)


# ---- Drawing ----


def _draw_from_gpu(own: Own, data: Any, *arguments: Any, **options: Any) -> None:
    own(data.for_texture() if isinstance(data, GpuSlice) else data, *arguments, **options)


@_replaces(
    "_vispy.visuals.image:Image.set_data",
    "_vispy.visuals.labels:LabelNode.set_data",
    "_vispy.visuals.volume:Volume.set_data",
)
def _adopt_node(own: Own, node: Any, data: Any, *arguments: Any, **options: Any) -> None:
    """At its first GPU slice. From then on the node's ``set_data`` is an attribute of its own."""
    if not isinstance(data, GpuSlice):
        own(node, data, *arguments, **options)
        return
    importlib.import_module("gpubaton.vispy").adopt(node)
    node.set_data = _bound(_draw_from_gpu, node.set_data)
    _adopted.add(node)
    node.set_data(data, *arguments, **options)


@_replaces("_vispy.layers.tiled_image:TiledImageNode.set_data")
def _tile_on_host(own: Own, node: Any, data: Any) -> None:
    purpose = "tiles an image that is too large for one texture"
    own(node, data.fetch_for(purpose) if isinstance(data, GpuSlice) else data)


@_replaces("_vispy.layers.labels:VispyLabelsLayer._on_partial_labels_update")
def _show_stroke(own: Own, visual: Any, event: Any) -> None:
    """For NumPy labels on a layer that had GPU labels: an adopted texture is written whole."""
    if visual.node in _adopted:
        visual._on_data_change()
    else:
        own(visual, event)


@_replaces("_vispy.canvas:VispyCanvas._clean_and_update_scenegraph")
def _delete_in_own_context(own: Own, canvas: Any) -> None:
    """napari deletes a removed layer's GL objects in whichever context is current.

    With a second canvas, those of the same names would be lost there, gpubaton's among them.
    """
    canvas._scene_canvas.set_current()
    own(canvas)
