"""The frames of one view, as the viewer takes them from the job's ring."""

import contextlib
import time
from collections.abc import Callable
from typing import Any

from OpenGL.GL import glCopyNamedBufferSubData

from ... import (
    GL,
    Device,
    Error,
    GLBuffer,
    Parcel,
    PeerLostError,
    Ring,
    WaitTimeoutError,
)
from ..description import HEADER_BYTES, Description
from .frame import Frame
from .readback import Readback

_MOST_AT_ONCE = 1 << 30  # NVIDIA's GL cuts the size of a copy to 32 bits


def _context_on(device: Device | None) -> GL:
    """Where GL cannot share with that device, frames come through the host."""
    if device is not None:
        with contextlib.suppress(Error):
            return GL.headless(device, route="shared")
    return GL.headless("host")


class Source:
    """``use_context`` is told of each new context, while the last one is still open."""

    _next_search = 0.0
    """Shared by all views, since each search of a stopped job holds the viewer up for a second."""

    def __init__(self, address: str, use_context: Callable[[GL], None]) -> None:
        self._address, self._use_context = address, use_context
        self._ring: Ring[Any] | None = None
        self._gl: GL | None = None
        self._device: Device | None = None
        self._held: GLBuffer | None = None
        self._readback = Readback()

    def _attach(self) -> None:
        with Parcel.find(self._address) as parcel:
            with _ring_of(parcel, None) as probe:
                slot = probe.slots[0]
                device = slot.device if slot.route == "shared" else None
            if self._gl is None or device != self._device:
                before, self._gl, self._device = self._gl, _context_on(device), device
                self._held, self._readback = None, Readback()
                self._use_context(self._gl)
                if before is not None:
                    before.close()
            self._gl.make_current()
            self._ring = _ring_of(parcel, self._gl if self._gl.route == "shared" else None)

    def take(self, anticipate: Callable[[GLBuffer], None]) -> Frame | None:
        """The newest frame, if there is one that this has not given.

        ``anticipate`` may queue work on its bytes, which shares the wait for its description.
        """
        if self._ring is None and (began := time.monotonic()) >= Source._next_search:
            try:
                self._attach()
            except WaitTimeoutError:  # the job is stopped, or has just closed the view
                Source._next_search = began + 3 * (time.monotonic() - began)
        if (ring := self._ring) is None or (gl := self._gl) is None:
            return None
        gl.make_current()
        try:
            # With a turn of the ring's own, each look at an old frame would interrupt the job.
            with ring.use(own_turn=gl.route == "shared") as taken:
                if taken is None or not taken.is_new:
                    return None
                held = self._copy(gl, taken.slot)
        except PeerLostError:  # the job has a ring of another size by now
            self.detach()
            return None
        anticipate(held)
        description = Description.parse(self._readback.wait(HEADER_BYTES).tobytes())
        return Frame(description.frames_before + taken.number, description, held, self._readback)

    def _copy(self, gl: GL, slot: Any) -> GLBuffer:
        """Compute cannot reach a ring's frame, and a paused view must not keep one from the job."""
        if self._held is None or self._held.nbytes != slot.nbytes:
            self._held = gl.buffer(slot.nbytes)
            with self._held.acquire():  # which leaves it with GL
                pass
        held, header = self._held, self._readback.buffer(HEADER_BYTES)
        if gl.route != "shared":
            held.upload(slot.download())
            glCopyNamedBufferSubData(held.name, header, held.offset, 0, HEADER_BYTES)
            return held
        with gl.use(slot):
            for start in range(0, slot.nbytes, _MOST_AT_ONCE):
                size = min(slot.nbytes - start, _MOST_AT_ONCE)
                places = slot.offset + start, held.offset + start
                glCopyNamedBufferSubData(slot.name, held.name, *places, size)
            glCopyNamedBufferSubData(held.name, header, held.offset, 0, HEADER_BYTES)
        return held

    def detach(self) -> None:
        """Leave the ring to another viewer, until the next ``take``."""
        if self._ring is not None:
            self._ring.close()
            self._ring = None

    def close(self) -> None:
        self.detach()
        gl, self._gl, self._held = self._gl, None, None
        if gl is not None:
            gl.close()


def _ring_of(parcel: Parcel, gl: GL | None) -> Ring[Any]:
    ring = parcel.open(gl)
    assert isinstance(ring, Ring)
    return ring
