"""Work on gpubaton's own memory is ordered, also where that memory is the array of a call."""

import numpy as np
import pytest
from support import on_routes, slow_fill

import gpubaton as gb

pytestmark = [pytest.mark.gpu, on_routes("shared")]
SHAPE = (8, 8)


@pytest.fixture
def image(side):
    made = side.image(SHAPE, "int32")
    made.upload(np.full(SHAPE, 7, "int32"))
    made.read().wait()  # the first kernel blocks while it loads
    return made


@pytest.fixture
def streams(side):
    """The first is busy for a while."""
    late, other = (side.xp.cuda.Stream(non_blocking=True) for _ in range(2))
    scratch = side.xp.zeros(1, "int32")

    def delayed():
        side.xp.cuda.Device().synchronize()
        with late:
            slow_fill(scratch, 1, 50_000)
        return late

    yield delayed, other
    side.xp.cuda.Device().synchronize()


def filled(memory, value):
    memory.fill(value)
    memory.wait()
    return memory


def on_host(memory, stream):
    pinned = gb.pinned.empty(SHAPE, "int32")
    memory.copy_to(pinned, stream=stream)
    return pinned.numpy()


@pytest.mark.parametrize("kind", ["pool", "registered"])
def test_the_cpu_waits_for_a_read_into_pinned_memory(image, streams, kind):
    array = np.zeros(SHAPE, "int32")
    pinned = gb.pinned.empty(SHAPE, "int32") if kind == "pool" else gb.pinned.register(array)
    with streams[0]():
        image.read(filled(pinned, 0).device_view())
    assert (pinned.numpy() == 7).all()


def test_the_cpu_waits_for_a_write_from_pinned_memory(image, streams):
    pinned = filled(gb.pinned.empty(SHAPE, "int32"), 3)
    with streams[0]():
        image.write(pinned.device_view())
    pinned.numpy()[:] = 0
    assert (image.download() == 3).all()


def test_a_host_array_over_pinned_memory_waits_for_a_fill(image, streams):
    pinned = filled(gb.pinned.empty(SHAPE, "int32"), 0)
    array = pinned.numpy()
    pinned.fill(3, stream=streams[0]())
    image.write(array, stream=streams[1])
    assert (image.download() == 3).all()


@pytest.mark.parametrize("kind", ["allocation", "wrapped"])
def test_a_copy_follows_a_read_into_part_of_the_memory(side, image, streams, kind):
    if kind == "allocation":
        memory = filled(gb.empty(SHAPE, "int32"), 0)
        array = side.xp.from_dlpack(memory)
    else:
        array = side.xp.zeros(SHAPE, "int32")
        memory = gb.wrap_pointer(array.data.ptr, SHAPE, "int32", owner=array)
    with streams[0]():
        image.read(array[5:], region=np.s_[5:])
    assert on_host(memory, streams[1])[:, 0].tolist() == [0] * 5 + [7] * 3


def test_an_export_follows_a_read(image, streams):
    memory = filled(gb.empty(SHAPE, "int32"), 0)
    with streams[0]():
        image.read(memory)
    assert (np.from_dlpack(memory, device="cpu") == 7).all()


def test_a_fill_follows_a_write(image, streams):
    memory = filled(gb.empty(SHAPE, "int32"), 3)
    with streams[0]():
        image.write(memory)
    memory.fill(0, stream=streams[1])
    memory.wait()
    assert (image.download() == 3).all()


def test_bounds_follow_a_fill(side, streams):
    memory = filled(gb.empty(SHAPE, "int32"), 0)
    array = side.xp.from_dlpack(memory)
    memory.fill(3, stream=streams[0]())
    assert gb.min_max(array, stream=streams[1]) == (3, 3)


@pytest.mark.parametrize("on_stream", [True, False])
def test_device_memory_is_freed_after_our_work_on_it(side, streams, on_stream):
    memory, result = filled(gb.empty(SHAPE, "int32"), 3), gb.pinned.empty(SHAPE, "int32")
    memory.copy_to(result, stream=streams[0]())
    memory.close(streams[1] if on_stream else None)
    filled(gb.empty(SHAPE, "int32", stream=streams[1]), 0)
    assert (result.numpy() == 3).all()


def test_closing_on_a_stream_orders_it_though_another_reference_is_left(side, streams):
    buffer = side.buffer(1)
    ring = gb.Ring([buffer, side.buffer(1)])  # which retains it
    late = streams[0]()
    with late, buffer.acquire() as view:
        array = side.xp.from_dlpack(view)
        slow_fill(array, 3, 0)
    buffer.close(streams[1])
    with streams[1]:
        assert array.tolist() == [3]
    ring.close()


@pytest.mark.parametrize("take", ["from_dlpack", "asarray"])
@pytest.mark.parametrize("memory", ["read", "pinned"])
def test_a_dropped_array_is_not_reused_before_its_stream_has_run(side, memory, take):
    cupy, buffer = side.xp, side.buffer(256)
    buffer.fill(7)

    def make():
        if memory == "read":
            return buffer.read()
        buffer.copy_to(pinned := gb.pinned.empty(256, "int32"))
        return pinned.device_view()

    source = make()
    cupy.cuda.Stream.null.synchronize()
    gb.stats()  # the library lets go of what it has finished with
    with cupy.cuda.Stream(non_blocking=True) as stream:
        kept, array = cupy.zeros(256, "int32"), getattr(cupy, take)(source)
        slow_fill(kept, 0, 100_000)
        kept[...] = array
    done = stream.record()
    del source, array, stream
    cupy.cuda.Stream.null.synchronize()
    others = [gb.pinned.empty(256, "int32") for _ in range(4)]
    for other in others:
        other.numpy()[:] = 0
    done.synchronize()
    assert (kept.get() == 7).all()
    del others
