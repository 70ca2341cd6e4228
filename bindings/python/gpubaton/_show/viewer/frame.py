"""The viewer's own copy of a frame."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from OpenGL.GL import glCopyNamedBufferSubData

from ... import Allocation, GLBuffer, empty, wrap_pointer
from ..description import Description
from .readback import Readback


def converted(array: Allocation, dtype: str) -> Allocation:
    """On the same device, which may be the host."""
    copy = empty(array.shape, dtype, device=array.device)
    copy.write(array, cast=True)
    return copy


class Frame(NamedTuple):
    """It is valid until the next one is taken."""

    number: int
    description: Description
    held: GLBuffer
    """Laid out as a slot is, and left with GL."""
    readback: Readback

    @contextlib.contextmanager
    def arrays(self) -> Iterator[list[Allocation]]:
        """For compute, within the block. NumPy has each one's type."""
        with self.held.acquire() as view:
            arrays = []
            for shape, dtype, offset in self.description.parts:
                array = wrap_pointer(view.ptr + offset, shape, dtype, device=view.device)
                arrays.append(converted(array, "float32") if dtype == "bfloat16" else array)
            yield arrays

    def values(self, which: int, indices: Sequence[Sequence[int]]) -> np.ndarray[Any, Any]:
        """Some elements of one of its arrays. Only they reach the host."""
        part = self.description.parts[which]
        size, start = part.itemsize, self.held.offset + part.offset
        places = np.ravel_multi_index(tuple(zip(*indices, strict=True)), part.shape).tolist()
        into = self.readback.buffer(size * len(places))
        for number, place in enumerate(places):
            glCopyNamedBufferSubData(
                self.held.name, into, start + place * size, number * size, size
            )
        found = self.readback.wait(size * len(places))
        if part.dtype == "bfloat16":  # the upper half of a float32
            found = found.view("uint16").astype("uint32") << 16
        return found.view(part.dtype.replace("bfloat16", "float32"))
