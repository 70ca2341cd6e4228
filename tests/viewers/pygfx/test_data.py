"""Reading and assigning through `data`, as with pygfx's own resources."""

import numpy as np
import pygfx as gfx
import pytest
from arrays import HAS_GPU, to_gpu, xp
from scenes import assert_same, draw, image, new_renderer, noise, on_gpu, points

import gpubaton as gb

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("move", [to_gpu, np.array])
@pytest.mark.parametrize(
    "key", [np.s_[:], np.s_[:, 1], np.s_[3], np.s_[-1, 0], np.s_[..., :2], np.s_[::-2], np.s_[2:2]]
)
def test_an_assignment_is_drawn(key, move):
    renderer, values = new_renderer(), noise((9, 3))
    buffer, texture = on_gpu(values), on_gpu(values, dim=2)
    things = points(buffer), image(texture)
    for thing in things:
        draw(renderer, thing)
    values[key] = part = np.array(noise((9, 3), "float64", seed=1)[key] * 2)
    buffer.data[key] = texture.data[key] = move(part)
    buffer.update_range(0, 9)
    assert_same(draw(renderer, things[0]), draw(renderer, points(values)))
    assert_same(draw(renderer, things[1]), draw(renderer, image(values)))


def test_one_item_is_read_alone():
    buffer = on_gpu(values := noise((1000, 3)))
    buffer.data[7] = values[7] = 5
    before = gb.stats().host_bytes_copied
    assert buffer.data[7].tolist() == [5, 5, 5]
    assert buffer.data[-1, 2] == values[-1, 2]
    assert not HAS_GPU or gb.stats().host_bytes_copied - before == 16
    with pytest.raises(IndexError):
        buffer.data[1000]


def test_an_edit_is_never_dropped():
    buffer = on_gpu(values := noise((4, 3)))
    with pytest.raises(gb.UnsupportedError, match="acquire"):
        buffer.data[[0, 2]] = 1
    with pytest.raises(gb.UnsupportedError, match="assign"):
        buffer.send_data(0, values)
    with pytest.raises(ValueError, match="shape"):
        buffer.data[:, 0] = to_gpu(values[0])
    with pytest.raises(ValueError, match="read-only"):
        buffer.data[0][0] = 1
    with pytest.warns(RuntimeWarning, match="copied to the host"):
        column = buffer.data[:, 0]
    with pytest.raises(ValueError, match="read-only"):
        column += 1
    buffer.set_data(values + 1)
    assert np.array_equal(buffer.data, values + 1)


def test_reads_follow_each_change():
    buffer = on_gpu(np.zeros((4, 3), "float32"))
    with pytest.warns(RuntimeWarning, match="copied to the host"):
        assert (buffer.data == 0).all()
    with buffer.acquire() as view:
        view.asarray(xp)[...] = 2
        assert buffer.data[0, 0] == 2
    assert not (buffer.data != 2).any()


@pytest.mark.skipif(not HAS_GPU, reason="pygfx takes NumPy's arrays")
def test_a_bare_array_is_refused_with_the_remedy():
    with pytest.raises(gb.UnsupportedError, match=r"gpubaton\.pygfx\.Buffer"):
        points(to_gpu(noise((4, 3))))
    with pytest.raises(gb.UnsupportedError, match=r"gpubaton\.pygfx\.Texture"):
        gfx.Texture(to_gpu(noise((4, 3))), dim=2)
