"""A kernel faults inside a turn: lost_device.py ROUTE STEP. Prints how that step ended."""

import sys

import cupy
from support import Side, fault, opengl, slow_fill

import gpubaton as gb

side = Side(sys.argv[1])
graphics, buffer = side.graphics, side.buffer(4)
timeline = graphics.semaphore() if side.api == "vulkan" else None
with buffer.acquire() as view:
    slow_fill(cupy.from_dlpack(view), 1, 0)
buffer.download()

with buffer.acquire():
    slow_fill(cupy.from_dlpack(view), 2, 200_000)  # so that the host is ahead
    fault()
    if timeline:
        timeline.signal(1)


def draw():
    """Leaves graphics waiting for the lost signal, in a call that is not gpubaton's."""
    with graphics.use(buffer):
        pass
    if side.api == "gl":
        opengl().glFinish()
    else:
        import vulkan as vk

        vk.vkQueueWaitIdle(vk.ffi.cast("VkQueue", graphics.handles.queue))
    graphics.begin(buffer)


def close():
    buffer.close()
    graphics.close()


steps = {
    "exit": lambda: None,
    "close": close,
    "wait": buffer.wait,
    "download": buffer.download,
    "draw": draw,
    "semaphore": lambda: timeline.host_wait(1),
    "semaphore_beyond": lambda: timeline.host_wait(2),
}
try:
    steps[sys.argv[2]]()
    print("returned")
except gb.Error as error:
    print(error.status)
