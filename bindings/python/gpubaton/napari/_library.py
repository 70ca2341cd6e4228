"""Arithmetic on a GPU array, which CuPy or PyTorch does. They spell some of it differently."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import UnavailableError
from ..adapter import device_index, make_error, order_current_streams


def is_tensor(array: Any) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


class Library:
    """CuPy, as ``xp``. Types are given as NumPy's."""

    def __init__(self, xp: Any, index: int) -> None:
        self.xp, self._index = xp, index

    def on_device(self) -> Any:
        return self.xp.cuda.Device(self._index)

    def take(self, array: Any) -> Any:
        """The same memory, as this library's array."""
        is_ours = isinstance(array, self.xp.ndarray) or not hasattr(array, "__dlpack__")
        return self.xp.asarray(array) if is_ours else self.xp.from_dlpack(array)

    def upload(self, array: np.ndarray[Any, Any]) -> Any:
        return self.xp.asarray(array)

    def cast(self, array: Any, dtype: Any) -> Any:
        return array.astype(dtype, copy=False)

    def reinterpret(self, array: Any, dtype: Any) -> Any:
        return array.view(dtype)

    def transpose(self, array: Any, order: tuple[int, ...]) -> Any:
        return array.transpose(order)

    def reduce(self, array: Any, name: str, axes: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        """``name`` is sum, mean, max or min, and ``dtype`` is the type that NumPy would give."""
        return getattr(array, name)(axis=axes)


class _Torch(Library):
    def _type(self, dtype: Any) -> Any:
        return getattr(self.xp, np.dtype(dtype).name)

    def on_device(self) -> Any:
        return self.xp.cuda.device(self._index)

    def take(self, array: Any) -> Any:
        if is_tensor(array):
            return array.detach()
        return (self.xp.from_dlpack if hasattr(array, "__dlpack__") else self.xp.as_tensor)(array)

    def upload(self, array: np.ndarray[Any, Any]) -> Any:
        return self.xp.tensor(array, device=self._index)

    def cast(self, array: Any, dtype: Any) -> Any:
        return array.to(self._type(dtype))

    def reinterpret(self, array: Any, dtype: Any) -> Any:
        return array.view(self._type(dtype))

    def transpose(self, array: Any, order: tuple[int, ...]) -> Any:
        return array.permute(order)

    def reduce(self, array: Any, name: str, axes: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        working = dtype
        if dtype.kind == "u" and dtype.itemsize > 1:  # PyTorch has no reductions of these
            working = np.dtype({2: "int32", 4: "int64", 8: "float64"}[dtype.itemsize])
        function = getattr(self.xp, {"max": "amax", "min": "amin"}.get(name, name))
        return self.cast(function(self.cast(array, working), axes), dtype)


def _find(array: Any, purpose: str) -> Library:
    """A tensor's own library; otherwise one that is loaded already, and CuPy first."""
    names = ["torch"] if is_tensor(array) else ["cupy", "torch"]
    for name in sorted(names, key=lambda name: name not in sys.modules):
        with contextlib.suppress(ImportError):
            kind = Library if name == "cupy" else _Torch
            return kind(importlib.import_module(name), device_index(array))
    raise make_error(UnavailableError, f"{purpose} needs CuPy or PyTorch", "install either")


@contextlib.contextmanager
def computing_on(array: Any, purpose: str) -> Iterator[tuple[Library, Any]]:
    """Gives a library and its view of the array, with the array's device current."""
    library = _find(array, purpose)
    order_current_streams(array)
    with library.on_device():
        yield library, library.take(array)
