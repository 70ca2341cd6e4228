"""A labels layer of a GPU array looks as one of a NumPy array does, and loses no edit."""

from importlib.util import find_spec

import numpy as np
import pytest
from arrays import to_host
from napari._vispy.utils.gl import get_max_texture_sizes
from napari.utils.colormaps import CyclicLabelColormap, DirectLabelColormap

import gpubaton as gb


@pytest.mark.parametrize("ndisplay", [2, 3])
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32", "uint32", "int64", "uint64"])
def test_fill_update_and_resize(twins, noise, dtype, ndisplay):
    def labels(*shape):
        values = (noise(shape, "int64", 200) - 100) * noise(shape, "int64", 2)
        if dtype == "uint64" and find_spec("numba"):  # napari's own code then rounds to float64
            values = abs(values)
        return values.astype(dtype)

    twins.add("labels", labels(4, 12, 15))
    twins.set_dims(ndisplay=ndisplay)
    twins.check()
    twins.set_data(labels(4, 12, 15))
    twins.check()
    twins.set_data(labels(5, 17, 9))
    twins.check()


@pytest.mark.parametrize("dtype", ["uint8", "int32", "uint64"])
def test_colors(twins, noise, dtype):
    twins.add("labels", noise((12, 15), dtype, 9))
    many = noise((400, 3), high=1)
    for colormap in (
        lambda: CyclicLabelColormap(colors=["black", "red", "blue"], background_value=2),
        lambda: CyclicLabelColormap(colors=many),
        lambda: DirectLabelColormap(color_dict={1: "red", 3: "lime", 7: "red", None: "blue"}),
    ):
        for layer in twins.layers:
            layer.colormap = colormap()
        twins.check()
        twins.set(selected_label=3, show_selected_label=True)
        twins.check()
        twins.set(show_selected_label=False)


def test_multiscale(twins, noise):
    twins.add("labels", [noise((side, side), "int32") for side in (600, 100)])
    twins.check()
    for viewer in twins.viewers:
        viewer.scene.camera.zoom = 4
    twins.check()


@pytest.mark.parametrize("ndisplay", [2, 3])
def test_labels_too_large_for_a_texture_are_thinned_out(twins, noise, ndisplay):
    twins.set_dims(ndisplay=ndisplay)
    with pytest.warns(UserWarning, match="downsampled"):
        twins.add("labels", noise((2, 20, get_max_texture_sizes()[ndisplay - 2] + 8), "int32"))
    for viewer in twins.viewers:
        viewer.scene.camera.zoom = 3
    twins.check()


def test_contours_are_copied_with_one_warning(twins, noise):
    twins.add("labels", noise((2, 4, 5), "int32").repeat(8, 1).repeat(8, 2))
    twins.check()

    def show_contours():
        twins.set(contour=1)
        twins.check()
        twins.set_dims(current_step=(1, 0, 0))
        twins.check()

    with pytest.warns(RuntimeWarning, match="contours") as caught:
        show_contours()
    assert sum("contours" in str(warning.message) for warning in caught) == 1


EDITS = {
    "paint": ((5, 5), 77),
    "fill": ((5, 5), 77),
    "paint_polygon": ([(0, 0), (9, 0), (9, 9)], 77),
    "data_setitem": ((np.array([1]), np.array([2])), 77),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_refused_by_name(twins, noise, name):
    twins.add("labels", noise((12, 15), "int32", 9))
    host, gpu = twins.layers
    gpu.mode = "paint"
    assert (gpu.editable, gpu.mode) == (False, "pan_zoom")
    with pytest.raises(gb.UnsupportedError, match=f"Labels.{name} cannot"):
        getattr(gpu, name)(*EDITS[name])
    assert (to_host(gpu.data) == host.data).all()


def test_painting_works_again_with_a_numpy_array(twins, noise):
    twins.add("labels", noise((22, 25), "int32", 9))
    twins.check()
    twins.set_data(noise((22, 25), "int32", 9), np.copy)
    twins.check()
    assert twins.layers[1].editable
    for layer in twins.layers:
        layer.paint((5, 5), 77)
    twins.check()
