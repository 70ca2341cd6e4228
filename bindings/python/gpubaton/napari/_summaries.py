"""The little that the host learns of a slice: a thumbnail, a range and a histogram."""

import math
from typing import Any

import numpy as np

from .. import UnavailableError, min_max
from ._library import computing_on
from ._slice import GpuSlice, HostArray

THUMBNAIL_SIDE = 32
LUMA = 0.2126, 0.7152, 0.0722  # of ITU-R BT.709


def thumbnail(image: GpuSlice, axes: int) -> HostArray:
    """Evenly spaced pixels. Of a volume, their maxima along its first axis, as one plane."""
    step = math.ceil(max(image.shape[axes - 2 : axes]) / THUMBNAIL_SIDE) or 1
    sparse: GpuSlice = image[(slice(None),) * (axes - 2) + (slice(None, None, step),) * 2]
    if axes == 2:
        return sparse.fetch()
    try:
        plane = sparse.project("max", (0,))
    except UnavailableError:
        plane = sparse[sparse.shape[0] // 2]
    return plane.fetch()[None]


def value_range(image: GpuSlice) -> tuple[float, float]:
    """Contrast limits that span the finite values. One value alone is shown beside 0 and 1."""
    low, high = min_max(image.array, finite=True)
    if math.isnan(low):
        return 0.0, 1.0
    return (low, high) if low < high else (min(low, 0.0), max(high, 1.0))


def thin_out(image: GpuSlice, most: int, axes: int) -> GpuSlice:
    """A view with at most so many points of the first ``axes`` axes."""
    steps, lengths = [1] * axes, list(image.shape[:axes])
    while math.prod(lengths) > max(most, 1):
        longest = lengths.index(max(lengths))
        steps[longest] += 1
        lengths[longest] = math.ceil(image.shape[longest] / steps[longest])
    view: GpuSlice = image[tuple(slice(None, None, step) for step in steps)]
    return view


def luminance(image: GpuSlice) -> GpuSlice:
    with computing_on(image.array, "a histogram") as (library, values):
        colors = library.cast(values, "float32")
        return GpuSlice(sum(colors[..., channel] * LUMA[channel] for channel in range(3)))


def histogram(image: GpuSlice, edges: HostArray) -> HostArray:
    """The counts, as NumPy's: the last bin includes both of its edges."""
    with computing_on(image.array, "a histogram") as (library, values):
        values = library.cast(values, "float64")
        values = values[(values >= float(edges[0])) & (values <= float(edges[-1]))]
        if not len(values):
            return np.zeros(len(edges) - 1, "int64")
        inner: Any = library.upload(edges[1:-1].astype("float64"))
        bins = library.xp.searchsorted(inner, values, side="right")
        return GpuSlice(library.xp.bincount(bins, minlength=len(edges) - 1)).fetch()
