"""Writing and reading whole arrays: what buffers, images and framebuffers share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native as c
from ._arguments import DType
from ._arrays import Exchange
from ._plain import empty
from ._streams import Stream
from ._turns import Shared

Options = tuple[int, str | None, int, int, int, int, int, int, int]
"""A ``gpb_transfer_desc``: flags, channel order, level, x, y, z, width, height, depth."""


def cast_options(cast: bool) -> Options | None:
    return (c.GPB_TRANSFER_CAST, None, 0, 0, 0, 0, 0, 0, 0) if cast else None


def write(target: Shared, array: Any, options: Options | None, stream: Stream | None) -> None:
    use = Exchange(array, target._index, stream, written=False)
    with use:
        call = c.gpb_write_blocking if target._blocks or use.array.flags else c.gpb_write
        call(target._handle, use.array, options, use.stream)


def read(source: Shared, out: Any, options: Options | None, stream: Stream | None) -> Any:
    use = Exchange(out, source._index, stream, written=True)
    with use:
        call = c.gpb_read_blocking if source._blocks or use.array.flags else c.gpb_read
        call(source._handle, use.array, options, use.stream)
    return out


def read_new(
    index: int,
    shape: tuple[int, ...],
    dtype: DType,
    stream: Stream | None,
    read_into: Callable[[Any], Any],
) -> Any:
    """Read into a new array: an ``Allocation`` on a GPU, and NumPy's on the host."""
    if index < 0:
        return read_into(np.empty(shape, dtype))
    out = empty(shape, dtype, device=index, stream=stream)
    read_into(out)
    return out
