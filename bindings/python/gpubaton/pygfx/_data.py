"""What pygfx and the application find as the ``data`` of our resources."""

import math
import warnings
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import InvalidArgumentError, UnsupportedError, min_max
from ..adapter import ArrayInfo, VisualArrays, device_index, is_array, make_error, restride
from ._start import get_turns
from ._turns import Storage

refuse_capture = VisualArrays({}).refuse_capture


def is_on_gpu(value: Any) -> bool:
    return not isinstance(value, np.ndarray) and is_array(value) and device_index(value) >= 0


def _is_integer(index: Any) -> bool:
    return isinstance(index, int | np.integer) and not isinstance(index, bool)


def _indices(key: Any) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def _read_only(copy: NDArray[Any]) -> NDArray[Any]:
    """An edit of a copy would be lost."""
    copy.flags.writeable = False
    return copy


class GpuData:
    """Has an array's shape and type. Assignments are queued, and reads copy to the host."""

    def __init__(self, storage: Storage, on_change: Callable[[], None]) -> None:
        self.shape = storage.ours.shape
        self.dtype = np.dtype(storage.ours.dtype)
        self.ndim = len(self.shape)
        self.size = math.prod(self.shape)
        self._storage = storage
        self._on_change = weakref.WeakMethod(on_change)
        self._copy: NDArray[Any] | None = None
        self._has_warned = False

    def note_change(self) -> None:
        get_turns().note_change(self._storage)
        self.forget()

    def forget(self) -> None:
        """Drop what was learnt from the contents."""
        self._copy = None
        if on_change := self._on_change():
            on_change()

    def limits(self) -> tuple[float, float]:
        """The least and the greatest value, found on the GPU."""
        return min_max(get_turns().to_compute(self._storage))

    def _part(self, indices: tuple[Any, ...]) -> Any:
        """A view with at least one axis, for work on the current streams."""
        key = indices if ... in indices else (*indices, ...)  # so that NumPy reads no element
        return restride(get_turns().join(self._storage), lambda whole: np.atleast_1d(whole[key]))

    def __setitem__(self, key: Any, value: Any) -> None:
        indices = _indices(key)
        if not all(one is ... or isinstance(one, slice) or _is_integer(one) for one in indices):
            cause = "the data is on the GPU, where only integers and slices can index it"
            raise make_error(UnsupportedError, cause, "change it inside acquire()")
        refuse_capture(value)
        shape = np.broadcast_to(0, self.shape)[key].shape or (1,)
        given = ArrayInfo.of(value if is_on_gpu(value) else np.broadcast_to(value, shape))
        given = given if given.shape else ArrayInfo.of(value[None])
        if given.shape != shape:
            cause = f"the array has shape {given.shape}, and not {shape}"
            raise make_error(InvalidArgumentError, cause)
        if all(one in (..., slice(None)) for one in indices):
            get_turns().to_compute(self._storage)
            self._storage.ours.write(given.array, cast=True)
        else:
            given.copy(self.dtype.name).read(self._part(indices))
        self.note_change()

    def __getitem__(self, key: Any) -> Any:
        """One item, as for a tooltip, reaches the host alone."""
        indices = _indices(key)
        shape = self.shape[len(indices) :]
        if self._has_copy or not all(map(_is_integer, indices)) or math.prod(shape) > 4:
            return self._values()[key]
        item = np.empty(shape or 1, self.dtype)
        ArrayInfo.of(self._part(indices)).copy().read(item)
        return _read_only(item).reshape(shape)[()]

    @property
    def _has_copy(self) -> bool:
        """Inside ``acquire`` the memory changes with no call."""
        return self._copy is not None and not get_turns().open_blocks

    def _values(self) -> NDArray[Any]:
        if not self._has_warned:
            self._has_warned = True
            message = (
                f"the data of a GPU array of shape {self.shape} is copied to the host; "
                "pygfx reads it for dashed or looped lines, and for meshes without normals"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        if self._copy is None or not self._has_copy:
            get_turns().to_compute(self._storage)
            self._copy = _read_only(self._storage.ours.read(np.empty(self.shape, self.dtype)))
        return self._copy

    def __len__(self) -> int:
        return self.shape[0]

    def __eq__(self, other: object) -> Any:
        return self._values() == other

    def __ne__(self, other: object) -> Any:
        return self._values() != other

    def __iter__(self) -> Any:
        return iter(self._values())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._values(), dtype, copy=copy)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(self._values(), name)
