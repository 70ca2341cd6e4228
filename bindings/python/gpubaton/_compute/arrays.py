"""The caller's arrays, of any library, as the C functions take them."""

import contextlib
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native as c
from .._base.arguments import (
    DType,
    Layout,
    item_size,
    layout,
    record_size,
    refuse_mask,
    stored_layout,
)
from .._base.device import open_device
from .._base.errors import InvalidArgumentError, UnsupportedError, error, invalid
from .._base.libraries import warn_if_too_old
from .._base.stats import count_device_copy
from .allocator_order import is_cupy_array
from .streams import Stream, StreamOrder, current_streams, stream_handle
from .tensors import is_tensor, on_torch_device

# DLPack's types of device.
_CUDA_TYPES = (2, 13)  # device memory, managed memory
_CPU_TYPES = (1, 3, 11)  # ordinary memory, and that which CUDA or ROCm has pinned
_NO_STREAM = -1  # asks DLPack's producer to order nothing


class CArray(NamedTuple):
    """A ``gpb_array``. The library holds ``owner`` for as long as it uses the memory."""

    data: int
    layout: Layout
    strides: tuple[int, ...] | None
    flags: int
    owner: object


def _refuse_read_only(array: Any) -> None:
    raise invalid(f"cannot read into a read-only {type(array).__name__}")


def _is_beyond_dlpack(array: Any) -> bool:
    """DLPack has no records, and counts strides in elements. CuPy rounds those down to fit."""
    try:
        dtype = getattr(array, "dtype", None)
    except UnsupportedError:  # our own memory of bfloat16, without ml_dtypes
        return False
    if not isinstance(dtype, np.dtype) or not hasattr(type(array), "__cuda_array_interface__"):
        return False
    strides = getattr(array, "strides", None) or ()
    return dtype.type is np.void or math.gcd(*strides) % dtype.itemsize != 0


def _has_hidden_fields(records: NDArray[Any]) -> bool:
    """What looks like padding in ``records[["a", "b"]]`` is the other fields."""
    whole = getattr(getattr(records.base, "dtype", None), "names", None) or ()
    return {*(records.dtype.names or ())} < {*whole}


def _dlpack_index(array: Any) -> int:
    kind, index = array.__dlpack_device__()
    if kind in _CUDA_TYPES:
        return int(index)
    if kind not in _CPU_TYPES:
        raise error(
            c.GPB_ERROR_DEVICE_MISMATCH,
            f"the array is on DLPack's device type {int(kind)}, which is neither CUDA nor the CPU",
            "copy it to one of those",
        )
    return -1


def _as_its_bytes(tensor: Any, in_place: bool) -> Any:
    """Apply a negation or conjugation that PyTorch has deferred, which DLPack cannot express."""
    warn_if_too_old("torch")
    if tensor.is_neg() or tensor.is_conj():
        if in_place:
            raise invalid(
                "the tensor is a negated or conjugated view of its memory",
                "use the result of resolve_neg() and resolve_conj()",
            )
        tensor = tensor.resolve_neg().resolve_conj()
    return tensor


def _export(array: Any, options: dict[str, int]) -> Any:
    try:
        return array.__dlpack__(max_version=(1, 0), **options)
    except TypeError:
        return array.__dlpack__(**options)


def _export_from_gpu(array: Any, index: int, stream: int) -> Any:
    """A tensor needs no ordering from DLPack, since the call follows PyTorch's stream.

    PyTorch would order the current device's stream, not the tensor's. From 2.9 it refuses the
    per-thread stream, and a tensor whose device is not current.
    """
    if not is_tensor(array):
        return _export(array, {"stream": stream})
    with on_torch_device(index):
        return _export(array, {"stream": _NO_STREAM})


