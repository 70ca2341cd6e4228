"""One kernel works on device and pinned memory; then copies on a stream; then all are closed."""

import cupy
import numpy as np

import gpubaton as gb

COUNT = 1024
kernel = cupy.RawKernel(
    """extern "C" __global__ void work(float* on_device, float* pinned) {
        on_device[threadIdx.x] += 1;
        pinned[threadIdx.x] *= 3;
    }""",
    "work",
)

with cupy.cuda.Stream(non_blocking=True) as stream:
    on_device, pinned = gb.empty(COUNT, "float32"), gb.pinned.empty(COUNT, "float32")
    cupy.from_dlpack(on_device)[:] = cupy.arange(COUNT)
    pinned.numpy()[:] = np.arange(COUNT)
    kernel((1,), (COUNT,), (on_device.ptr, pinned.ptr))
    stream.synchronize()
    print("kernel:", cupy.from_dlpack(on_device)[3], pinned.numpy()[3])

    second = gb.empty(COUNT, "float32", stream=stream)
    on_device.copy_to(pinned, stream=stream)
    pinned.copy_to(second, stream=stream)
    print("copies:", cupy.from_dlpack(second).tolist() == list(range(1, COUNT + 1)))

for memory in (on_device, pinned, second):
    memory.close(stream)
print("closed:", [memory.handle for memory in (on_device, pinned, second)])
