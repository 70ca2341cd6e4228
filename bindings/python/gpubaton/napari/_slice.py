"""What napari holds in place of a NumPy slice."""

import math
import operator
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from .. import UnsupportedError
from ..adapter import ArrayInfo, device_index, is_array, make_error
from ._library import computing_on, is_tensor

HostArray = np.ndarray[Any, Any]
_warned: set[str] = set()


def is_on_gpu(value: Any) -> bool:
    return not isinstance(value, np.ndarray) and is_array(value) and device_index(value) >= 0


def signed_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The signed integer of the same size. PyTorch does little with unsigned ones."""
    return np.dtype(f"i{dtype.itemsize}")


class GpuSlice:
    """A GPU array with as much of NumPy's interface as napari uses on a slice.

    ``dtype`` may differ from the array's type. The values are then converted when they are copied.
    """

    __array_ufunc__ = None

    def __init__(self, array: Any, dtype: Any = None) -> None:
        info = ArrayInfo.of(array.detach() if is_tensor(array) else array)
        self.array, self.shape, self._info = info.array, info.shape, info
        self.dtype = np.dtype(dtype or info.dtype.replace("bfloat16", "float32"))
        self.ndim, self.size = len(self.shape), math.prod(self.shape)

    def __repr__(self) -> str:
        return f"<a slice on the GPU, {self.shape} {self.dtype}>"

    def __array__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise make_error(
            UnsupportedError,
            "napari asked for a whole slice of a GPU array on the host",
            "give the layer a NumPy array for this",
        )

    def __getitem__(self, key: Any) -> Any:
        """Coordinates give values on the host, for the cursor. Any other key gives a view."""
        if isinstance(key, tuple) and key:
            if all(isinstance(one, int | np.integer) for one in key):
                cell = self[tuple(slice(int(one), int(one) + 1 or None) for one in key)]
                return cell.fetch()[(0,) * len(key)]
            if all(isinstance(one, np.ndarray) for one in key):
                return self._gather(key)
        return GpuSlice(self.array[key], self.dtype)

    def _gather(self, coordinates: tuple[HostArray, ...]) -> HostArray:
        with computing_on(self.array, "the value under the cursor in 3D") as (library, values):
            if self.dtype.kind == "u":
                values = library.reinterpret(values, signed_type(self.dtype))
            found = values[tuple(map(library.upload, coordinates))]
            return GpuSlice(found).fetch().view(self.dtype)

    def astype(self, dtype: Any) -> "GpuSlice":
        return GpuSlice(self.array, dtype)

    def view(self, dtype: Any) -> "GpuSlice":
        if self.dtype == dtype:
            return self
        with computing_on(self.array, f"a layer of {self.dtype} labels") as (library, values):
            return GpuSlice(library.reinterpret(values, dtype))

    def reshape(self, shape: tuple[int, ...]) -> "GpuSlice":
        if shape == self.shape:
            return self
        with computing_on(self.array, "showing a plane in 3D") as (_, values):
            return GpuSlice(values.reshape(shape), self.dtype)

    def transpose(self, order: Any) -> "GpuSlice":
        order = tuple(map(int, order))
        if order == tuple(range(self.ndim)):
            return self
        with computing_on(self.array, "a change of the axes' order") as (library, values):
            return GpuSlice(library.transpose(values, order), self.dtype)

    def _apply(self, operation: Callable[[Any, float], Any], number: float) -> "GpuSlice":
        dtype = operation(np.zeros(0, self.dtype), number).dtype
        with computing_on(self.array, "rescaling for these contrast limits") as (library, values):
            return GpuSlice(operation(library.cast(values, dtype), dtype.type(number).item()))

    def __add__(self, number: float) -> "GpuSlice":
        return self._apply(operator.add, number)

    def __mul__(self, number: float) -> "GpuSlice":
        return self._apply(operator.mul, number)

    def project(self, name: str, axes: tuple[int, ...]) -> "GpuSlice":
        """The sum, mean, max or min along some axes. Axes of length 1 are only dropped."""
        if all(self.shape[axis] == 1 for axis in axes):
            key = tuple(0 if axis in axes else slice(None) for axis in range(self.ndim))
            return GpuSlice(self.array[key], self.dtype)
        dtype = getattr(np, name)(np.zeros(1, self.dtype)).dtype
        with computing_on(self.array, "a thick slice") as (library, values):
            return GpuSlice(library.reduce(values, name, axes, dtype))

    def for_texture(self) -> Any:
        """The array to draw. A texture converts to float32 by itself."""
        is_ready = self.dtype.name in (self._info.dtype, "float32")
        return self.array if is_ready else self._info.copy(self.dtype.name)

    def fetch(self) -> HostArray:
        """Copy it to the host, which blocks. Nothing reaches the host but through this."""
        fetched = np.empty(self.shape, self.dtype)
        if self.size:
            self._info.copy(self.dtype.name).read(fetched)
        return fetched

    def fetch_for(self, purpose: str) -> HostArray:
        """``fetch``, with one warning for each purpose."""
        if purpose not in _warned:
            _warned.add(purpose)
            message = f"gpubaton copies each slice to the host, where napari {purpose}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return self.fetch()