def host_memory(memory: Any) -> tuple[CArray, bool]:
    """A buffer or an array on the CPU, with no copy, and whether it is read-only."""
    owner = memory
    if not isinstance(memory, np.ndarray):
        with contextlib.suppress(TypeError):
            owner = memoryview(memory)  # which the garbage collector sees through, unlike an array
            memory = np.asarray(owner)
    if isinstance(memory, np.ndarray):
        wanted = stored_layout(memory.shape or 1, memory.dtype)
        strides = None if memory.flags.c_contiguous else memory.strides
        return CArray(memory.ctypes.data, wanted, strides, 0, owner), not memory.flags.writeable
    if not hasattr(memory, "__dlpack__") or _dlpack_index(memory) >= 0:
        raise invalid(f"{type(memory).__name__} has no buffer of host memory to pin")
    if hasattr(memory, "resolve_neg"):
        memory = _as_its_bytes(memory.detach(), in_place=True)
    capsule = _export(memory, {})
    data, (code, shape), strides, flags = c.read_capsule(capsule)
    read_only = bool(flags & c.GPB_ARRAY_READ_ONLY)
    item = item_size(code)
    dense = all(
        shape[axis] == 1 or stride == item * math.prod(shape[axis + 1 :])
        for axis, stride in enumerate(strides)
    )
    return CArray(data, (code, shape), None if dense else strides, 0, capsule), read_only


def safe_to_hold(array: Any) -> Any:
    """JAX cannot donate a GPU array that is held, and cannot be made to wait for our stream."""
    if not type(array).__module__.startswith("jax") or device_index_of(array) < 0:
        return array
    count_device_copy(array.nbytes)
    return array.copy()


def device_index_of(array: Any) -> int:
    """The CUDA device that an array is on; negative for the CPU's memory."""
    if hasattr(array, "__dlpack_device__"):
        return _dlpack_index(array)
    return open_device(None)[1] if hasattr(array, "__cuda_array_interface__") else -1


