"""CuPy computes in a host-visible Vulkan buffer, and Vulkan's own mapping reads the result."""

import cupy

import gpubaton as gb

buffer = gb.Vulkan().buffer(4096, "int32", host_visible=True)
with buffer.acquire() as view:
    numbers = view.asarray(cupy)
    numbers[:] = cupy.arange(1, 4097)
    numbers *= 2
print(buffer.route, buffer.mapping())
