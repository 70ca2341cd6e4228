"""Drawing arrays where they lie."""

import gc
import importlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import (
    SIMULATED,
    on_flavours,
    on_routes,
    opengl,
    pattern,
    run_python,
    slow_fill,
    with_needs,
)
from vispy_support import data_for, random

import gpubaton as gb

shared = on_routes("-shared")
libraries = pytest.mark.parametrize("library", [with_needs("cupy"), with_needs("torch")])


def move(library, array):
    xp = importlib.import_module(library)
    return xp.asarray(array) if library == "cupy" else xp.from_numpy(array).cuda()


def copied():
    return gb.stats().device_bytes_copied


def test_any_array_costs_one_copy(side):
    data = pattern((5, 7), "float32")
    before = gb.stats()
    with side.graphics.borrow(side.xp.asarray(data).T) as drawn:
        assert (drawn.is_copy, drawn.owner) == (True, "graphics")
        after = gb.stats()
        assert np.array_equal(drawn.download(), data.T)
    assert drawn.closed
    if side.route == "shared":
        assert after.device_bytes_copied - before.device_bytes_copied == data.nbytes
    with (
        pytest.raises(gb.UnsupportedError, match="would have to be copied, because"),
        side.graphics.borrow(side.xp.asarray(data), copy=False),
    ):
        pass


@on_routes("-host$")
def test_the_host_has_no_drawable_memory(side):
    with gb.drawable(side.graphics):
        data = np.arange(5)
    with side.graphics.borrow(data) as drawn:
        data[:] = 0
        assert drawn.download().tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(gb.UnsupportedError, match="no drawable memory"):
        gb.allocators.empty(4, device="host")


@shared
@libraries
def test_slices_of_many_arrays_are_not_copied(side, library):
    importlib.import_module(library)
    data = [pattern((3 + 7 * i, 4), "float32", i) for i in range(300)]
    with gb.drawable(side.graphics), gb.drawable(side.graphics):
        arrays = [move(library, one) * 2 for one in data]
    before = copied()
    for array, one in list(zip(arrays, data, strict=True))[::7]:
        with side.graphics.borrow(array[2:], copy=False) as drawn:
            assert not drawn.is_copy
            assert np.array_equal(drawn.download(), one[2:] * 2)
    assert copied() == before
    with side.graphics.borrow(arrays[9][:, :3]) as drawn:
        assert drawn.is_copy
        assert np.array_equal(drawn.download(), data[9][:, :3] * 2)


@on_routes("gl-shared")
@libraries
@pytest.mark.parametrize("afterwards", ["overwritten", "dropped"])
def test_an_array_is_drawn_whole_whatever_follows(side, library, afterwards):
    """GL is kept busy before it reads the array, and nothing waits on the host."""
    gl, xp, words, frames = opengl(), importlib.import_module(library), 1 << 18, 20
    cupy = side.xp
    log, ballast = side.buffer((frames, words)), side.buffer(1 << 26)
    names = set()
    for frame in range(frames):
        with gb.drawable(side.graphics):
            array = move(library, np.zeros(words, "int32"))
            slow_fill(cupy.from_dlpack(array), frame + 1, 300)
            with side.graphics.borrow(array, copy=False) as drawn:
                for _ in range(0 if SIMULATED else 20):  # there it is late by itself
                    gl.glCopyNamedBufferSubData(ballast.name, ballast.name, 0, 1 << 27, 1 << 27)
                at = 4 * words * frame
                gl.glCopyNamedBufferSubData(drawn.name, log.name, drawn.offset, at, 4 * words)
                gl.glFlush()
                names.add(drawn.name)
            if afterwards == "dropped":
                del array, drawn
                array = xp.zeros_like(move(library, np.zeros(words, "int32")))
            array[:] = -1
    assert (log.download() == np.arange(1, frames + 1)[:, None]).all()
    assert len(names) <= 3  # each block is imported once


