"""Shapes, types, timeouts and foreign handles, as the C functions take them."""

import contextlib
import ctypes
import functools
import importlib
import itertools
import operator
import sys
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native as c
from .errors import InvalidArgumentError, error, invalid

Shape: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
DType: TypeAlias = Any
"""A name such as ``"float32"``, or a type of NumPy, CuPy, PyTorch or JAX.

In buffers and memory it may be NumPy's structured type, which is stored as a last axis of bytes.
"""
Layout: TypeAlias = tuple[int, tuple[Any, ...]]

DTYPE_NAMES: list[str] = list(itertools.takewhile(bool, map(c.gpb_dtype_name, itertools.count())))


@functools.cache
def dtype_code(dtype: DType) -> int:
    name = str(dtype).removeprefix("torch.")
    if name not in DTYPE_NAMES and dtype is not None:
        with contextlib.suppress(TypeError):
            name = str(np.dtype(dtype))
    if name not in DTYPE_NAMES:
        raise invalid(f"{dtype!r} is not a supported type", f"use {', '.join(DTYPE_NAMES)}")
    return DTYPE_NAMES.index(name)


@functools.cache
def numpy_dtype(code: int) -> np.dtype[Any]:
    if code == c.GPB_BFLOAT16:
        try:
            importlib.import_module("ml_dtypes")
        except ImportError:
            raise error(
                c.GPB_ERROR_UNSUPPORTED, "NumPy has no bfloat16", "install ml_dtypes"
            ) from None
    return np.dtype(DTYPE_NAMES[code])


def item_size(code: int) -> int:
    return 2 if code == c.GPB_BFLOAT16 else numpy_dtype(code).itemsize


def layout(shape: Shape, dtype: DType) -> Layout:
    try:
        code = dtype_code(dtype)
    except TypeError:  # unhashable, such as the list that describes a record
        code = dtype_code(str(dtype))
    if type(shape) is int:
        return code, (shape,)
    if type(shape) is not tuple:
        shape = tuple(shape) if isinstance(shape, Iterable) else (shape,)
    return code, shape


def record_size(dtype: DType) -> int | None:
    """The bytes of a structured type, or None for any other."""
    if isinstance(dtype, list | dict | str):
        with contextlib.suppress(TypeError, ValueError):
            dtype = np.dtype(cast(Any, dtype))
    if not isinstance(dtype, np.dtype) or not issubclass(dtype.type, np.void):
        return None
    if dtype.hasobject:
        raise invalid(f"the records {dtype} hold Python objects, which are not in their bytes")
    if dtype != dtype.newbyteorder("="):
        raise invalid(f"the records {dtype} are not in this machine's byte order")
    return None if dtype.shape else dtype.itemsize


def stored_layout(shape: Shape, dtype: DType) -> Layout:
    """As ``layout``, and records are stored as a last axis of bytes."""
    try:
        return layout(shape, dtype)
    except InvalidArgumentError:
        if (size := record_size(dtype)) is None:
            raise
    code, shape = layout(shape, "uint8")
    return code, (*shape, size)


def refuse_mask(array: object) -> None:
    """The bytes under a mask are not values."""
    if hasattr(array, "mask") and np.ma.is_masked(array):
        raise invalid("masked arrays are not supported", "fill the masked elements first")


def host_array(array: ArrayLike, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """A dense NumPy array for an upload, which converts nothing."""
    refuse_mask(array)
    source = np.ascontiguousarray(array, None if hasattr(array, "dtype") else dtype)
    if (source.shape, source.dtype) != (shape, dtype):
        raise invalid(
            f"the array is {source.shape} {source.dtype}, but the object is {shape} {dtype}",
            "write() converts",
        )
    return source


def nanoseconds(timeout: float | None) -> int:
    if timeout is None:
        return c.GPB_FOREVER
    if not timeout >= 0:
        raise invalid(f"a timeout is a number of seconds from 0 up, not {timeout!r}")
    return int(min(timeout * 1e9, c.GPB_FOREVER))


def address(handle: Any) -> int:
    """A foreign pointer or handle: an integer, or an object of ctypes, cffi or a CUDA library."""
    if handle is None:
        return 0
    cffi = sys.modules.get("_cffi_backend")
    if cffi is not None and isinstance(handle, cffi.FFI.CData):
        return int(cffi.FFI().cast("uintptr_t", handle))
    if hasattr(handle, "__index__"):
        return operator.index(handle)
    if hasattr(handle, "getPtr"):  # cuda.bindings
        return int(handle)
    for attribute in ("cuda_event", "ptr", "handle"):  # PyTorch, CuPy, cuda.core
        if hasattr(handle, attribute):
            return address(getattr(handle, attribute))
    if hasattr(handle, "_b_base_"):  # ctypes
        return ctypes.cast(handle, ctypes.c_void_p).value or 0
    raise invalid(f"{type(handle).__name__} is not a pointer or a handle")
