"""The frames of one view, as the viewer takes them from the job's ring."""

import contextlib
import time
from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from OpenGL.GL import glCopyNamedBufferSubData

from ... import (
    GL,
    Allocation,
    Device,
    Error,
    GLBuffer,
    Parcel,
    PeerLostError,
    Ring,
    WaitTimeoutError,
    empty,
    wrap_pointer,
)
from ...adapter import ArrayInfo, restride
from ..description import HEADER_BYTES, Description

_MOST_AT_ONCE = 1 << 30  # NVIDIA's GL cuts the size of a copy to 32 bits


class Frame(NamedTuple):
    """The viewer's own copy. It is valid until the next one is taken."""

    number: int
    description: Description
    arrays: list[Allocation]

    def values(self, part: int, indices: list[tuple[int, ...]]) -> np.ndarray[Any, Any]:
        """Some elements of an array. They are gathered on its device, and only they leave it."""
        array = self.arrays[part]
        dtype, device = array.dtype, array.device
        places = np.ravel_multi_index(tuple(zip(*indices, strict=True)), array.shape).tolist()
        elements = [
            wrap_pointer(array.ptr + place * dtype.itemsize, 1, dtype, device=device)
            for place in places
        ]
        with empty(len(elements), dtype, device=device) as gathered:
            for number, element in enumerate(elements):
                element.read(restride(gathered, itemgetter(slice(number, number + 1))))
            return gathered.read(np.empty(len(elements), dtype))


def converted(array: Allocation, dtype: str) -> Allocation:
    copy = empty(array.shape, dtype, device=array.device)
    copy.write(array, cast=True)
    return copy


def _in_numpys_type(array: Allocation) -> Allocation:
    return converted(array, "float32") if ArrayInfo.of(array).dtype == "bfloat16" else array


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
        self._held: GLBuffer | None = None  # in compute's turn, except while it is filled

    def _attach(self) -> None:
        with Parcel.find(self._address) as parcel:
            with _ring_of(parcel, None) as probe:
                slot = probe.slots[0]
                device = slot.device if slot.route == "shared" else None
            if self._gl is None or device != self._device:
                before, self._gl, self._device = self._gl, _context_on(device), device
                self._held = None
                self._use_context(self._gl)
                if before is not None:
                    before.close()
            self._gl.make_current()
            self._ring = _ring_of(parcel, self._gl if self._gl.route == "shared" else None)

    def take(self) -> Frame | None:
        """The newest frame, if there is one that this has not given."""
        if self._ring is None and (began := time.monotonic()) >= Source._next_search:
            try:
                self._attach()
            except WaitTimeoutError:  # the job is stopped, or has just closed the view
                Source._next_search = began + 3 * (time.monotonic() - began)
        if (ring := self._ring) is None or (gl := self._gl) is None:
            return None
        gl.make_current()
        is_shared = gl.route == "shared"
        try:
            # With a turn of the ring's own, each look at an old frame would interrupt the job.
            with ring.use(own_turn=is_shared) as taken:
                if taken is None or not taken.is_new:
                    return None
                memory = self._copy(gl, taken.slot) if is_shared else taken.slot.download()
        except PeerLostError:  # the job has a ring of another size by now
            self.detach()
            return None
        start = memory.ptr if is_shared else memory.ctypes.data
        place = {"device": gl.device, "owner": memory}
        header = wrap_pointer(start, HEADER_BYTES, **place).read(np.empty(HEADER_BYTES, "uint8"))
        description = Description.parse(header.tobytes())
        arrays = [
            _in_numpys_type(wrap_pointer(start + part.offset, part.shape, part.dtype, **place))
            for part in description.parts
        ]
        return Frame(description.frames_before + taken.number, description, arrays)

    def _copy(self, gl: GL, slot: GLBuffer) -> Any:
        """Compute cannot reach a ring's frame, and a paused view must not keep one from the job."""
        if self._held is None or self._held.nbytes != slot.nbytes:
            self._held = gl.buffer(slot.nbytes)
        held = self._held
        if held.owner:
            held.release()
        with gl.use(slot, held):
            for start in range(0, slot.nbytes, _MOST_AT_ONCE):
                size = min(slot.nbytes - start, _MOST_AT_ONCE)
                places = slot.offset + start, held.offset + start
                glCopyNamedBufferSubData(slot.name, held.name, *places, size)
        held.acquire()
        return held

    def detach(self) -> None:
        """Leave the ring to another viewer, until the next ``take``."""
        if self._ring is not None:
            self._ring.close()
            self._ring = None

    def close(self) -> None:
        self.detach()
        self._held = None
        if self._gl is not None:
            self._gl.close()


def _ring_of(parcel: Parcel, gl: GL | None) -> Ring[Any]:
    ring = parcel.open(gl)
    assert isinstance(ring, Ring)
    return ring
