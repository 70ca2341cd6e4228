"""A frame with no points is a frame like any other."""

import importlib
import math

import numpy as np
import peers
import pytest
from support import make_gl_buffer, on_routes, opengl, with_needs

import gpubaton as gb

NONE = np.zeros((0, 3), "float32")


def test_a_buffer_of_size_0_takes_every_call(side):
    buffer, device = side.buffer((0, 3), "float32"), side.graphics.device
    assert (buffer.shape, buffer.nbytes) == ((0, 3), 0)
    buffer.write(NONE)
    buffer.write(side.xp.zeros((0, 3), "float64"))
    buffer.upload(NONE)
    buffer.fill(1)
    buffer.copy_to(gb.pinned.empty(0, device=device))
    with buffer.acquire() as view:
        assert side.xp.from_dlpack(view).shape == side.xp.asarray(view).shape == (0, 3)
    with side.graphics.use(buffer):
        assert buffer.download().shape == (0, 3)
    assert side.to_numpy(buffer.read()).shape == (0, 3)
    with pytest.raises(gb.InvalidArgumentError, match="shapes do not match"):
        buffer.write(np.zeros((1, 3), "float32"))


@on_routes("^[a-z]+-[a-z]+$")
@pytest.mark.parametrize("change", ["resize", "reshape"])
def test_a_buffer_shrinks_to_nothing_and_grows_again(side, change):
    buffer = side.buffer((2, 3), "float32")
    for rows in (0, 2):
        getattr(buffer, change)((rows, 3))
        buffer.write(np.ones((rows, 3), "float32"))
        assert buffer.download().tolist() == [[1, 1, 1]] * rows


@on_routes("gl-(registered|staged|host)$")
def test_a_wrapper_follows_its_buffer_to_size_0_and_back(side):
    gl, name = opengl(), make_gl_buffer(np.zeros(4, "uint8"))
    wrapper = side.graphics.wrap_buffer(name)
    for size in (0, 2):
        gl.glNamedBufferData(name, size, None, gl.GL_DYNAMIC_DRAW)
        wrapper.fill(5)
        assert wrapper.download().tolist() == [5] * size


@pytest.mark.parametrize("copy", [True, False])
def test_an_empty_array_is_borrowed(side, copy):
    with side.graphics.borrow(side.xp.asarray(NONE), copy=copy) as drawn:
        assert drawn.download().shape == (0, 3)


@on_routes("vulkan-(shared|host)")
def test_memory_of_size_0(side):
    device = side.graphics.device
    pinned = [gb.pinned.empty((0, 3), device=device), gb.pinned.register(NONE, device=device)]
    assert [one.numpy().shape for one in pinned] == [(0, 3)] * 2
    for memory in (gb.empty((0, 3), device=device), gb.wrap_pointer(0, (0, 3), device=device)):
        memory.fill(1)
        assert side.xp.from_dlpack(memory).shape == side.to_numpy(memory).shape == (0, 3)
    assert all(map(math.isnan, sum(gb.min_max(side.xp.asarray(NONE), columns=True), ())))


@on_routes("vulkan-(shared|host)")
def test_an_empty_buffer_goes_to_another_process(side):
    buffer, peer = side.buffer((0, 3)), peers.Peer()
    try:
        peer("open", buffer)
        buffer.fill(1)
        assert peer("download").shape == (0, 3)
    finally:
        peer.end()


@on_routes("vulkan-(shared|host)")
def test_an_empty_region_of_an_image(side):
    image = side.image((4, 3), "float32")
    image.write(NONE, region=np.s_[2:2])
    assert image.read(region=np.s_[2:2]).shape == (0, 3)
    for array, region in ((NONE, None), (np.ones((2, 3), "float32"), np.s_[2:2])):
        with pytest.raises(gb.InvalidArgumentError, match=r"do not match|region is empty"):
            image.write(array, region=region)
    assert not image.download().any()


@on_routes("vulkan-shared")
@pytest.mark.parametrize("library", [with_needs("torch")])
def test_an_empty_tensor(side, library):
    torch, buffer = importlib.import_module(library), side.buffer((0, 3), "float32")
    buffer.write(torch.zeros((0, 3), device="cuda"))
    assert torch.from_dlpack(buffer.read()).shape == (0, 3)
