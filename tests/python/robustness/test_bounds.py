"""What gpubaton holds does not grow with the calls that were made."""

import gc
import os
import weakref

import numpy as np
import pytest
from support import on_routes, run_python, slow_fill, with_needs

import gpubaton as gb


@on_routes("shared")
def test_passing_streams_leave_few_descriptors(side):
    buffer, cupy = side.buffer(1), side.xp
    with buffer.acquire() as view:
        array = cupy.from_dlpack(view)
        slow_fill(array, 0, 1_000_000)
    before = len(os.listdir("/proc/self/fd"))
    for value in range(300):
        with cupy.cuda.Stream(non_blocking=True), buffer.acquire():
            slow_fill(array, value, 0)
    assert len(os.listdir("/proc/self/fd")) - before < 100
    assert buffer.download().tolist() == [299]


@on_routes("shared")
def test_more_busy_streams_than_timelines_stay_in_order(side):
    buffers = [side.buffer(1) for _ in range(40)]
    for value, buffer in enumerate(buffers, 1):
        with side.xp.cuda.Stream(non_blocking=True), buffer.acquire() as view:
            slow_fill(side.xp.from_dlpack(view), value, 300_000 if value <= 32 else 0)
    assert [int(buffer.download()[0]) for buffer in buffers[::-1]] == list(range(40, 0, -1))


@on_routes("gl-host$|vulkan-shared")
def test_frames_of_every_size_leave_few_blocks(side):
    image, device = side.image((256, 1024, 4)), side.graphics.device
    gb.pinned.trim(device=device)
    for height in range(4, 257, 4):
        image.write(np.full((height, 1024, 4), height - 1, "uint8"), region=np.s_[:height])
        assert image.download()[0, 0, 0] == height - 1
    assert gb.pinned.stats(device).idle_bytes <= 4 * image.download().nbytes


@on_routes("vulkan-shared")
def test_a_frame_that_just_fits_the_pool_is_written(side):
    buffer, device = side.buffer(1100, "uint64"), side.graphics.device
    gb.pinned.set_limit(gb.pinned.stats(device).used_bytes + 10_000, device=device)
    try:
        buffer.write(np.arange(1100, dtype="uint64"))
    finally:
        gb.pinned.set_limit(None, device=device)
    assert buffer.download().tolist() == list(range(1100))


class Stream:
    def __cuda_stream__(self):
        return 0, 0


def test_one_object_is_kept_for_a_recorded_stream():
    memory, alive = gb.pinned.empty(4), weakref.WeakSet()
    for _ in range(10):
        alive.add(stream := Stream())  # as PyTorch gives a new object for the same stream
        memory.record_stream(stream)
    del stream
    assert len(alive) == 1
    memory.close()
    assert len(alive) == 0


@on_routes("vulkan-host")
@pytest.mark.parametrize("call", ["acquire", "batch", "ring", "join", "fill", "write", "copy"])
def test_a_stream_is_kept_for_its_turn_and_no_longer(side, call):
    buffer, stream = side.buffer(1), Stream()
    alive, ring = weakref.ref(stream), gb.Ring([side.buffer(1), side.buffer(1)])
    begin = {"acquire": buffer.acquire, "ring": ring.acquire}
    begin["batch"] = lambda stream: gb.acquire(buffer, stream=stream)
    inside = {
        "join": buffer.join,
        "fill": lambda stream: buffer.fill(1, stream=stream),
        "write": lambda stream: buffer.write(np.ones(1, "int32"), stream=stream),
        "copy": lambda stream: side.buffer(1).copy_to(buffer, stream=stream),
    }
    with begin[call](stream) if call in begin else buffer.acquire():
        if call in inside:
            inside[call](stream)
        del stream
        assert alive() is not None
    buffer.fill(0, stream=(outside := Stream()))
    outside = weakref.ref(outside)
    assert (alive(), outside()) == (None, None)


@on_routes("vulkan-shared")
def test_cupys_stream_is_kept_for_the_turn_that_it_joined(side):
    buffer = side.buffer(1)
    with buffer.acquire() as view:
        with side.xp.cuda.Stream(non_blocking=True) as stream:
            slow_fill(side.xp.from_dlpack(view), 5)
        alive = weakref.ref(stream)
        del stream
        gc.collect()
        assert alive() is not None
    assert (buffer.download().tolist(), alive()) == ([5], None)


@pytest.mark.parametrize("route", [*map(with_needs, ["host", "shared"])])
def test_the_limit_on_descriptors_is_named_when_vulkan_meets_it(route):
    program = f"""if True:
        import resource, gpubaton as gb
        vk, kept = gb.Vulkan(route={route!r}), []
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
        try:
            for _ in range(200):
                kept += [buffer := vk.buffer(4), buffer.export()]
        except gb.Error as error:
            print(error)
    """
    assert "ulimit -n" in run_python("-c", program)
