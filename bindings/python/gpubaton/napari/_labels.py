"""Turns labels of 32 or 64 bits into the small numbers that napari's shaders look colours up by.

The labels are read as signed integers, which both CuPy and PyTorch can compute with.
"""

from collections.abc import Mapping

import numpy as np

from ._library import computing_on
from ._slice import GpuSlice, signed_type

PURPOSE = "a layer of labels with 32 or 64 bits"


def _as_signed(label: int, labels: GpuSlice) -> int | None:
    """None if the labels' type cannot hold it."""
    limits = np.iinfo(labels.dtype)
    if not limits.min <= label <= limits.max:
        return None
    return int(np.array(label, labels.dtype).view(signed_type(labels.dtype)))


def cycle(labels: GpuSlice, colors: int, background: int) -> GpuSlice:
    """0 for the background. The other labels go round the numbers from 1 to ``colors``."""
    with computing_on(labels.array, PURPOSE) as (library, values):
        values = library.reinterpret(values, signed_type(labels.dtype))
        below = values - 1
        codes = below % colors
        if labels.dtype.kind == "u":
            wrapped = (codes + 256**labels.dtype.itemsize % colors) % colors
            codes = library.xp.where(below < 0, wrapped, codes)
        codes += 1
        if (hidden := _as_signed(background, labels)) is not None:
            codes *= values != hidden
        return GpuSlice(codes)


def look_up(labels: GpuSlice, table: Mapping[int, int]) -> GpuSlice:
    """Each label's number in the table, or 0."""
    signed = signed_type(labels.dtype)
    pairs = ((_as_signed(label, labels), code) for label, code in table.items())
    known = sorted((label, code) for label, code in pairs if label is not None) or [(0, 0)]
    with computing_on(labels.array, PURPOSE) as (library, values):
        values = library.reinterpret(values, signed).reshape(-1)
        keys = library.upload(np.array([label for label, _ in known], signed))
        codes = library.upload(np.array([code for _, code in known], "int32"))
        places = library.xp.searchsorted(keys[:-1], values) if len(known) > 1 else [0]
        return GpuSlice((codes[places] * (keys[places] == values)).reshape(labels.shape))
