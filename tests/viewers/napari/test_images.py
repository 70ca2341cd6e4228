"""An image layer of a GPU array looks as one of a NumPy array does."""

import numpy as np
import pytest
from arrays import to_gpu


@pytest.mark.parametrize("ndisplay", [2, 3])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "uint32", "float16", "float64"])
def test_fill_update_and_resize(twins, noise, dtype, ndisplay):
    twins.add("image", noise((5, 20, 30), dtype))
    twins.set_dims(ndisplay=ndisplay)
    twins.check()
    twins.set_data(noise((5, 20, 30), dtype))
    twins.check()
    twins.set_data(noise((7, 33, 17), dtype))
    twins.check()


def test_refresh_shows_a_change_in_place(twins, noise):
    twins.add("image", noise((20, 30)))
    twins.check()
    for layer in twins.layers:
        layer.data[5:12] = 90
        layer.refresh()
    twins.check()


def test_sliders_transposes_and_back_from_3d(twins, noise):
    twins.add("image", noise((3, 6, 20, 30)))
    for step in (
        {"current_step": (2, 4, 0, 0)},
        {"order": (0, 1, 3, 2)},
        {"order": (2, 0, 3, 1)},
        {"ndisplay": 3},
        {"order": (0, 1, 2, 3)},
        {"ndisplay": 2},
    ):
        twins.set_dims(**step)
        twins.check()


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_thick_slices(twins, noise, dtype):
    twins.add("image", noise((9, 20, 30), dtype), contrast_limits=(0, 300))
    twins.set_dims(thickness=(4, 0, 0))
    for mode in ("mean", "max", "min", "sum", "none"):
        twins.set(projection_mode=mode)
        twins.check()


@pytest.mark.parametrize(("channels", "dtype", "high"), [(3, "uint8", 255), (4, "float32", 1)])
def test_rgb(twins, noise, channels, dtype, high):
    twins.add("image", noise((2, 40, 50, channels), dtype, high), rgb=True)
    twins.check()
    twins.set_dims(order=(0, 2, 1))
    twins.check()
    twins.set_dims(ndisplay=3)
    twins.check()


def test_channel_axis(twins, noise):
    twins.add("image", noise((20, 30, 3), "uint16"), channel_axis=-1)
    assert len(twins.gpu.layers) == 3
    twins.check()


@pytest.mark.parametrize("depth", [(), (4,)])
def test_multiscale(twins, noise, depth):
    twins.add("image", [noise((*depth, side, side)) for side in (800, 400, 100)])
    twins.check()
    assert twins.layers[1].data_level > 0
    for viewer in twins.viewers:
        viewer.scene.camera.zoom = 3
    twins.check()
    assert twins.layers[1].data_level == 0
    twins.set_dims(ndisplay=3)
    twins.check()


@pytest.mark.parametrize("ndisplay", [2, 3])
def test_contrast(twins, noise, ndisplay):
    data = noise((4, 20, 30))
    data[0, 0, :3] = 120, np.nan, np.inf
    twins.add("image", data)
    twins.set_dims(ndisplay=ndisplay)
    host, gpu = twins.layers
    assert gpu.contrast_limits == host.contrast_limits == [np.nanmin(data), 120]
    assert gpu.iso_threshold == host.iso_threshold
    for step in ({"contrast_limits": (60, 90)}, {"colormap": "viridis"}, {"auto_contrast": True}):
        twins.set(**step)
        twins.check()
    twins.set_data(noise((4, 20, 30), high=7))
    twins.check()
    assert gpu.contrast_limits == host.contrast_limits


def test_limits_too_close_for_float32(twins, noise):
    twins.add("image", 1e9 + noise((20, 30), "float64"))
    twins.check()


@pytest.mark.parametrize("dtype", ["uint16", "bool"])
def test_ways_to_render_a_volume(twins, noise, dtype):
    twins.add("image", noise((10, 20, 30), "uint16", 2 if dtype == "bool" else 60000).astype(dtype))
    twins.set_dims(ndisplay=3)
    for rendering in ("mip", "average", "translucent", "attenuated_mip"):
        twins.set(rendering=rendering)
        twins.check()
    twins.set(depiction="plane")
    twins.check()


def test_a_layer_changes_between_numpy_and_the_gpu(twins, noise):
    twins.add("image", noise((20, 30)), np.copy)
    twins.check()
    twins.set_data(noise((20, 30), "uint8"))
    twins.check()
    twins.set_data(noise((25, 30)), np.copy)
    twins.check()


def test_a_hidden_layer_shows_the_newest_data(twins, noise):
    twins.add("image", noise((4, 20, 30)), visible=False)
    twins.set_data(noise((4, 20, 30)))
    twins.set_dims(ndisplay=3)
    twins.set(visible=True)
    twins.check()


class Bare:
    """Has DLPack, a shape, a type and slicing, and nothing else."""

    def __init__(self, array):
        self._array = to_gpu(array) if isinstance(array, np.ndarray) else array
        self.shape, self.dtype = array.shape, array.dtype
        self.__dlpack__ = self._array.__dlpack__
        self.__dlpack_device__ = self._array.__dlpack_device__

    def __getitem__(self, key):
        return Bare(self._array[key])


def test_the_least_that_an_array_needs(twins, noise):
    levels = [noise((2, 3, side, side)) for side in (60, 30)]
    twins.add("image", levels, lambda data: list(map(Bare, data)), channel_axis=0)
    twins.check()
    twins.add("image", noise((3, 60, 50)), Bare)
    twins.set_dims(order=(0, 2, 1), thickness=(2, 0, 0))
    twins.check()