@shared
@libraries
def test_memory_comes_back_and_running_out_is_the_usual_error(side, library):
    xp = importlib.import_module(library)
    gc.collect()
    gb.allocators.trim()
    before = gb.stats().drawable_bytes
    large = 5 << (24 if SIMULATED else 30)  # lavapipe allocates at most 2 GiB
    make = (lambda n: xp.empty(n, dtype=xp.uint8, device="cuda")) if library == "torch" else None
    make = make or (lambda n: xp.empty(n, "uint8"))
    usual = xp.OutOfMemoryError if library == "torch" else xp.cuda.memory.OutOfMemoryError
    with gb.drawable(side.graphics):
        with pytest.raises(usual):
            make(1 << 40)
        array = make(large)
    array[-8:] = 7
    assert gb.stats().drawable_bytes == before + large
    with side.graphics.borrow(array[-8:], copy=False) as drawn:
        assert drawn.download().tolist() == [7] * 8
    del array, drawn
    side.xp.cuda.runtime.deviceSynchronize()
    gb.allocators.trim()
    assert gb.stats().drawable_bytes == before


@shared
@libraries
def test_a_pool_serves_outside_drawable(side, library):
    xp, data = importlib.import_module(library), pattern((9, 4), "float32")
    if library == "torch":
        assert gb.allocators.torch_pool() is gb.allocators.torch_pool(0)
        pooled = xp.cuda.use_mem_pool(gb.allocators.torch_pool())
    else:
        pooled = xp.cuda.using_allocator(gb.allocators.cupy_pool().malloc)
    with pooled:
        inside = move(library, data)
    with side.graphics.borrow(inside, copy=False) as drawn:
        assert np.array_equal(drawn.download(), data)
    with side.graphics.borrow(move(library, data)) as drawn:
        assert drawn.is_copy


@pytest.mark.hardware
@shared
def test_rmm(side):
    rmm = importlib.import_module("rmm")
    pool = rmm.mr.PoolMemoryResource(gb.allocators.rmm_resource(), 1 << 20)
    memory = rmm.DeviceBuffer(size=3 << 20, mr=pool)
    side.xp.asarray(memory)[:] = 5
    with side.graphics.borrow(memory, copy=False) as drawn:
        assert (drawn.download() == 5).all()
    with pytest.raises(MemoryError):
        rmm.DeviceBuffer(size=1 << 40, mr=pool)


@pytest.mark.hardware
def test_exit_with_arrays_alive():
    program = """
import cupy, torch, gpubaton as gb
gl = gb.GL.headless()
with gb.drawable(gl):
    arrays = cupy.ones(9), torch.ones(9, device="cuda")
for array in arrays:
    with gl.borrow(array, copy=False) as drawn:
        print(drawn.download().sum())
"""
    assert run_python("-c", program) == "9.0\n9.0\n"


@on_flavours("shared-cupy", "shared-torch", "registered-cupy")
def test_vispy_borrows_what_it_can(twins, sides):
    data = data_for("Markers", 3)
    with gb.drawable(sides("gl-shared").graphics):
        markers = twins.make("Markers", **data)
        pos = twins.move(random(70, 3))[10:]
    twins.check()
    before = copied()
    markers.update_data(pos=pos)
    twins.their_visual.set_data(**{**data, "pos": random(70, 3)[10:]})
    twins.check()
    if twins.route == "shared":
        pos *= 0.5
        twins.their_visual.set_data(**{**data, "pos": random(70, 3)[10:] * 0.5})
        twins.check()
        assert copied() == before
    twins.set_data(**data_for("Markers", 4))
    twins.check()


@pytest.mark.hardware
@on_routes("vulkan-shared")
def test_two_threads_inside_drawable(side):
    torch = importlib.import_module("torch")

    def make():
        with gb.drawable(side.graphics):
            return torch.ones(5, device="cuda")

    with gb.drawable(side.graphics), ThreadPoolExecutor(1) as worker:
        tensor = worker.submit(make).result()
    with side.graphics.borrow(tensor, copy=False) as drawn:
        assert drawn.download().sum() == 5
