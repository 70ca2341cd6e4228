"""Conversions of float16, which are the library's own code, against NumPy's."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import on_routes

pytestmark = on_routes("vulkan-(host|shared)")
HALVES = np.arange(1 << 16, dtype="uint16").view("float16")


def assert_converts_as_numpy(side, data, dtype):
    """Compares bits, and so the signs of zeros too. A NaN may become any NaN."""
    buffer = side.buffer(data.shape, dtype)
    buffer.write(side.xp.asarray(data))
    got = buffer.download()
    with np.errstate(all="ignore"):
        expected = data.astype(dtype)
        numbers = ~np.isnan(expected)
        assert_array_equal(~np.isnan(got), numbers)
    assert_array_equal(*(each[numbers].view(f"u{got.itemsize}") for each in (got, expected)))


@pytest.mark.parametrize("wide", ["float32", "float64"])
def test_every_half_widens(side, wide):
    assert_converts_as_numpy(side, HALVES, wide)


@pytest.mark.parametrize("wide", ["float32", "float64"])
def test_every_half_and_tie_and_their_neighbours_narrow(side, wide):
    """A double beside a tie would land on it, if it went by way of a float."""
    steps = np.append(HALVES[:0x7C00].astype(wide), 65536).astype(wide)
    ties = (steps[:-1] + steps[1:]) / 2
    limits = np.finfo(wide)
    extremes = np.array([limits.smallest_subnormal, limits.tiny, 1e5, np.inf, np.nan], wide)
    centres = np.concatenate([steps, ties, extremes])
    around = np.concatenate([centres, np.nextafter(centres, 0), np.nextafter(centres, np.inf)])
    assert around.dtype == wide
    assert_converts_as_numpy(side, np.concatenate([around, -around]), "float16")


@pytest.mark.parametrize("size", [4, 8])
def test_random_bits_narrow(side, size):
    data = np.frombuffer(bytearray(np.random.default_rng(0).bytes(size << 16)), f"f{size}")
    assert_converts_as_numpy(side, data, "float16")
