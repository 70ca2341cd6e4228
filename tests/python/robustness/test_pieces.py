"""Staging is bounded, and gives the same values in pieces as whole."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest
from support import make_gl_image, on_routes, opengl, pattern, slow_fill

import gpubaton as gb

PIECE = 256 << 10


@pytest.fixture(params=[1, 1 << 20], ids=["no room", "1 MiB"])
def capped(request, side):
    device = side.graphics.device
    used = gb.pinned.stats(device).used_bytes
    gb.pinned.set_limit(used + request.param, device=device)
    yield
    after = gb.pinned.stats(device)
    gb.pinned.set_limit(None, device=device)
    assert after.used_bytes + after.idle_bytes <= after.limit + 2 * PIECE


@pytest.mark.usefixtures("capped")
@pytest.mark.parametrize("shape", [(300_001,), (3, 100_003), (701, 5, 83)])
def test_a_buffer_under_a_cap(side, shape):
    buffer, data = side.buffer(shape, "float32"), pattern(shape[::-1], "float64").T[::-1]
    before = gb.stats().handoffs
    buffer.write(data)
    assert gb.stats().handoffs == before + 1
    assert np.array_equal(buffer.download(), data)
    assert np.array_equal(buffer.read(np.zeros(shape[::-1]).T), data)


@pytest.mark.usefixtures("capped")
@pytest.mark.parametrize(
    ("shape", "kind"), [((400, 301, 4), "2d"), ((3, 200, 211, 3), "3d"), ((6, 140, 140, 4), "cube")]
)
def test_an_image_under_a_cap(side, shape, kind):
    image, data = side.image(shape, "float32", kind=kind), pattern(shape, "float32")
    planes = np.ascontiguousarray(np.moveaxis(data, -1, 0)[..., ::-1, :])
    image.write(planes, flip=True, channels_first=True)
    assert np.array_equal(image.download(), data)
    out = image.read(np.full((*shape[:-1], 3), 9, "float32"), order="bxr")
    assert np.array_equal(out[..., ::2], data[..., 2::-2])
    assert (out[..., 1] == 9).all()


@pytest.mark.usefixtures("capped")
@on_routes("gl-[a-z]+$")
def test_a_framebuffer_under_a_cap(side):
    gl, data = opengl(), pattern((500, 401, 4), "uint8")
    name, framebuffer = make_gl_image(data.shape, "uint8"), gl.glGenFramebuffers(1)
    side.graphics.wrap_texture(name).upload(data)
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
    gl.glFramebufferTexture(gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, name, 0)
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, 0)
    out = side.graphics.read_framebuffer(framebuffer, np.zeros_like(data), flip=True)
    assert np.array_equal(out, data[::-1])


@pytest.mark.usefixtures("capped")
@on_routes("vulkan-shared")
def test_a_broadcast_array_under_a_cap(side):
    image, row = side.image((900, 300, 4)), pattern((300, 1), "uint8")
    image.write(np.broadcast_to(row, image.shape))
    assert (image.download() == row).all()


@on_routes("vulkan-shared")
def test_pinned_memory_is_reversed_onto_itself_whole(side):
    memory = gb.pinned.empty(200_000, "int32")
    memory.numpy()[:] = np.arange(200_000)
    gb.pinned.set_limit(gb.pinned.stats().used_bytes + (1 << 20))
    try:
        memory.write(memory.numpy()[::-1])
    finally:
        gb.pinned.set_limit(None)
    assert np.array_equal(memory.numpy(), np.arange(200_000)[::-1])


@on_routes("vulkan-shared")
def test_a_host_that_runs_ahead_stages_a_bounded_amount(side):
    frame, busy = np.zeros(8 << 20, "int32"), side.xp.zeros(1, "int32")
    memory, before = gb.empty(frame.shape, "int32"), gb.pinned.stats().used_bytes
    slow_fill(busy, 0, 1_000_000)
    for value in range(12):
        frame[-1] = value
        memory.write(frame)
        assert gb.pinned.stats().used_bytes - before <= 256 << 20
    assert memory.read(frame.copy())[-1] == 11


@pytest.mark.hardware
@on_routes("-(shared|registered-wrapped)$")
def test_an_image_larger_than_a_piece_of_graphics_own_copies(side):
    image = side.image((5, 4099, 1024, 4), "float32", kind="2d_array")
    data = np.arange(np.prod(image.shape), dtype="uint32").reshape(image.shape) | 1 << 29
    image.upload(data.view("float32"))
    on_gpu = side.xp.from_dlpack(image.read())
    assert np.array_equal(on_gpu.get().view("uint32"), data)
    image.write(on_gpu[::-1])
    assert np.array_equal(image.download().view("uint32"), data[::-1])


@on_routes("vulkan-host")
def test_a_buffer_larger_than_a_piece_of_graphics_own_copies(side):
    buffer, data = side.buffer((1 << 26) + 3), np.arange((1 << 26) + 3, dtype="int32")
    buffer.upload(data)
    with buffer.acquire() as view:
        assert np.array_equal(np.from_dlpack(view)[-9:], data[-9:])
        np.from_dlpack(view)[-1] = data[-1] = -1
    assert np.array_equal(buffer.download(), data)


@pytest.mark.simulated
@on_routes("vulkan-shared")
def test_a_cuda_array_in_system_memory_is_read_after_its_stream(side):
    memory, buffer, gate = np.zeros(4, "int32"), side.buffer(4), side.graphics.semaphore()
    late, other = (side.xp.cuda.Stream(non_blocking=True) for _ in range(2))
    interface = {**memory.__array_interface__, "stream": late.ptr}

    def act_as_its_kernel():
        memory.fill(5)
        gate.signal(1, stream=other)
        other.synchronize()

    gate.wait(1, stream=late)
    threading.Timer(0.2, act_as_its_kernel).start()
    buffer.write(SimpleNamespace(__cuda_array_interface__=interface))
    assert buffer.download().tolist() == [5] * 4
