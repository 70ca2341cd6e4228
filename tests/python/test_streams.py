"""Ordering against each framework's streams. Every kernel here is slow, so a missing wait shows."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import on_routes, opengl, slow_fill

import gpubaton as gb

QUEUED = on_routes("shared|registered-wrapped")
KEEPS_POINTER = on_routes("shared|registered$")
SLEEP = 5_000_000  # cycles: about 3 ms


@pytest.fixture
def cupy():
    import cupy

    return cupy


@pytest.fixture
def torch():
    import torch

    return torch


def stream_spellings(cupy, torch):
    from cuda.core import Device

    Device(0).set_current()
    of_cupy, of_torch = cupy.cuda.Stream(non_blocking=True), torch.cuda.Stream()
    of_core = Device(0).create_stream()
    yield of_cupy, of_cupy.ptr
    yield of_torch, of_torch.cuda_stream
    yield of_core, int(of_core.handle)
    yield of_core.handle, int(of_core.handle)
    yield np.uint64(of_cupy.ptr), of_cupy.ptr


@pytest.mark.hardware
@QUEUED
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_stream_argument(side, cupy, torch):
    buffer = side.buffer(4096)
    for value, (stream, handle) in enumerate(stream_spellings(cupy, torch), 1):
        with buffer.acquire(stream=stream) as view:
            array = cupy.from_dlpack(view)
            with cupy.cuda.ExternalStream(handle):
                slow_fill(array, value)
        assert (buffer.download() == value).all()


@pytest.mark.hardware
@QUEUED
def test_stream_that_a_view_is_exported_to(side, cupy, torch):
    buffer, second = side.buffer(4096), torch.cuda.Stream()
    first = cupy.cuda.Stream(non_blocking=True)
    for value in range(10):
        with buffer.acquire() as view:
            with first:
                slow_fill(cupy.from_dlpack(view), value)
            with torch.cuda.stream(second):
                tensor = torch.from_dlpack(view)
                torch.cuda._sleep(SLEEP // 10)
                tensor.add_(100)
        assert (buffer.download() == value + 100).all()


@pytest.mark.hardware
@KEEPS_POINTER
def test_kept_arrays_on_new_current_streams(side, cupy, torch):
    buffer = side.buffer(4096)
    with buffer.acquire() as view:
        array, tensor = cupy.from_dlpack(view), torch.from_dlpack(view)
    for value in range(1, 10):
        with cupy.cuda.Stream(non_blocking=True), buffer.acquire():
            slow_fill(array, value)
        assert (buffer.download() == value).all()
        with torch.cuda.stream(torch.cuda.Stream()), buffer.acquire():
            torch.cuda._sleep(SLEEP)
            tensor.neg_()
        assert (buffer.download() == -value).all()


@KEEPS_POINTER
def test_stream_that_becomes_current_or_is_joined(side, cupy):
    buffer, stream = side.buffer(4096), cupy.cuda.Stream(non_blocking=True)
    with buffer.acquire() as view:
        array = cupy.from_dlpack(view)
        buffer.join(stream)
        with stream:
            slow_fill(array, 1)
    assert (buffer.download() == 1).all()

    buffer.wait()
    buffer.acquire()
    cupy.cuda.Device().synchronize()
    with stream:
        slow_fill(array, 2)
        buffer.release()
    assert (buffer.download() == 2).all()


@on_routes("gl-shared|registered-wrapped")
def test_a_thousand_frames_with_no_host_copy(side, cupy):
    gl = opengl()
    buffer, log = side.buffer(4096), side.buffer(1000)
    before = gb.stats()
    with cupy.cuda.Stream(non_blocking=True):
        for frame in range(1000):
            with buffer.acquire() as view:
                slow_fill(cupy.from_dlpack(view), frame, 200)
            gl.glCopyNamedBufferSubData(buffer.name, log.name, 4 * 4095, 4 * frame, 4)
    after = gb.stats()
    assert after.host_bytes_copied == before.host_bytes_copied
    assert after.device_bytes_copied == before.device_bytes_copied
    assert log.download().tolist() == list(range(1000))


@on_routes("shared")
def test_last_reference_goes_while_a_kernel_writes(side, cupy):
    buffer = side.buffer(1 << 20)
    with buffer.acquire() as view:
        array = cupy.from_dlpack(view)
    del view, buffer
    with cupy.cuda.Stream(non_blocking=True) as stream:
        slow_fill(array, 1, 50_000)
    del array
    following = side.buffer(1 << 20)
    stream.synchronize()
    assert not following.download().any()


@on_routes("gl-shared")
def test_bad_stream_handle(side):
    buffer = side.buffer(4)
    with pytest.raises(gb.InvalidArgumentError, match="not a CUDA stream"):
        buffer.acquire(stream=12345)
    assert buffer.owner is None


@on_routes("vulkan-shared")
def test_per_thread_stream_stays_with_its_thread(side, cupy):
    buffer = side.buffer(4096)
    with cupy.cuda.Stream.ptds, buffer.acquire() as view, ThreadPoolExecutor(1) as thread:
        slow_fill(cupy.from_dlpack(view), 1)
        with pytest.raises(gb.OwnershipError, match="per-thread"):
            thread.submit(buffer.release).result()
    assert (buffer.download() == 1).all()


@pytest.mark.hardware
def test_copy_follows_both_frameworks(cupy, torch):
    memory, seen = gb.empty(4096, "int32"), gb.pinned.empty(4096, "int32")
    tensor = torch.from_dlpack(memory).zero_()
    with cupy.cuda.Stream(non_blocking=True):
        torch.cuda._sleep(10 * SLEEP)
        tensor.zero_().fill_(3)
        memory.copy_to(seen)
    assert (seen.numpy() == 3).all()


@pytest.mark.gpu
def test_default_stream_does_not_break_a_capture(cupy):
    memory, blocking = gb.empty(4), cupy.cuda.Stream()
    blocking.begin_capture()
    memory.fill(1, stream=blocking)
    with pytest.raises(gb.CaptureError, match="legacy"):
        memory.fill(2)
    blocking.end_capture().launch(blocking)
    blocking.synchronize()
    assert cupy.from_dlpack(memory).tolist() == [1] * 4
