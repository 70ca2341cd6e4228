"""CuPy computes in a host-visible Vulkan buffer, and Vulkan's own mapping reads the result."""

import gpubaton as gb

xp = __import__("cupy" if gb.Device.count() else "numpy")
buffer = gb.Vulkan().buffer(4096, "int32", host_visible=True)
with buffer.acquire() as view:
    numbers = xp.from_dlpack(view)
    numbers[:] = xp.arange(1, 4097)
    numbers *= 2
print(buffer.route, buffer.mapping())
