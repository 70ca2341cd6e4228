"""The caller's GL object, and several wrappers of it, agree on its contents."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from support import make_gl_buffer, make_gl_image, on_routes, opengl, pattern

import gpubaton as gb

copied = on_routes("gl-(host|staged)$")


def elsewhere(work):
    with ThreadPoolExecutor() as pool:
        return pool.submit(work).result()


def wrap(side, kind, name):
    if kind == "buffer":
        return side.graphics.wrap_buffer(name, (2, 2))
    return side.graphics.wrap_texture(name)


@copied
@pytest.mark.parametrize("kind", ["buffer", "texture"])
@pytest.mark.parametrize("caller_writes", [False, True])
def test_a_closed_wrappers_last_turn_gives_way_to_newer_data(side, kind, caller_writes):
    gl, ones = opengl(), np.ones((2, 2), "uint8")
    name = make_gl_buffer(ones) if kind == "buffer" else make_gl_image((2, 2, 1), "uint8")
    wrapper = wrap(side, kind, name)
    wrapper.write(0 * ones)
    with side.graphics.use(wrapper):
        pass
    elsewhere(lambda: (wrapper.write(7 * ones), wrapper.close()))
    if caller_writes and kind == "buffer":
        gl.glNamedBufferSubData(name, 0, 4, ones)
    elif caller_writes:
        gl.glClearTexImage(name, 0, gl.GL_RED, gl.GL_UNSIGNED_BYTE, ones)
    assert (wrap(side, kind, name).download() == (1 if caller_writes else 7)).all()


@copied
def test_writes_from_another_thread_arrive_as_if_in_order(side):
    image, expected = side.image((3, 9, 8, 2), kind="3d"), np.zeros((3, 9, 8, 2), "uint8")
    regions = [np.s_[1:, 2:7, 3:5], np.s_[:, :], np.s_[:1, 4:6], np.s_[1:, 2:7, 3:5], np.s_[:, 5:]]
    before = gb.pinned.stats(image.device).used_bytes
    for seed, region in enumerate(regions):
        expected[region] = data = pattern(expected[region].shape, "uint8", seed)
        elsewhere(lambda data=data, region=region: image.write(data, region=region))
    assert gb.pinned.stats(image.device).used_bytes <= before
    assert np.array_equal(image.download(), expected)


@pytest.fixture
def overlapping(side):
    name = make_gl_buffer(np.arange(6, dtype="int32"))
    return [side.graphics.wrap_buffer(name, 4, "int32", offset=at) for at in (0, 8)]


@copied
@pytest.mark.parametrize("order", [1, -1])
def test_overlapping_wrappers_in_one_turn_are_the_same_memory(side, overlapping, order):
    with gb.acquire(*overlapping[::order]) as views:
        low, high = map(side.xp.from_dlpack, views[::order])
        low[:] = 9
        assert high.tolist() == [9, 9, 4, 5]
    assert [one.download().tolist() for one in overlapping] == [[9] * 4, [9, 9, 4, 5]]


@copied
def test_a_turn_that_begins_later_keeps_what_an_open_one_has_written(side, overlapping):
    low, high = overlapping
    with low.acquire():
        low.fill(9)
        with high.acquire() as view:
            assert side.xp.from_dlpack(view).tolist() == [9, 9, 4, 5]
    assert high.download().tolist() == [9, 9, 4, 5]


@copied
def test_a_wrapper_that_was_handed_over_sees_the_others_turn(side, overlapping):
    low, high = overlapping
    with side.graphics.use(high):
        pass
    low.fill(9)
    assert elsewhere(lambda: high.read(np.zeros(4, "int32"))).tolist() == [9, 9, 4, 5]
    with side.graphics.use(high):
        assert low.download().tolist() == [9] * 4


@copied
def test_the_last_turns_of_two_closed_wrappers_both_arrive(side, overlapping):
    low, high = overlapping
    name, texture = low.name, make_gl_image((2, 2, 1), "uint8")
    rows = [wrap(side, "texture", texture) for _ in range(2)]
    with side.graphics.use(low, high, *rows):
        pass
    for value, (buffer, image) in enumerate(zip(overlapping, rows, strict=True)):
        elsewhere(partial(buffer.fill, value + 7))
        elsewhere(partial(image.write, np.full((1, 2), value + 7, "uint8"), region=np.s_[value]))
    elsewhere(lambda: [one.close() for one in (*overlapping, *rows)])
    assert side.graphics.wrap_buffer(name, 6, "int32").download().tolist() == [7, 7, 8, 8, 8, 8]
    assert wrap(side, "texture", texture).download().tolist() == [[7, 7], [8, 8]]


@copied
def test_an_upload_follows_another_wrappers_turn(side, overlapping):
    low, high = overlapping
    with side.graphics.use(low):
        pass
    elsewhere(partial(low.fill, 9))
    high.upload(np.full(4, 2, "int32"))
    assert elsewhere(lambda: low.read(np.zeros(4, "int32"))).tolist() == [9, 9, 2, 2]
    assert high.read(np.zeros(4, "int32")).tolist() == [2] * 4


@copied
def test_a_wrapper_that_comes_later_sees_a_turn_that_was_not_delivered(side):
    name = make_gl_buffer(np.arange(6, dtype="int32"))
    low = side.graphics.wrap_buffer(name, 4, "int32")
    with side.graphics.use(low):
        pass
    elsewhere(partial(low.fill, 9))
    high = side.graphics.wrap_buffer(name, 4, "int32", offset=8)
    with gb.acquire(low, high):
        assert high.read(np.zeros(4, "int32")).tolist() == [9, 9, 4, 5]
        high.fill(1)
        assert low.read(np.zeros(4, "int32")).tolist() == [9, 9, 1, 1]


@copied
def test_a_buffer_that_gets_a_deleted_ones_name_gets_none_of_its_data(side):
    name, gl = make_gl_buffer(np.zeros(4, "uint8")), opengl()
    old = wrap(side, "buffer", name)
    with side.graphics.use(old):
        pass
    elsewhere(partial(old.fill, 1))
    gl.glDeleteBuffers(1, [name])
    new = wrap(side, "buffer", make_gl_buffer(np.full(4, 5, "uint8")))
    assert (new.read(np.zeros((2, 2), "uint8")) == 5).all()
