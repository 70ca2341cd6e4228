"""A line's arrays serve both vispy's programs and `from_dlpack`, and no edit is dropped."""

import gc
import weakref

import numpy as np
import pytest
from support import on_flavours
from vispy_support import random

import gpubaton as gb
import gpubaton.vispy as gv

few_flavours = on_flavours("host-numpy", "shared-numpy", "shared-cupy", "shared-torch")


def drawn_line(twins, **arguments):
    """Ours is given NumPy's arrays too, whichever library computes."""
    line = twins.make("Line", **arguments)
    twins.check()
    line.set_data(**arguments)
    return line


@few_flavours
def test_from_dlpack_gives_what_is_stored(twins):
    pos, color = random(6, 2, dtype="float64"), random(6, 3)
    line = drawn_line(twins, pos=pos, color=color, connect=np.arange(6) < 2)
    assert twins.take(line.pos).tolist() == pos.astype("float32").tolist()
    assert twins.take(line.color).tolist() == np.c_[color, np.ones(6)].tolist()
    assert twins.take(line.connect).tolist() == [[0, 1], [1, 2]]
    assert line.pos.__dlpack_device__()[0] == (2 if twins.on_gpu else 1)
    line.set_data(color=(1, 0, 0))
    assert line.color == (1, 0, 0, 1)


@few_flavours
def test_the_given_array_may_be_reused(twins):
    scratch = random(6, 2)
    line = drawn_line(twins, pos=random(6, 2))
    line.set_data(scratch)
    first = line.pos
    twins.take(first)
    scratch[:] = 0
    twins.check()
    line.set_data(scratch)
    assert twins.take(first).tolist() == random(6, 2).tolist()


@few_flavours
@pytest.mark.parametrize("from_numpy", [False, True])
def test_editing_the_copy(twins, from_numpy):
    pos = random(6, 2)
    line = drawn_line(twins, pos=pos.copy())
    if not from_numpy:
        line.set_data(twins.move(pos.copy()))
    copy = twins.take(line.pos)
    for _ in range(2):
        copy[:, 1] *= 0.5
        twins.check()
        line.set_data(pos=line.pos)
        twins.their_visual.set_data(pos := pos * [1, 0.5])
        twins.check()
    with pytest.raises(TypeError, match="item assignment"):
        line.pos[0] = 0


@few_flavours
def test_edits_in_both_ways_are_refused(twins):
    line = drawn_line(twins, pos=random(6, 2))
    twins.check()
    twins.take(line.pos)[0] = line.pos[1] = 0
    with pytest.raises(gb.InvalidArgumentError, match="edited both"):
        line.set_data(pos=line.pos)
    twins.check()


@few_flavours
def test_it_is_taken_as_any_numpy_array(twins):
    line = drawn_line(twins, pos=(pos := random(6, 2)))
    twins.check()
    line.set_data(pos=line.pos)  # of the shape and type that are stored
    twins.check()
    assert gb.min_max(line.pos) == (pos.min(), pos.max())
    assert gv.Markers(pos=line.pos).bounds(0) == line.bounds(0)
    assert type(line.pos.max()) is np.float32
    assert type(line.pos + 1) is type(line.pos[1:]) is np.ndarray


@on_flavours("shared-cupy", "shared-torch")
@pytest.mark.parametrize("is_drawn", [False, True])
def test_a_borrowed_array_is_copied_too(twins, is_drawn):
    pos = random(6, 2)
    line = twins.make("Line", pos=pos)
    with gb.drawable(gv.attach(twins.ours)):
        borrowed = twins.move(pos)
    line.set_data(borrowed)
    if is_drawn:
        twins.check()
    assert twins.take(line.pos).tolist() == pos.tolist()
    borrowed *= 0.5
    twins.take(line.pos)[:, 1] *= 0.5
    assert borrowed.tolist() == (pos / 2).tolist()
    line.set_data(pos=line.pos)
    twins.their_visual.set_data(pos * [0.5, 0.25])
    twins.check()


@pytest.mark.parametrize("part", [lambda pos: pos, lambda pos: pos[1:], lambda pos: pos.T.T])
def test_earlier_arrays_are_let_go(part):
    line = gv.Line(random(9, 2))
    first = weakref.ref(line.pos)
    for _ in range(2):
        line.set_data(pos=part(line.pos))
    gc.collect()
    assert first() is None
