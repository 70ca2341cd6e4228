"""The subclasses of pygfx's buffer and texture."""

import contextlib
import math
import weakref
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np

from .. import InvalidArgumentError, UnsupportedError, View, min_max
from ..adapter import ArrayInfo, join_current_streams, make_error
from . import _private
from ._data import GpuData, refuse_capture
from ._layer import WGPU_USAGE
from ._private import pygfx, wgpu
from ._start import get_turns
from ._texels import TexelCopy

STORED_AS = {
    **{name: name for name in ("int8", "int16", "int32", "float16", "float32")},
    **{name: name for name in ("uint8", "uint16", "uint32")},
    "bool": "uint8",
    "int64": "int32",
    "uint64": "uint32",
    "bfloat16": "float32",
    "float64": "float32",
}

_ON_THE_HOST = np.empty(0)  # for which refuse_capture asks the default device


def _describe(array: Any) -> tuple[ArrayInfo, str]:
    """The array, and the type that it is stored in."""
    refuse_capture(array)
    given = ArrayInfo.of(array)
    if given.is_empty or not given.shape or given.dtype not in STORED_AS:
        cause = f"pygfx cannot draw an array of shape {given.shape} and type {given.dtype}"
        raise make_error(InvalidArgumentError, cause, "give one or more real numbers")
    return given, STORED_AS[given.dtype]


def _require_fit(given: ArrayInfo, limits: Any) -> None:
    low, high = min_max(given.array)
    if low < limits.min or high > limits.max:
        cause = f"the values from {low:.0f} to {high:.0f} do not fit wgpu's {limits.dtype}"
        raise make_error(InvalidArgumentError, cause, "convert the array to float32")


def _format(count: int, dtype: str) -> str:
    """pygfx's name for ``count`` elements, such as ``3xf4``."""
    element = np.dtype(dtype).str[1:]
    return element if count == 1 else f"{count}x{element}"


class Contents(_private.Hooks):
    """What our buffers and textures have in common."""

    def _allocate(self, shape: tuple[int, ...], dtype: str) -> None:
        self._turns = get_turns()
        self._storage = self._turns.create(shape, dtype)
        self._gpu_data = GpuData(self._storage, self._note_change)

    def _before_use(self) -> None:
        self._turns.to_graphics()
        self._turns.note_dispatch(self._storage)
        self._gpu_data.forget()

    def _note_change(self) -> None:
        _private.advance_revision(self)

    @property
    def data(self) -> Any:
        """Has the array's shape and type, and takes assignments to its slices.

        Reading more than one item copies all to the host, and warns once.
        """
        return self._gpu_data

    @property
    def view(self) -> Any:
        """The same as ``data``."""
        return self._gpu_data

    def set_data(self, data: Any) -> None:
        """Queue one copy of an array of the same shape, which the next frame shows."""
        given, dtype = _describe(data)
        if given.shape != self._gpu_data.shape:
            raise make_error(
                InvalidArgumentError,
                f"the array has shape {given.shape}, and not {self._gpu_data.shape}",
                f"make a new {type(self).__name__} for another shape",
            )
        if np.dtype(dtype).kind == "f" and self._gpu_data.dtype.kind != "f":
            cause = f"the array has type {given.dtype}, and not {self._gpu_data.dtype}"
            raise make_error(InvalidArgumentError, cause, "assign to data[:], which converts")
        if given.dtype in ("int64", "uint64") and dtype == self._gpu_data.dtype:
            _require_fit(given, np.iinfo(dtype))
        self._turns.to_compute(self._storage)
        self._storage.ours.write(given.array, cast=dtype == self._gpu_data.dtype)
        self._gpu_data.note_change()

    @contextlib.contextmanager
    def acquire(self, stream: Any = None) -> Iterator[View]:
        """For a ``with`` block: a view of the memory, to compute on in place.

        The streams are those of any turn. A draw inside the block raises ``OwnershipError``.
        """
        refuse_capture(_ON_THE_HOST)
        view = self._turns.join(self._storage)
        if stream is not None:
            self._storage.ours.join(stream)
        self._turns.open_blocks += 1
        try:
            yield view
        finally:
            self._turns.open_blocks -= 1
            self._gpu_data.note_change()
            join_current_streams(self._storage.ours)

    def update_full(self, *_arguments: Any, **_options: Any) -> None:
        """Does nothing: an assignment to ``data`` shows without it."""

    update_indices = update_range = update_full

    def send_data(self, *_arguments: Any, **_options: Any) -> NoReturn:
        """Refused with ``UnsupportedError``. Assign to a slice of ``data``."""
        raise make_error(UnsupportedError, "the data is on the GPU", "assign to a slice of data")


class Buffer(Contents, pygfx.Buffer):
    """A pygfx buffer that starts as a copy of any array, with an item for each of its rows.

    pygfx draws from the very memory that ``acquire`` gives. 64-bit types are stored in 32 bits.
    """

    def __init__(self, data: Any) -> None:
        given, dtype = _describe(data)
        super().__init__(
            nitems=given.shape[0],
            nbytes=math.prod(given.shape) * np.dtype(dtype).itemsize,
            format=_format(math.prod(given.shape[1:]), dtype),
            usage=WGPU_USAGE,
        )
        self._allocate(given.shape, dtype)
        _private.set_wgpu_buffer(self, self._storage.theirs)
        self.set_data(given.array)

    def _find_bounds(self) -> Any:
        if self._gpu_data.shape[1:] not in ((2,), (3,)):
            return None
        view = self._turns.to_compute(self._storage)
        box = np.array(min_max(view, columns=True, finite=True), float)
        return None if np.isnan(box).any() else np.pad(box, ((0, 0), (0, 3 - box.shape[1])))


class Texture(Contents, pygfx.Texture):
    """A pygfx texture that starts as a copy of any array, of ``dim`` axes and up to 4 channels.

    The array is kept in a buffer, from which the frame after a change copies it into the texture.
    64-bit types are stored in 32 bits. The other arguments are pygfx's.
    """

    def __init__(
        self, data: Any, *, dim: int, colorspace: str = "srgb", generate_mipmaps: bool = False
    ) -> None:
        given, dtype = _describe(data)
        channels = math.prod(given.shape[dim:])
        if dim not in (1, 2, 3) or len(given.shape) - dim not in (0, 1) or channels > 4:
            raise make_error(
                InvalidArgumentError,
                f"an array of shape {given.shape} is no texture of {dim} dimensions",
                "give 1 to 3 axes, and at most one more with up to 4 channels",
            )
        super().__init__(
            dim=dim,
            size=(*reversed(given.shape[:dim]), 1, 1)[:3],
            format=_format(channels, dtype),
            colorspace=colorspace,
            generate_mipmaps=generate_mipmaps,
            usage=wgpu.TextureUsage.TEXTURE_BINDING | wgpu.TextureUsage.COPY_DST,
        )
        self._allocate(given.shape, dtype)
        self._texture = _private.wgpu_texture(self)
        device = self._turns.link.device
        self._texels = TexelCopy(device, self._storage.theirs, self.size, channels, dtype)
        self._storage.on_arrival = weakref.WeakMethod(self._fill_texture)
        self.set_data(given.array)

    def _fill_texture(self) -> None:
        self._texels.submit(self._texture)
        if self.generate_mipmaps:
            _private.make_mipmaps(self)
