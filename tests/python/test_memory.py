"""Pinned and device memory, from Python."""

import gc
import importlib
import mmap
import weakref

import numpy as np
import pytest
from support import on_routes, run_python, slow_fill, with_needs

import gpubaton as gb

gpu = pytest.mark.gpu


@pytest.fixture(params=["host", pytest.param(0, marks=gpu)])
def device(request):
    return gb.Device(request.param)


def test_pinned_opens_in_numpy(device):
    pinned = gb.pinned.empty((3, 4), "float32", device=device)
    assert (pinned.shape, pinned.dtype, pinned.device) == ((3, 4), np.float32, device)
    assert pinned.is_pinned != device.is_host
    arrays = [np.from_dlpack(pinned), np.asarray(pinned.host_view()), pinned.numpy()]
    assert {(a.ctypes.data, a.flags.writeable) for a in arrays} == {(pinned.host_ptr, True)}
    arrays[0][:] = 5
    pinned.close()
    pinned.close()
    assert (pinned.handle, pinned.ptr, pinned.host_ptr) == (0, 0, 0)
    gb.pinned.empty((3, 4), "float32", device=device).numpy()[:] = 0
    assert arrays[1].sum() == 60


@pytest.mark.hardware
@pytest.mark.filterwarnings("ignore:.*Grid size")
@pytest.mark.parametrize("kind", ["small", "large", "write-combined", "registered"])
def test_pinned_opens_in_every_framework(kind):
    import cupy
    import jax.numpy as jnp
    import torch
    from numba import cuda

    if kind == "registered":
        pinned = gb.pinned.register(np.frombuffer(mmap.mmap(-1, 4096), "float32"))
    else:
        count = 4 << 20 if kind == "large" else 1024
        pinned = gb.pinned.empty(count, "float32", write_combined=kind == "write-combined")
    pinned.numpy()[:] = 1
    on_cpu, on_gpu = torch.from_dlpack(pinned), torch.from_dlpack(pinned.device_view())
    assert (on_cpu.is_pinned(), on_cpu.data_ptr()) == (True, pinned.host_ptr)
    assert (on_gpu.is_cuda, on_gpu.data_ptr()) == (True, pinned.ptr)
    on_gpu.add_(1)
    cupy.from_dlpack(pinned.device_view())[:] *= 3
    in_numba = cuda.as_cuda_array(pinned.device_view())
    in_numba[0] = 9
    torch.cuda.synchronize()
    assert on_cpu[:2].tolist() == [9, 6]
    in_jax = jnp.from_dlpack(pinned.device_view())
    assert (in_jax.unsafe_buffer_pointer(), float((in_jax + 1)[1])) == (pinned.ptr, 7)


def test_registered_array_lives_as_long_as_it_is_pinned(device):
    array = np.arange(1000, dtype="int32")
    alive = weakref.ref(array)
    first, second = (
        gb.pinned.register(array, device=device),
        gb.pinned.register(array[10:20], device=device),
    )
    with pytest.raises(gb.InvalidArgumentError, match="not contiguous"):
        gb.pinned.register(array[::2], device=device)
    del array
    exported = np.from_dlpack(second)
    first.close()
    second.close()
    gc.collect()
    assert alive() is not None
    assert exported[0] == 10
    del exported
    gb.pinned.empty(1, device=device).close()
    assert alive() is None


@pytest.mark.parametrize("access", [mmap.ACCESS_READ, mmap.ACCESS_COPY])
def test_registered_mmap(device, tmp_path, access):
    (tmp_path / "data").write_bytes(bytes(range(256)) * 64)
    with open(tmp_path / "data", "rb") as file, mmap.mmap(file.fileno(), 0, access=access) as pages:
        copied = gb.empty(16384, device=device)
        with gb.pinned.register(pages, device=device) as pinned:
            pinned.copy_to(copied)
            assert pinned.numpy().flags.writeable == (access != mmap.ACCESS_READ)
            if access == mmap.ACCESS_READ:
                with pytest.raises(gb.InvalidArgumentError, match="read-only"):
                    pinned.fill(0)
    assert np.from_dlpack(copied, device="cpu").tobytes() == bytes(range(256)) * 64


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("?", True),
        ("i1", -3),
        ("f2", 0.1),
        ("u4", 2**32 - 1),
        ("f8", 0.1),
        ("i8", -1),
        ("c16", 1 + 2j),
    ],
)
def test_fill(device, dtype, value):
    filled, seen = (
        gb.empty(100_001, dtype, device=device),
        gb.pinned.empty(100_001, dtype, device=device),
    )
    filled.fill(value)
    filled.copy_to(seen)
    assert (seen.numpy() == np.array(value, dtype)).all()


