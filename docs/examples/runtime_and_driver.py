"""Streams, events, pools, pointers and graphs of CUDA's runtime and of its driver work alike."""

from types import SimpleNamespace
from typing import Any

from cuda.bindings import driver, runtime

import gpubaton as gb


def ok(result: tuple[Any, ...]) -> Any:
    assert result[0] == 0, result[0]
    return result[-1]


def runtime_objects() -> SimpleNamespace:
    properties = runtime.cudaMemPoolProps()
    properties.allocType = runtime.cudaMemAllocationType.cudaMemAllocationTypePinned
    properties.location.type = runtime.cudaMemLocationType.cudaMemLocationTypeDevice
    mode = runtime.cudaStreamCaptureMode.cudaStreamCaptureModeGlobal
    stream = ok(runtime.cudaStreamCreateWithFlags(runtime.cudaStreamNonBlocking))
    return SimpleNamespace(
        stream=stream,
        event=ok(runtime.cudaEventCreate()),
        pool=ok(runtime.cudaMemPoolCreate(properties)),
        pointer=ok(runtime.cudaMalloc(256)),
        begin_capture=lambda: ok(runtime.cudaStreamBeginCapture(stream, mode)),
        end_capture=lambda: ok(
            runtime.cudaGraphInstantiate(ok(runtime.cudaStreamEndCapture(stream)), 0)
        ),
        launch=lambda graph: ok(runtime.cudaGraphLaunch(graph, stream)),
    )


def driver_objects() -> SimpleNamespace:
    properties = driver.CUmemPoolProps()
    properties.allocType = driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
    properties.location.type = driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
    mode = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_GLOBAL
    stream = ok(driver.cuStreamCreate(driver.CUstream_flags.CU_STREAM_NON_BLOCKING))
    return SimpleNamespace(
        stream=stream,
        event=ok(driver.cuEventCreate(0)),
        pool=ok(driver.cuMemPoolCreate(properties)),
        pointer=ok(driver.cuMemAlloc(256)),
        begin_capture=lambda: ok(driver.cuStreamBeginCapture(stream, mode)),
        end_capture=lambda: ok(driver.cuGraphInstantiate(ok(driver.cuStreamEndCapture(stream)), 0)),
        launch=lambda graph: ok(driver.cuGraphLaunch(graph, stream)),
    )


ok(runtime.cudaSetDevice(0))
drawn = gb.Vulkan().buffer(256)
for name, api in (("runtime", runtime_objects()), ("driver", driver_objects())):
    # Their pool, pointer, stream and event in our calls, and our pointers in theirs.
    ours = gb.empty(256, pool=api.pool, stream=api.stream)
    theirs, pinned = gb.wrap_pointer(api.pointer, 256), gb.pinned.empty(256)
    theirs.fill(7, stream=api.stream, record_event=api.event)
    theirs.copy_to(ours, wait_event=api.event)
    ours.wait()
    ok(runtime.cudaMemset(ours.ptr, 9, 16))
    ok(runtime.cudaMemcpy(pinned.host_ptr, ours.ptr, 256, runtime.cudaMemcpyKind.cudaMemcpyDefault))
    assert pinned.numpy().tolist() == [9] * 16 + [7] * 240

    # Their graph of our copies, replayed in every turn.
    api.begin_capture()
    pinned.copy_to(ours, stream=api.stream)
    ours.copy_to(drawn, stream=api.stream)
    graph = api.end_capture()
    for frame in range(3):
        pinned.numpy()[:] = frame
        with drawn.acquire(api.stream):
            api.launch(graph)
        assert (drawn.download() == frame).all()
    print(f"{name}: all accepted")
