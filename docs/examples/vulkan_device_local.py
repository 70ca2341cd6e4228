"""CuPy computes in a device-local Vulkan buffer, and a Vulkan transfer reads the result."""

import cupy

import gpubaton as gb

buffer = gb.Vulkan().buffer(4096, "int32")
with buffer.acquire() as view:
    numbers = view.asarray(cupy)
    numbers[:] = cupy.arange(1, 4097)
    numbers *= 2
print(buffer.route, buffer.download())
