"""Inputs that vispy's own visuals do not take draw what their plain equivalents draw there."""

import numpy as np
import pytest
from support import on_flavours
from vispy_support import blob, nothing_through_the_host, random

import gpubaton.vispy as gv

few_flavours = on_flavours("host-numpy", "shared-cupy", "shared-torch")
FILL_UPDATE_RESIZE = [(6, 0), (6, 1), (9, 2)]


def show(twins, *arrays, **arguments):
    """Gives ours the data, and compares it with what vispy's has been given."""
    with nothing_through_the_host(twins):
        twins.visual.set_data(*map(twins.move, arrays), **twins.move(arguments))
        return twins.check()


@few_flavours
@pytest.mark.parametrize("texture_format", [None, "auto"])
@pytest.mark.parametrize(("kind", "channels"), [("Image", 1), ("Image", 3), ("Volume", 1)])
def test_channels_first(twins, kind, channels, texture_format):
    def data(scale, seed):
        shape = (scale, scale + 5) if kind == "Image" else (5, scale, scale + 2)
        return (blob((*shape, channels), seed) + 20) / 80

    def for_vispy(array):  # its older volume takes no axis of channels
        return array[..., 0] if channels == 1 else array

    name = "data" if kind == "Image" else "vol"
    twins.make(kind, **{name: for_vispy(data(6, 3))}, texture_format=texture_format, clim=(0, 1))
    for scale, seed in FILL_UPDATE_RESIZE:
        twins.their_visual.set_data(for_vispy(data(scale, seed)))
        show(twins, np.moveaxis(data(scale, seed), -1, 0).copy())
    twins.set(clim=(-1, 2))
    twins.check()


@few_flavours
@pytest.mark.parametrize("shape", [(3, 3, 3), (4, 7, 3), (3, 5, 1)])
def test_a_shape_that_could_mean_either(twins, shape):
    data = (255 * random(*shape)).astype("uint8")
    twins.make("Image", data=data).parent = None
    twins.visual = gv.Image(twins.move(data), parent=twins.view.scene)
    twins.check()
    twins.visual.parent = twins.their_visual.parent = None
    twins.make("Image", data=np.moveaxis(data, 0, -1).copy()).parent = None
    twins.visual = gv.Image(twins.move(data), channels_first=True, parent=twins.view.scene)
    twins.check()
    show(twins, data)
    show(twins, np.moveaxis(data, 0, -1).copy(), channels_first=False)


@few_flavours
@pytest.mark.parametrize(
    ("kind", "name"), [("Markers", "face_color"), ("Line", "color"), ("Mesh", "vertex_colors")]
)
def test_uint8_colours(twins, kind, name):
    twins.make(kind, **data_for(kind, 6))
    for (scale, seed), channels in zip(FILL_UPDATE_RESIZE, (4, 4, 3), strict=True):
        data = data_for(kind, scale, seed)
        colors = (255 * data[name][:, :channels]).astype("uint8")
        twins.their_visual.set_data(**data | {name: colors / 255})
        show(twins, **data | {name: colors})


@few_flavours
def test_one_uint8_colour(twins):
    twins.make("Line", pos=random(9, 3), color=(1, 0.2, 0))
    twins.visual.set_data(color=twins.move(np.array([255, 51, 0], "uint8")))
    twins.check()


@on_flavours("host-numpy")
def test_zeros_and_ones_mean_what_they_do_in_vispy(twins):
    twins.make("Markers", pos=random(9, 3), face_color=(random(9, 3) > 0.4).astype("uint8"))
    twins.check()


@few_flavours
def test_sizes_in_a_column(twins):
    twins.make("Markers", pos=random(6, 3))
    for count, seed in FILL_UPDATE_RESIZE:
        pos, sizes = random(count, 3, seed=seed), 5 + 15 * random(count, 1, seed=seed)
        twins.their_visual.set_data(pos, size=sizes[:, 0], edge_width=sizes[:, 0] / 8)
        show(twins, pos, size=sizes, edge_width=sizes / 8)
