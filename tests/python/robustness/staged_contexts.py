"""staged_contexts.py headless|callers: prints whether a large turn was right, in three contexts.

Each of the caller's is destroyed while its buffer is open, so the next may get its addresses.
"""

import ctypes
import sys

import cupy
import numpy as np

import gpubaton as gb

egl = ctypes.CDLL("libEGL.so.1")
egl.eglGetCurrentDisplay.restype = egl.eglCreateContext.restype = ctypes.c_void_p
keeps_the_display = gb.GL.headless(route="staged")
display = ctypes.c_void_p(egl.eglGetCurrentDisplay())
egl.eglBindAPI(0x30A2)
callers, still_open = sys.argv[1] == "callers", []

for seed in range(3):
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
        still_open.append(buffer)
        egl.eglMakeCurrent(display, None, None, None)
        assert egl.eglDestroyContext(display, native)
    else:
        buffer.close()
        gl.close()
