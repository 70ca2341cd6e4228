"""What reaches the host. A `ViewerModel` has no window, so no route adds its own copies."""

import contextlib

import numpy as np
import pytest
import tifffile
from arrays import IS_REAL, to_gpu
from napari._vispy.utils.gl import get_max_texture_sizes
from napari.components import ViewerModel
from npe2 import PluginManager

import gpubaton as gb

THUMBNAIL = 32 * 32


@contextlib.contextmanager
def host_gets(least, most=None):
    before = gb.stats().host_bytes_copied
    yield
    assert least <= gb.stats().host_bytes_copied - before <= (least if most is None else most)


@pytest.mark.parametrize(("kind", "dtype"), [("image", "float32"), ("labels", "int32")])
def test_a_slice_costs_a_thumbnail(noise, kind, dtype):
    viewer, data = ViewerModel(), to_gpu(noise((64, 128, 128), dtype))
    with host_gets(4 * THUMBNAIL, 3 * 4 * THUMBNAIL):
        layer = getattr(viewer, f"add_{kind}")(data)
    assert layer.data is data
    for name, value in ("current_step", (3, 0, 0)), ("order", (0, 2, 1)), ("ndisplay", 3):
        with host_gets(4 * THUMBNAIL, 2 * 4 * THUMBNAIL):
            setattr(viewer.dims, name, value)
    with host_gets(4 * THUMBNAIL):
        layer.refresh()


def test_a_window_adds_only_the_routes_own_copy(twins, noise):
    twins.add("image", noise((16, 64, 64), "uint16"))
    twins.set_dims(ndisplay=3)
    twins.check()
    layer = twins.layers[1]
    staged = 0 if IS_REAL else layer.data.nbytes
    with host_gets(2 * THUMBNAIL + staged):
        layer.refresh()
        twins.gpu.screenshot(flash=False)
    with host_gets(0):
        layer.contrast_limits = 10, 50
        twins.gpu.screenshot(flash=False)


@pytest.mark.parametrize("ndisplay", [2, 3])
def test_the_thumbnail(twins, noise, ndisplay):
    twins.add("image", noise((5, 32, 24)))
    twins.set_dims(ndisplay=ndisplay)
    host, gpu = twins.layers
    assert gpu.thumbnail[..., :3].any()
    assert (gpu.thumbnail == host.thumbnail).all()


@pytest.mark.parametrize("shape", [(40, 50), (40, 50, 3)])
def test_a_hovered_value(twins, noise, shape):
    twins.add("image", noise(shape, "uint16"))
    host, gpu = twins.layers
    with host_gets(host.data[7, 9].nbytes):
        assert np.array_equal(gpu.get_value((7, 9)), host.data[7, 9])
    assert gpu.get_status((7, 9))["value"] == host.get_status((7, 9))["value"]


@pytest.mark.parametrize("kind", ["image", "labels"])
def test_a_hovered_value_in_3d(twins, noise, kind):
    twins.add(kind, noise((10, 20, 30), "uint16"))
    twins.set_dims(ndisplay=3)
    host, gpu = twins.layers
    ray = {"view_direction": np.array([1.0, 0, 0]), "dims_displayed": [0, 1, 2]}
    with host_gets(2 * 10, 2 * 20):
        assert gpu.get_value((5, 7, 9), **ray) == host.get_value((5, 7, 9), **ray) > 0


@pytest.mark.parametrize("mode", ["canvas", "full"])
@pytest.mark.parametrize(("shape", "dtype"), [((3, 40, 50), "float32"), ((40, 50, 3), "uint8")])
def test_a_histogram_costs_its_counts(twins, noise, mode, shape, dtype):
    twins.add("image", noise(shape, dtype))
    host, gpu = (layer.histogram for layer in twins.layers)
    host.mode = gpu.mode = mode
    with host_gets(8 * gpu.bins):
        assert np.array_equal(gpu.counts, host.counts)
    gpu.max_samples = 500
    assert 250 < gpu.counts.sum() <= 500


def test_an_image_too_large_for_a_texture_is_copied_with_a_warning(twins, noise):
    data = noise((40, get_max_texture_sizes()[0] + 8), "uint8", 255)
    with pytest.warns(RuntimeWarning, match="too large for one texture"):
        twins.add("image", data)
    for viewer in twins.viewers:
        viewer.scene.camera.zoom = 2
    twins.check()


def test_numpy_layers_are_left_alone(twins, noise):
    before = gb.stats()
    picture = noise((4, 20, 30))
    twins.host.add_image(picture)
    twins.host.add_labels(picture.astype("int32")).paint((1, 5, 5), 3)
    assert twins.host.screenshot(flash=False)[..., :3].any()
    assert twins.host.layers[0].name == "picture"
    after = gb.stats()
    assert (after.handoffs, after.host_bytes_copied) == (before.handoffs, before.host_bytes_copied)


@pytest.mark.parametrize("kind", ["image", "labels"])
def test_a_saved_layer_has_the_arrays_values(noise, tmp_path, kind):
    PluginManager.instance().discover()
    values = noise((5, 20, 30), "uint16")
    getattr(ViewerModel(), f"add_{kind}")(to_gpu(values)).save(tmp_path / "layer.tif")
    assert np.array_equal(tifffile.imread(tmp_path / "layer.tif"), values)
