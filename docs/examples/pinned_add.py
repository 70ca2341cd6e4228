"""A kernel adds vectors that are in host memory: once allocated by us, and once registered."""

import cupy
import numpy as np

import gpubaton as gb

COUNT = 1_048_576
add = cupy.RawKernel(
    """extern "C" __global__ void add(const float* a, const float* b, float* sum) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        sum[i] = a[i] + b[i];
    }""",
    "add",
)


def check(how: str, vectors: list[gb.pinned.Pinned]) -> None:
    a, b, total = (vector.numpy() for vector in vectors)
    a[:], b[:] = np.random.default_rng(0).random((2, COUNT))
    add((COUNT // 256,), (256,), tuple(vector.ptr for vector in vectors))
    cupy.cuda.get_current_stream().synchronize()
    exact = a.astype("float64") + b
    error = np.linalg.norm(total - exact) / np.linalg.norm(exact)
    print(f"{how}: relative error {'under 1e-7' if error < 1e-7 else error}")


check("allocated", [gb.pinned.empty(COUNT, "float32") for _ in range(3)])
check("registered", [gb.pinned.register(np.zeros(COUNT, "float32")) for _ in range(3)])
