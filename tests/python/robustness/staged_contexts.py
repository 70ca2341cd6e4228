"""staged_contexts.py headless|callers|leaks: prints whether each context's large turn was right.

Each of the caller's is destroyed while its buffer is open, so the next may get its addresses.
With `leaks` the buffer is then closed, and the last line is the MiB that each context left behind.
"""

import ctypes
import sys
from pathlib import Path

import cupy
import numpy as np

import gpubaton as gb

egl = ctypes.CDLL("libEGL.so.1")
egl.eglGetCurrentDisplay.restype = egl.eglCreateContext.restype = ctypes.c_void_p
keeps_the_display = gb.GL.headless(route="staged")
display = ctypes.c_void_p(egl.eglGetCurrentDisplay())
egl.eglBindAPI(0x30A2)
mode, still_open, resident = sys.argv[1], [], []
callers = mode != "headless"

for seed in range(8 if mode == "leaks" else 3):
    if callers:
        native = ctypes.c_void_p(egl.eglCreateContext(display, None, None, None))
        assert egl.eglMakeCurrent(display, None, None, native)
    gl = (gb.GL if callers else gb.GL.headless)(route="staged")
    data = np.random.default_rng(seed).integers(0, 1 << 30, 9 << 20, "int32")
    buffer = gl.buffer(data.shape, "int32")
    buffer.upload(data)
    with buffer.acquire() as view:
        cupy.from_dlpack(view)[:] += 1
    print(np.array_equal(buffer.download(), data + 1))
    if callers:
        egl.eglMakeCurrent(display, None, None, None)
        assert egl.eglDestroyContext(display, native)
    if mode == "callers":
        still_open.append(buffer)
    else:
        buffer.close()
        gl.close()
    resident.append(int(Path("/proc/self/statm").read_text().split()[1]) * 4096 >> 20)
if mode == "leaks":
    print((resident[-1] - resident[2]) // (len(resident) - 3))
