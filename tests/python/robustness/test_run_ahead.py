"""A host that runs ahead of the GPU needs little memory, and no array is reused too soon."""

import contextlib
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from support import on_routes, opengl, run_python, slow_fill

import gpubaton as gb

pytestmark = on_routes("gl-shared")


@pytest.mark.parametrize("call", ["write", "read", "borrow"])
def test_a_limit_bounds_the_arrays_that_are_held(side, call):
    class Array(SimpleNamespace):
        __hash__ = object.__hash__

    buffer, alive, most = side.buffer(256), weakref.WeakSet(), 0
    gb.set_backlog_limit(3 * buffer.nbytes)
    try:
        for frame in range(12):
            with gb.drawable(side.graphics):
                slow_fill(memory := side.xp.empty(256, "int32"), frame, 20_000)
            array = Array(__cuda_array_interface__=memory.__cuda_array_interface__, memory=memory)
            alive.add(array)
            if call == "borrow":
                with side.graphics.borrow(array, copy=False):
                    pass
            else:
                getattr(buffer, call)(array)
            most = max(most, len(alive))
    finally:
        gb.set_backlog_limit(None)
    assert most <= 4
    assert (buffer.download() == (11 if call == "write" else 0)).all()


@pytest.mark.hardware
@pytest.mark.parametrize("call", ["write", "borrow"])
def test_no_tensors_are_held(side, call):
    import torch

    def put(buffer, value):
        with gb.drawable(side.graphics):
            tensor = torch.full((1 << 18,), value, dtype=torch.int32, device="cuda")
        if call == "write":
            return buffer.write(tensor)
        with side.graphics.borrow(tensor, copy=False) as drawn, side.graphics.use(buffer):
            return opengl().glCopyNamedBufferSubData(
                drawn.name, buffer.name, drawn.offset, 0, 1 << 20
            )

    buffers = [side.buffer(1 << 18) for _ in range(40)]
    put(buffers[0], 0)
    torch.cuda.synchronize()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    torch.cuda._sleep(200_000_000)
    for value, buffer in enumerate(buffers):
        put(buffer, value)
    assert torch.cuda.max_memory_allocated() - before <= 2 << 20
    assert [set(buffer.download().tolist()) for buffer in buffers] == [{n} for n in range(40)]


@pytest.mark.hardware
@pytest.mark.parametrize("case", ["other stream", "given stream", "external stream", "CuPy's"])
def test_a_dropped_tensor_is_not_reused_before_it_is_read(side, case):
    import torch

    def full(value):
        if case == "CuPy's":
            return torch.from_dlpack(side.xp.full(1 << 18, value, "int32"))
        return torch.full((1 << 18,), value, dtype=torch.int32, device="cuda")

    buffer, ours = side.buffer(1 << 18), side.xp.cuda.Stream(non_blocking=True)
    late = torch.cuda.ExternalStream(ours.ptr) if "external" in case else torch.cuda.Stream()
    buffer.write(full(0))
    tensor = full(1)
    torch.cuda.synchronize()
    with torch.cuda.stream(late):
        torch.cuda._sleep(200_000_000)
    with torch.cuda.stream(None if "given" in case else late):
        buffer.write(tensor, stream=late)
    del tensor
    overwriters = [full(2) for _ in range(4)]
    assert (buffer.download() == 1).all()
    del overwriters


@pytest.mark.hardware
@pytest.mark.parametrize("stream", ["default", "blocking", "non-blocking"])
def test_no_arrays_of_cupy_are_held(side, stream):
    cupy, pool = side.xp, side.xp.cuda.MemoryPool()
    buffers = [side.buffer(1 << 18) for _ in range(40)]
    current = cupy.cuda.Stream(null=stream == "default", non_blocking=stream == "non-blocking")
    with cupy.cuda.using_allocator(pool.malloc), current:
        slow_fill(cupy.empty(1 << 18, "int32"), 0, 200_000)
        for value, buffer in enumerate(buffers):
            buffer.write(cupy.full(1 << 18, value, "int32"))
    assert pool.total_bytes() <= 2 << 20
    assert [set(buffer.download().tolist()) for buffer in buffers] == [{n} for n in range(40)]


@pytest.mark.parametrize("how", ["current", "given"])
def test_an_array_from_another_stream_is_not_reused_before_it_is_read(side, how):
    cupy, buffer = side.xp, side.buffer(256)
    with cupy.cuda.using_allocator(cupy.cuda.MemoryPool().malloc):
        slow_fill(array := cupy.empty(256, "int32"), 1, 0)
        cupy.cuda.Stream.null.synchronize()
        with cupy.cuda.Stream(non_blocking=True) as late:
            slow_fill(side.xp.from_dlpack(gb.empty(1, "int32")), 0, 100_000)
        with late if how == "current" else contextlib.nullcontext():
            buffer.write(array, stream=late)
        del array
        slow_fill(cupy.empty(256, "int32"), 2, 0)
        cupy.cuda.Stream.null.synchronize()
    assert (buffer.download() == 1).all()


@pytest.mark.hardware
@pytest.mark.parametrize("sizes", ["range(20, 201)", "[random.randint(1, 64) for _ in range(900)]"])
def test_drawable_tensors_of_changing_size_need_little_memory(side, sizes):
    program = f"""if True:
        import random, torch, gpubaton as gb
        gl, sizes, seen = gb.GL.headless(), {sizes}, []
        for mib in sizes:
            with gb.drawable(gl):
                tensor = torch.full((mib << 18,), mib, device="cuda", dtype=torch.int32)
            with gl.borrow(tensor[-4:], copy=False) as drawn:
                assert (drawn.download() == mib).all()
            del tensor
            seen.append(gb.stats().drawable_bytes >> 20)
        print(max(seen) / max(sizes), sum(a > b for a, b in zip(seen, seen[1:])))
    """
    peak, times_freed = map(float, run_python("-c", program).split())
    assert peak <= 4
    assert times_freed <= 20


@pytest.mark.hardware
def test_jax_donates_an_array_that_was_written(side):
    import jax

    buffer, step = side.buffer(1024), jax.jit(lambda x: x + 1, donate_argnums=0)
    array, before = jax.numpy.zeros(1024, "int32"), gb.stats().device_bytes_copied
    for frame in range(1, 6):
        buffer.write(array := step(array))
        with side.graphics.borrow(array) as drawn:
            assert (drawn.download() == frame).all()
        assert gb.min_max(array) == (frame, frame)
    assert np.array_equal(step(array), buffer.download() + 1)
    assert gb.stats().device_bytes_copied - before == 5 * 4 * buffer.nbytes
