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