def test_bad_arguments(device):
    memory = gb.empty(4, "uint8", device=device)
    for cause, call in {
        "256 is not a value of uint8": lambda: memory.fill(256),
        "1.5 is not a value of uint8": lambda: memory.fill(1.5),
        "but the destination is": lambda: memory.copy_to(gb.empty(5, device=device)),
        "cannot copy to ndarray": lambda: memory.copy_to(np.zeros(4, "uint8")),
        "no buffer of host memory": lambda: gb.pinned.register([1, 2]),
        "not a pointer": lambda: gb.wrap_pointer("here", 4),
        "not all host memory|not memory that CUDA knows": lambda: gb.wrap_pointer(
            4096, 4, device=device
        ),
    }.items():
        with pytest.raises(gb.InvalidArgumentError, match=cause):
            call()
    with pytest.raises(gb.OutOfMemoryError, match="the machine has"):
        gb.pinned.empty(1 << 45, device=device)


@pytest.mark.parametrize("size", [1, 513, 100_000, (16 << 20) + 1, (100 << 20) + 1])
def test_block_wastes_little(size):
    before = gb.pinned.stats("host").used_bytes
    with gb.pinned.empty(size, device="host"):
        waste = gb.pinned.stats("host").used_bytes - before - size
    assert 0 <= waste < min(max(size / 8, 512), 2 << 20)


@pytest.mark.hardware
def test_as_cupys_pinned_allocator():
    program = """if True:
        import cupy, cupyx, numpy, gpubaton as gb
        cupy.cuda.set_pinned_memory_allocator(gb.pinned.cupy_allocator)
        array = cupyx.zeros_pinned(1000, "float32")
        assert gb.pinned.stats().used_bytes == 4096
        assert cupy.asarray(numpy.arange(5000)).sum() == 12497500
        del array
        print(gb.pinned.stats().misses > 0)"""
    assert run_python("-c", program) == "True\n"


@pytest.mark.hardware
def test_close_frees_in_stream_order():
    import cupy
    from cuda.bindings import runtime

    pool = runtime.cudaDeviceGetMemPool(0)[1]

    def used():
        which = runtime.cudaMemPoolAttr.cudaMemPoolAttrUsedMemCurrent
        return int(runtime.cudaMemPoolGetAttribute(pool, which)[1])

    gc.collect()
    slow, other = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
    cupy.cuda.Device().synchronize()
    before = used()
    memory = gb.empty(1 << 20, "int32", stream=slow)
    assert used() == before + (4 << 20)
    with slow:
        slow_fill(cupy.from_dlpack(memory), 1, 100_000)
    memory.close(slow)
    memory.close(slow)
    assert (memory.handle, slow.done) == (0, False)
    following = gb.empty(1 << 20, "int32", stream=other)
    following.fill(2, stream=other)
    cupy.cuda.Device().synchronize()
    assert (cupy.from_dlpack(following) == 2).all()
    assert used() == before + (4 << 20)


@gpu
def test_wrapped_pointer_is_checked_and_keeps_its_owner():
    import cupy

    block = cupy.cuda.Memory(1024)
    with pytest.raises(gb.InvalidArgumentError, match="pass the end"):
        gb.wrap_pointer(block.ptr + 512, 513)
    wrapped = gb.wrap_pointer(block.ptr, 256, "int32", owner=block)
    del block
    wrapped.fill(4)
    assert int(cupy.asarray(wrapped).sum()) == 1024


@on_routes("shared|registered-wrapped")
@pytest.mark.parametrize("framework", [with_needs("cupy"), with_needs("torch")])
def test_events_around_copies_and_turns(side, framework):
    cupy, make_event = side.xp, importlib.import_module(framework).cuda.Event
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(3)]
    source, buffer, seen = (
        cupy.zeros(4096, "int32"),
        side.buffer(4096),
        gb.pinned.empty(4096, "int32"),
    )
    wrapped, result = gb.wrap_pointer(source.data.ptr, 4096, "int32"), seen.numpy()
    cupy.cuda.Device().synchronize()
    produced, finished = cupy.cuda.Event(), make_event()

    with streams[0]:
        slow_fill(source, 1, 20_000)
        produced.record()
    wrapped.copy_to(seen, stream=streams[1], wait_event=produced, record_event=finished)
    finished.synchronize()
    assert (result == 1).all()

    with streams[0]:
        slow_fill(source, 2, 20_000)
        produced.record()
    with buffer.acquire(streams[1], wait_event=produced, record_event=finished) as view, streams[2]:
        cupy.from_dlpack(view)[:] = source
        slow_fill(cupy.from_dlpack(seen.device_view()), 3, 20_000)
    finished.synchronize()
    assert (result == 3).all()
    assert (buffer.download() == 2).all()


@pytest.mark.hardware
@on_routes("gl-shared")
def test_torch_graph_is_replayed_in_every_turn(side):
    import torch

    buffer, graph = side.buffer(256), torch.cuda.CUDAGraph()
    with buffer.acquire() as view:
        tensor = torch.from_dlpack(view)
    with torch.cuda.graph(graph):
        tensor.add_(1)
        with pytest.raises(gb.CaptureError, match="cannot be captured"):
            buffer.acquire()
    for frame in range(1, 4):
        with buffer.acquire():
            graph.replay()
        assert (buffer.download() == frame).all()
