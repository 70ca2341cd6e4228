"""CuPy computes in a device-local Vulkan buffer, and a Vulkan transfer reads the result."""

import gpubaton as gb

xp = __import__("cupy" if gb.Device.count() else "numpy")
buffer = gb.Vulkan().buffer(4096, "int32")
with buffer.acquire() as view:
    numbers = xp.from_dlpack(view)
    numbers[:] = xp.arange(1, 4097)
    numbers *= 2
print(buffer.route, buffer.download())
