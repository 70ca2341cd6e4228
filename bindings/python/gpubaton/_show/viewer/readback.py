"""The few bytes that come to the host. Each wait takes the GPU from the job once, and no more."""

import ctypes
from typing import Any

import numpy as np
from OpenGL import GL as gl

_FLAGS = gl.GL_MAP_READ_BIT | gl.GL_MAP_PERSISTENT_BIT | gl.GL_MAP_COHERENT_BIT


class Readback:
    """A GL buffer in host memory, which lasts until it or its context is closed."""

    def __init__(self) -> None:
        self._name = 0
        self._bytes: np.ndarray[Any, Any] = np.empty(0, "uint8")

    def buffer(self, nbytes: int) -> int:
        """Its name, once it has that much room."""
        if nbytes > self._bytes.size:
            self.close()
            gl.glCreateBuffers(1, name := ctypes.c_uint())
            self._name = name.value
            gl.glNamedBufferStorage(self._name, nbytes, None, _FLAGS | gl.GL_CLIENT_STORAGE_BIT)
            start = gl.glMapNamedBufferRange(self._name, 0, nbytes, _FLAGS)
            self._bytes = np.ctypeslib.as_array((ctypes.c_uint8 * nbytes).from_address(start))
        return self._name

    def wait(self, nbytes: int) -> np.ndarray[Any, Any]:
        """Waits for all of GL's work, and gives ``peek``."""
        gl.glMemoryBarrier(gl.GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT)
        gl.glFinish()
        return self.peek(nbytes)

    def peek(self, nbytes: int) -> np.ndarray[Any, Any]:
        """A copy of its first bytes, which were written before some ``wait``."""
        return self._bytes[:nbytes].copy()

    def close(self) -> None:
        gl.glDeleteBuffers(1, [self._name])
        self._name, self._bytes = 0, np.empty(0, "uint8")