class ArrayArgument(StreamOrder):
    """One use of a caller's array, ordered between the frameworks' earlier and later work."""

    __slots__ = ("_takes_records", "array", "exported", "on_cpu")

    def __init__(
        self,
        array: Any,
        index: int,
        stream: Stream | None,
        *,
        written: bool,
        takes_records: Callable[[], bool] = bool,
    ) -> None:
        super().__init__(index, stream)
        self._takes_records = takes_records
        self.exported: Any = None  # the array of another library that gave its memory
        self.array = self._describe(array, written)
        self.on_cpu: bool = self.array.flags == c.GPB_ARRAY_ON_CPU
        if self.on_cpu:
            self.others = []
        elif stream is not None or self.others:
            self.others = list({*self.others, *current_streams(index)} - {self.stream})

    def _describe(self, array: Any, written: bool) -> CArray:
        if is_cupy_array(array):
            return self._from_cupy(array)
        if not isinstance(array, np.ndarray):
            if getattr(array, "requires_grad", False) and not written and hasattr(array, "detach"):
                array = array.detach()
            if hasattr(array, "resolve_neg"):
                array = _as_its_bytes(array, in_place=written)
            if hasattr(array, "__dlpack__") and not _is_beyond_dlpack(array):
                return self._from_dlpack(array, written)
            if hasattr(array, "__cuda_array_interface__"):
                return self._from_interface(array, written)
            if written and not hasattr(array, "__array_interface__"):
                try:
                    array = memoryview(array)
                except TypeError:
                    raise invalid(f"cannot read into a {type(array).__name__}") from None
        refuse_mask(array)
        return self._from_numpy(np.asarray(array), written)

    def _lay_out(
        self, shape: tuple[int, ...], dtype: DType, strides: tuple[int, ...] | None
    ) -> tuple[Layout, tuple[int, ...] | None]:
        try:
            return layout(shape or 1, dtype), strides or None
        except InvalidArgumentError:
            if record_size(dtype) is None:
                raise
        if not self._takes_records():
            raise invalid(
                f"records of {dtype} go only into and out of a buffer or memory of bytes",
                "pass one of their fields, or use a buffer that was made with their type",
            )
        return stored_layout(shape or 1, dtype), (*strides, 1) if strides else None

    def _from_numpy(self, array: NDArray[Any], written: bool) -> CArray:
        if written and not array.flags.writeable:
            _refuse_read_only(array)
        if written and array.dtype.names and _has_hidden_fields(array):
            raise invalid(
                f"the view has only the fields {array.dtype.names}, and a read fills whole records",
                "read into all of the records, or into one field",
            )
        if not written and (not array.dtype.isnative or array.dtype.names):
            array = array.astype(array.dtype.newbyteorder("="), copy=False)
        wanted, strides = self._lay_out(array.shape, array.dtype, array.strides)
        return CArray(array.ctypes.data, wanted, strides, c.GPB_ARRAY_ON_CPU, array)

    def _require_cuda(self) -> None:
        if self._index < 0:
            raise error(
                c.GPB_ERROR_DEVICE_MISMATCH,
                "the array is on a GPU, but the object belongs to the host device",
                "copy the array to the CPU, or pair graphics with that GPU",
            )

    def _from_cupy(self, array: Any) -> CArray:
        """Quicker than DLPack, whose ordering is not needed: the call follows CuPy's stream."""
        warn_if_too_old("cupy")
        self._require_cuda()
        self.exported = array
        wanted, strides = self._lay_out(array.shape, array.dtype, array.strides)
        return CArray(array.data.ptr, wanted, strides, c.GPB_ARRAY_ON_STREAM, array)

    def _from_dlpack(self, array: Any, written: bool) -> CArray:
        index = _dlpack_index(array)
        on_gpu = index >= 0
        if on_gpu:
            self._require_cuda()
        self.exported = array
        capsule = _export_from_gpu(array, index, self.stream) if on_gpu else _export(array, {})
        data, wanted, strides, flags = c.read_capsule(capsule)
        if written and (flags & c.GPB_ARRAY_READ_ONLY or type(array).__module__.startswith("jax")):
            _refuse_read_only(array)
        # Trust `__dlpack_device__`, because a pinned tensor's capsule may name another device.
        flags = c.GPB_ARRAY_ON_STREAM if on_gpu else c.GPB_ARRAY_ON_CPU
        return CArray(data, wanted, strides, flags, capsule)

    def _from_interface(self, array: Any, written: bool) -> CArray:
        self._require_cuda()
        self.exported = array
        try:
            interface = array.__cuda_array_interface__
            data, read_only = interface["data"]
            data = operator.index(data)
            shape, dtype = tuple(map(operator.index, interface["shape"])), interface["typestr"]
            steps = tuple(map(operator.index, interface.get("strides") or ()))
        except (KeyError, TypeError, AttributeError, ValueError) as cause:
            raise invalid(f"malformed __cuda_array_interface__: {cause!r}") from None
        wanted, strides = self._lay_out(shape, dtype, steps)
        if interface.get("mask") is not None:
            raise invalid("masked arrays are not supported", "fill the masked elements first")
        if written and read_only:
            _refuse_read_only(array)
        if interface.get("stream") == 0:
            raise invalid("__cuda_array_interface__ has the stream 0, which it does not allow")
        if interface.get("stream") is not None:
            self.others.append(stream_handle(interface["stream"]))
        return CArray(data, wanted, strides, c.GPB_ARRAY_ON_STREAM, array)


def reduce(
    array: Any, columns: bool, finite: bool, stream: Stream | None
) -> tuple[c.gpb_bounds, int]:
    """The array's bounds, and how many columns they have."""
    device, index = open_device(device_index_of(array))
    use = ArrayArgument(array, index, stream, written=False)
    with use:
        count = use.array.layout[1][-1] if columns else 1
        flags = c.GPB_BOUNDS_FINITE if finite else 0
        return c.gpb_min_max(
            device, use.array._replace(owner=None), count, flags, use.stream
        ), count


def min_max(
    array: Any, *, columns: bool = False, finite: bool = False, stream: Stream | None = None
) -> tuple[Any, Any]:
    """The least and greatest value of any array, found where it lies. Blocks.

    It ignores NaN, and with ``finite`` infinities too. Where nothing is left, both are NaN.
    With ``columns`` it gives a tuple of each, along a last axis of at most 4: the bounds of points.
    """
    found, count = reduce(array, columns, finite, stream)
    return (found.min[:count], found.max[:count]) if columns else (found.min[0], found.max[0])
