"""Infinities, and numbers that float32 cannot hold, are drawn as vispy's own visuals draw them."""

import numpy as np
import pytest
from support import on_flavours
from vispy_support import random

pytestmark = pytest.mark.filterwarnings("ignore:GPUs can't support", "ignore::RuntimeWarning")

WIDEST = float(np.finfo("float64").max)
each_kind = pytest.mark.parametrize("kind", ["Image", "Volume"])
few_flavours = on_flavours("host-numpy", "shared-cupy", "shared-torch")


def with_values(kind, *values, channels=(), dtype="float64"):
    data = random(*((9, 14) if kind == "Image" else (5, 6, 7)), *channels, dtype=dtype)
    for start, value in enumerate(values):
        data.reshape(-1)[5 * start :: 23] = value
    return data


def make(twins, kind, data, **options):
    name = "data" if kind == "Image" else "vol"
    return twins.make(kind, **{name: data}, interpolation="linear", **options)


@each_kind
def test_infinities_on_every_route(twins, kind):
    make(twins, kind, with_values(kind, np.inf), texture_format="auto", clim=(0, 1))
    twins.check()
    twins.set_data(with_values(kind, -np.inf, 1e300))
    twins.check()


@few_flavours
@pytest.mark.parametrize(("kind", "channels"), [("Image", ()), ("Image", (3,)), ("Volume", ())])
def test_nan_is_not_clipped(twins, kind, channels):
    data = with_values(kind, np.nan, np.inf, -1e300, channels=channels)
    make(twins, kind, data, texture_format="auto", clim=(0, 1))
    twins.check()


@few_flavours
@each_kind
@pytest.mark.parametrize("texture_format", [None, "auto"])
@pytest.mark.parametrize(
    "values", [(np.inf, -np.inf), (1e300,), (-1e300,), (1e300, -1e300), (WIDEST, -WIDEST)], ids=str
)
def test_automatic_limits(twins, kind, texture_format, values):
    make(twins, kind, with_values(kind, *values), texture_format=texture_format)
    # With such limits the picture may be blank, which is up to the driver.
    assert np.abs(twins.ours.render().astype(int) - twins.theirs.render()).max() <= 1
    assert twins.visual.clim == twins.their_visual.clim


@few_flavours
@pytest.mark.parametrize(
    "clim", [(1e100, 1e301), (1e301, 1e100), (-1e301, -1e100), (-1e100, -1e301)]
)
def test_eight_bits_between_limits_beyond_float32(twins, clim):
    make(twins, "Image", with_values("Image", 1e300, -1e300), clim=tuple(np.array(clim)))
    twins.check()


@few_flavours
@each_kind
def test_automatic_limits_of_data_that_is_there(twins, kind):
    data = with_values(kind, np.inf, -np.inf)
    visual = make(twins, kind, data / 2, texture_format="auto")
    twins.check()
    twins.set_data(data)
    visual.clim = "auto"
    twins.ours.render()
    finite = data[np.isfinite(data)]
    assert visual.clim == pytest.approx((finite.min(), finite.max()))


@few_flavours
@pytest.mark.parametrize("values", [(np.inf,), (-np.inf,), (np.inf, -np.inf)], ids=str)
def test_the_default_threshold(twins, values):
    volume = make(twins, "Volume", with_values("Volume", *values), texture_format="auto")
    np.testing.assert_equal(volume.threshold, twins.their_visual.threshold)


class OnlyExports:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@few_flavours
@pytest.mark.parametrize("value", [0.5, np.inf])
def test_an_array_that_cannot_clip_itself(twins, value):
    volume = make(twins, "Volume", with_values("Volume"), texture_format="auto")
    data = with_values("Volume", value)
    volume.set_data(OnlyExports(twins.move(data)))
    twins.their_visual.set_data(data)
    twins.check()


@few_flavours
def test_the_array_is_left_as_it_is(twins):
    data = with_values("Image", np.inf)
    array = twins.move(data.copy())
    make(twins, "Image", data, texture_format="auto").set_data(array)
    twins.check()
    assert array.tolist() == data.tolist()
